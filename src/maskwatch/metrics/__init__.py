"""Scores of a detector on a data set, and pictures of them."""

from maskwatch.metrics.evaluation import SCORE_FLOOR, Evaluation, evaluate
from maskwatch.metrics.voc import Curve

__all__ = ["SCORE_FLOOR", "Curve", "Evaluation", "evaluate"]
