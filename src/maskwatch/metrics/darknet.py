"""The report of Darknet's `detector map`."""

from dataclasses import dataclass

import numpy as np

from maskwatch.datasets import UNKNOWN
from maskwatch.metrics.matching import Comparison, judge
from maskwatch.metrics.voc import Curve, mean_ap


@dataclass(frozen=True)
class DarknetReport:
    """Counts among the detections that score over `conf`; `map` is over them all."""

    conf: float
    tp: int
    fp: int
    fn: int
    mean_iou: float
    """As in Darknet, a false positive counts as an IoU of 0."""
    precision: float
    recall: float
    f1: float
    map: float


def darknet_report(comparison: Comparison, conf: float = 0.5, iou: float = 0.5) -> DarknetReport:
    """Darknet's labels have no way to ignore a face, so difficult and invalid ones count too."""
    truths, curves = comparison.truths, {}
    tp = fp = labelled = 0
    total_iou = 0.0
    classless = truths.ignore & (truths.given == UNKNOWN)
    for index, name in enumerate(comparison.names):
        wanted = (truths.class_id == index) & ~classless
        scores, nearest = comparison.guesses.scores[:, index], comparison.nearest[index]
        just_over = float(np.nextafter(np.float32(iou), np.float32(1)))
        counted, correct = judge(scores, nearest, wanted, just_over)
        confident = scores[counted] > conf
        tp += int((confident & correct).sum())
        fp += int((confident & ~correct).sum())
        total_iou += float(nearest.iou[counted[confident & correct]].sum())
        if count := int(wanted.sum()):
            labelled += count
            curves[name] = Curve.of(scores[counted], correct, count)
    claimed = max(tp + fp, 1)
    return DarknetReport(
        conf=conf,
        tp=tp,
        fp=fp,
        fn=labelled - tp,
        mean_iou=total_iou / claimed,
        precision=tp / claimed,
        recall=tp / max(labelled, 1),
        f1=2 * tp / max(tp + fp + labelled, 1),
        map=mean_ap(curves),
    )
