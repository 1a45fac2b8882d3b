"""What a run shows of itself: progress, a CSV, curves and a picture of a batch."""

import csv
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

from maskwatch.files import replacing
from maskwatch.media.draw import colour_of, draw_boxes
from maskwatch.media.images import encode_jpeg
from maskwatch.training.batches import Batch
from maskwatch.training.checkpoint import Row

METRICS, CURVES, BATCH = "metrics.csv", "curves.png", "batch.jpg"

PICTURED_CROPS = 16
GREY, WHITE = (128, 128, 128), (255, 255, 255)


class Observer:
    """Is told how a run goes. This one keeps quiet."""

    def started(self, folder: Path, summary: str) -> None: ...

    def stepped(self, spent: float, epochs: float, loss: float) -> None:
        """`spent` is the share of the budget that is gone."""

    def finished_epoch(self, row: Row) -> None: ...


def write_metrics(folder: Path, history: Sequence[Row]) -> None:
    columns = list(dict.fromkeys(column for row in history for column in row))
    with replacing(folder / METRICS) as scratch, scratch.open("w", newline="") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        for row in history:
            writer.writerow({k: v if isinstance(v, int) else f"{v:.6g}" for k, v in row.items()})


def plot_curves(folder: Path, history: Sequence[Row]) -> None:
    figure = Figure(figsize=(10, 4), layout="constrained")
    panels = {
        "loss": {"train_loss": "training", "val_loss": "validation"},
        "mAP on held-back photos": {"map50": "IoU 0.5", "map75": "IoU 0.75"},
    }
    for axes, (title, lines) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for column, label in lines.items():
            rows = [row for row in history if column in row]
            axes.plot([r["epoch"] for r in rows], [r[column] for r in rows], ".-", label=label)
        axes.set(title=title, xlabel="epoch")
        axes.grid(alpha=0.3)
        axes.legend()
    with replacing(folder / CURVES) as scratch:
        figure.savefig(scratch, dpi=110)


def draw_batch(folder: Path, batch: Batch, names: tuple[str, ...]) -> None:
    """Boxes have their class's colour; white if it is not trained, and grey if they are ignored."""
    images = (batch.images[:PICTURED_CROPS].float() * 255).round().to("cpu", torch.uint8)
    targets, crops = batch.targets, []
    for index, pixels in enumerate(images.permute(0, 2, 3, 1).contiguous().numpy()):
        shown = targets.is_object[index] | targets.is_ignored[index]
        fields = (targets.is_object, targets.class_known, targets.classes.argmax(-1))
        colours = [
            colour_of(names[class_id]) if known else WHITE if is_object else GREY
            for is_object, known, class_id in zip(
                *(f[index, shown].tolist() for f in fields), strict=True
            )
        ]
        xyxy = targets.xyxy[index, shown].cpu().numpy()
        crops.append(draw_boxes(pixels, xyxy, [""] * len(colours), colours))
    across = math.ceil(math.sqrt(len(crops)))
    crops += [np.zeros_like(crops[0])] * (-len(crops) % across)
    sheet = np.vstack([np.hstack(crops[i : i + across]) for i in range(0, len(crops), across)])
    with replacing(folder / BATCH) as scratch:
        scratch.write_bytes(encode_jpeg(sheet, 90))
