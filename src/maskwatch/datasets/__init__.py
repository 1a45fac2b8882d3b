"""Labelled images: one module a format, checks, splits and anchors. Nothing here needs PyTorch."""

from maskwatch.datasets.dataset import UNKNOWN, Dataset, Defect, Kind, Sample
from maskwatch.datasets.load import load_dataset
from maskwatch.datasets.splits import hold_out, k_folds, train_val

__all__ = [
    "UNKNOWN",
    "Dataset",
    "Defect",
    "Kind",
    "Sample",
    "hold_out",
    "k_folds",
    "load_dataset",
    "train_val",
]
