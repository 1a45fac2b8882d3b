"""Average precision as Pascal VOC has defined it since 2010: the area under the whole curve."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from maskwatch.arrays import Flags
from maskwatch.metrics.matching import Comparison, judge


@dataclass(frozen=True, eq=False)
class Curve:
    """Precision and recall as the threshold falls through `scores`."""

    scores: NDArray[np.floating]
    precision: NDArray[np.floating]
    recall: NDArray[np.floating]
    labelled: int

    @classmethod
    def of(cls, scores: NDArray[np.floating], correct: Flags, labelled: int) -> Self:
        """From the detections that count, best first."""
        found = correct.cumsum()
        return cls(scores, found / np.arange(1, len(found) + 1), found / labelled, labelled)

    @property
    def ap(self) -> float:
        """From 0 to 1. Each precision is first raised to the best at any higher recall."""
        envelope = np.maximum.accumulate(self.precision[::-1])[::-1]
        return float((np.diff(self.recall, prepend=0) * envelope).sum())


def voc_curves(comparison: Comparison, iou: float = 0.5) -> dict[str, Curve]:
    """The curve of each class that has labels."""
    truths, curves = comparison.truths, {}
    for index, name in enumerate(comparison.names):
        wanted = (truths.class_id == index) & ~truths.ignore
        if wanted.any():
            scores = comparison.guesses.scores[:, index]
            counted, correct = judge(scores, comparison.nearest[index], wanted, iou)
            curves[name] = Curve.of(scores[counted], correct, int(wanted.sum()))
    return curves


def mean_ap(curves: dict[str, Curve]) -> float:
    return sum(curve.ap for curve in curves.values()) / max(len(curves), 1)
