"""FDDB's discrete score: the share of faces found at a given number of false positives."""

from collections.abc import Sequence

import numpy as np

from maskwatch.metrics.matching import Comparison, judge

FALSE_POSITIVES = (50, 100, 500, 1000, 2000)


def true_positive_rates(
    comparison: Comparison, false_positives: Sequence[int] = FALSE_POSITIVES
) -> dict[int, float]:
    """The best rate that any threshold gives without passing each count, over the whole set."""
    wanted = ~comparison.truths.ignore
    confidence = comparison.guesses.confidence
    counted, correct = judge(confidence, comparison.nearest[-1], wanted, 0.5)
    # A threshold cannot part equal scores.
    cuts = np.diff(confidence[counted], append=-1) < 0
    found, false = correct.cumsum()[cuts], (~correct).cumsum()[cuts]
    return {
        count: int(found[false <= count].max(initial=0)) / max(int(wanted.sum()), 1)
        for count in false_positives
    }
