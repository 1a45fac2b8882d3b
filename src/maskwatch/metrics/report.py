"""Every score that suits a data set, as plain values: what `maskwatch eval --json` prints."""

import json
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from maskwatch.datasets import fddb, wider
from maskwatch.datasets.sheet import save_sheet
from maskwatch.files import replacing
from maskwatch.metrics.evaluation import Evaluation
from maskwatch.metrics.mistakes import mistake_sheet
from maskwatch.metrics.outcomes import Share
from maskwatch.metrics.voc import mean_ap
from maskwatch.metrics.wider import find_lists

_NEEDS_EXTRA = 'needs pip install ".[train]"'
_PICTURES = (
    "worst_errors.jpg",
    "precision_recall.png",
    "wider_face.png",
    "recall_by_size.png",
    "confusion.png",
)


def report(evaluation: Evaluation, darknet_conf: float = 0.5) -> dict[str, Any]:
    """`skipped` says why any score that would suit the set is absent."""
    dataset, outcomes = evaluation.dataset, evaluation.outcomes()
    loose, strict = evaluation.voc(0.5), evaluation.voc(0.75)
    scores = dataset.summary() | {
        "map50": mean_ap(loose),
        "map75": mean_ap(strict),
        "classes": {
            name: {"labelled": curve.labelled, "ap50": curve.ap, "ap75": strict[name].ap}
            for name, curve in loose.items()
        },
        "darknet": asdict(evaluation.darknet(darknet_conf)),
        "conf": outcomes.conf,
        "recall_by_size": _shares(outcomes.recall_by_size()),
        "rates": _shares(outcomes.state_rates()),
        "confusion": {
            "labelled": [*dataset.names, "background"],
            "called": [*evaluation.model_names, "missed"],
            "counts": outcomes.confusion().tolist(),
        },
    }
    skipped = {}
    if find_spec("faster_coco_eval"):
        scores["coco"] = evaluation.coco()
    else:
        skipped["coco"] = _NEEDS_EXTRA
    if dataset.format == fddb.FORMAT:
        scores["fddb"] = evaluation.fddb()
    if dataset.format == wider.FORMAT:
        if reason := _why_not_wider(evaluation):
            skipped["wider"] = reason
        else:
            scores["wider"] = {level: curve.ap for level, curve in evaluation.wider().items()}
    return scores | {"skipped": skipped}


def save_report(evaluation: Evaluation, scores: dict[str, Any], folder: Path) -> dict[str, str]:
    """Write the scores and their pictures. Returns what was skipped, and why."""
    for name in _PICTURES:  # an earlier run's must not pass as this one's
        (folder / name).unlink(missing_ok=True)
    with replacing(folder / "scores.json") as scratch:
        scratch.write_text(json.dumps(scores, indent=2) + "\n")
    errors, curves, wider_curves, sizes, confusion = (folder / name for name in _PICTURES)
    outcomes = evaluation.outcomes()
    if (sheet := mistake_sheet(outcomes)) is not None:
        save_sheet(sheet, errors)
    if not find_spec("matplotlib"):
        return {"plotting": _NEEDS_EXTRA}

    from maskwatch.metrics import plots

    plots.plot_curves(evaluation.voc(), curves, "Precision and recall at IoU 0.5")
    if "wider" in scores:
        plots.plot_curves(evaluation.wider(), wider_curves, "WIDER FACE val")
    plots.plot_recall_by_size(outcomes.recall_by_size(), sizes, outcomes.conf)
    axes = scores["confusion"]["labelled"], scores["confusion"]["called"]
    plots.plot_confusion(outcomes.confusion(), *axes, confusion, outcomes.conf)
    return {}


def _why_not_wider(evaluation: Evaluation) -> str | None:
    if set(evaluation.dataset.splits) != {"val"}:
        return "is defined only on the val split"
    if not find_lists(evaluation.dataset):
        return "needs the official eval_tools folder beside WIDER_val"
    return None if find_spec("scipy") else _NEEDS_EXTRA


def _shares(shares: dict[str, Share]) -> dict[str, dict[str, float | None]]:
    return {
        name: {"rate": share.rate, "count": share.part, "of": share.whole}
        for name, share in shares.items()
    }
