"""COCO's mAP, by faster-coco-eval."""

import numpy as np

from maskwatch.arrays import Floats, Indices
from maskwatch.boxes import sizes
from maskwatch.datasets import UNKNOWN
from maskwatch.metrics.matching import Comparison

_STATISTICS = ("map", "map50", "map75", "map_small", "map_medium", "map_large")


def coco_scores(comparison: Comparison) -> dict[str, float | None]:
    """Over COCO's 100 best boxes an image and class; `None` for a size that has no labels.

    Ignored regions are crowds, and a face of unknown state is a crowd of every class.
    """
    from faster_coco_eval import COCO, COCOeval_faster

    truths, guesses = comparison.truths, comparison.guesses
    classes = range(len(comparison.names))
    labels = [
        {"image_id": image, "category_id": category, "bbox": box, "area": box[2] * box[3]}
        | {"iscrowd": int(ignored or class_id == UNKNOWN)}
        for image, box, class_id, ignored in zip(
            truths.image.tolist(),
            _xywh(truths.xyxy),
            truths.class_id.tolist(),
            truths.ignore.tolist(),
            strict=True,
        )
        for category in (classes if class_id == UNKNOWN else [class_id])
    ]
    rows, categories = _best_claims(guesses.image, guesses.scores)
    claims = [
        {"image_id": image, "category_id": category, "bbox": box, "area": box[2] * box[3]}
        | {"score": score}
        for image, category, box, score in zip(
            guesses.image[rows].tolist(),
            categories.tolist(),
            _xywh(guesses.xyxy[rows]),
            guesses.scores[rows, categories].tolist(),
            strict=True,
        )
    ]
    frame = {
        "images": [{"id": index} for index in range(len(comparison.dataset))],
        "categories": [{"id": index} for index in classes],
    }
    sides = []
    for boxes in (labels, claims):
        for number, box in enumerate(boxes, 1):
            box["id"] = number
        sides.append(COCO(frame | {"annotations": boxes}))
    scorer = COCOeval_faster(*sides, "bbox", print_function=lambda *_: None)
    scorer.run()
    values = (float(value) if value >= 0 else None for value in scorer.stats)
    return dict(zip(_STATISTICS, values, strict=False))


def _xywh(xyxy: Floats) -> list[list[float]]:
    boxes: list[list[float]] = np.hstack([xyxy[:, :2], sizes(xyxy)]).tolist()
    return boxes


def _best_claims(image: Indices, scores: Floats, most: int = 100) -> tuple[Indices, Indices]:
    """The rows and classes that COCO would keep: a dict for each of the rest is costly."""
    rank = np.arange(len(image)) - np.searchsorted(image, image)
    kept = np.zeros(scores.shape, bool)
    for index, column in enumerate(scores.T):
        kept[np.lexsort((-column, image))[rank < most], index] = True
    rows, categories = np.nonzero(kept & (scores > 0))
    return rows, categories
