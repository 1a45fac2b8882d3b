"""Charts of an evaluation and of anchors."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from maskwatch.arrays import Floats, Indices
from maskwatch.datasets.anchors import mean_iou
from maskwatch.files import replacing
from maskwatch.media.draw import colour_of
from maskwatch.metrics.outcomes import Share
from maskwatch.metrics.voc import Curve
from maskwatch.states import STATES

_BLUE = "#0072b2"
_MOST_POINTS = 5000


@contextmanager
def _chart(path: Path, title: str, x: str, y: str) -> Iterator[Axes]:
    # A class may be called `$5 mask$`, which is not mathematics.
    with rc_context({"text.parse_math": False, "axes.axisbelow": True}):
        figure = Figure(figsize=(6.4, 4.8), dpi=150, layout="constrained")
        axes = figure.add_subplot(title=title, xlabel=x, ylabel=y)
        axes.spines[["top", "right"]].set_visible(False)
        yield axes
        with replacing(path) as scratch:
            figure.savefig(scratch)


def plot_curves(curves: Mapping[str, Curve], path: Path, title: str) -> None:
    with _chart(path, title, "Recall", "Precision") as axes:
        for name, curve in curves.items():
            colour = tuple(np.divide(colour_of(name), 255)) if name in STATES else None
            label = f" {name}: AP {100 * curve.ap:.1f}"
            axes.plot(curve.recall, curve.precision, color=colour, label=label)
        axes.set(xlim=(0, 1), ylim=(0, 1.02))
        axes.grid(alpha=0.3)
        if curves:
            axes.legend(loc="lower left")


def plot_recall_by_size(shares: Mapping[str, Share], path: Path, conf: float) -> None:
    title = f"Recall by face size, at confidence {conf:g}"
    with _chart(path, title, "Face size in pixels", "Faces found") as axes:
        bars = axes.bar(list(shares), [share.rate or 0 for share in shares.values()], color=_BLUE)
        labels = [f"{part:,} of\n{whole:,}" if whole else "none" for part, whole in shares.values()]
        axes.bar_label(bars, labels, padding=2, fontsize=9)
        axes.set(ylim=(0, 1.12), yticks=np.linspace(0, 1, 6))
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def plot_confusion(
    counts: Indices, labelled: Sequence[str], called: Sequence[str], path: Path, conf: float
) -> None:
    with _chart(path, f"Confusion, at confidence {conf:g}", "Called", "Labelled") as axes:
        shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
        shares[-1] = 0  # false alarms are no share of anything
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        axes.set_xticks(range(len(called)), called, rotation=90 if len(called) > 5 else 0)
        axes.set_yticks(range(len(labelled)), labelled)
        for row, column in zip(*np.nonzero(counts), strict=True):
            share = shares[row, column]
            text = f"{counts[row, column]:,}" + (f"\n{share:.1%}" if share else "")
            ink = "white" if share > 0.6 else "black"
            size = min(10, 80 / len(called))
            axes.text(column, row, text, ha="center", va="center", color=ink, fontsize=size)


def plot_anchors(boxes: Floats, anchors: Mapping[str, Floats], path: Path, imgsz: int) -> None:
    title = f"{len(boxes):,} boxes at an input of {imgsz}"
    with _chart(path, title, "Width in pixels", "Height in pixels") as axes:
        shown = boxes[:: -(-len(boxes) // _MOST_POINTS)]
        axes.scatter(shown[:, 0], shown[:, 1], s=4, color="0.6", alpha=0.4, linewidths=0)
        for (method, sizes), marker in zip(anchors.items(), "x+", strict=False):
            label = f"{method}: mean IoU {mean_iou(boxes, sizes):.3f}"
            axes.scatter(sizes[:, 0], sizes[:, 1], s=90, marker=marker, linewidths=2, label=label)
        axes.loglog(base=2)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:g}")
        axes.legend(loc="upper left")
