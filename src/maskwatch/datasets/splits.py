"""Seeded splits. The same images and seed give the same split, wherever the set is kept."""

import numpy as np

from maskwatch.arrays import Flags
from maskwatch.datasets.dataset import Dataset
from maskwatch.errors import DataError, SettingsError


def hold_out(dataset: Dataset, fraction: float = 0.1, seed: int = 0) -> tuple[Dataset, Dataset]:
    """The images to train on, and `fraction` of them held back."""
    if not 0 < fraction < 1:
        raise SettingsError(f"the share to hold back must be between 0 and 1, not {fraction}")
    count = min(max(round(fraction * len(dataset)), 1), len(dataset) - 1)
    return _parted(dataset, _ranks(dataset, 2, seed) < count)


def k_folds(dataset: Dataset, k: int, seed: int = 0) -> list[tuple[Dataset, Dataset]]:
    """`k` pairs to train and validate on, in which every image is held back once."""
    if k < 2:
        raise SettingsError(f"cross-validation needs 2 folds or more, not {k}")
    folds = _ranks(dataset, k, seed) % k
    return [_parted(dataset, folds == fold) for fold in range(k)]


def train_val(dataset: Dataset, fraction: float = 0.1, seed: int = 0) -> tuple[Dataset, Dataset]:
    """The set's own validation split if it has one, else a seeded one. `test` is in neither."""
    train = dataset.having(sample for sample in dataset if sample.split not in ("val", "test"))
    if not train:
        raise DataError(f"{dataset.path}: has only val and test images, none to train on")
    if val := dataset.splits.get("val"):
        return train, val
    return hold_out(train, fraction, seed)


def _ranks(dataset: Dataset, parts: int, seed: int) -> np.ndarray:
    if len(dataset) < parts:
        raise DataError(f"{dataset.path}: too few images ({len(dataset)}) to split {parts} ways")
    return np.random.default_rng(abs(seed)).permutation(len(dataset))


def _parted(dataset: Dataset, held: Flags) -> tuple[Dataset, Dataset]:
    return (
        dataset.having(dataset[index] for index in np.flatnonzero(~held)),
        dataset.having(dataset[index] for index in np.flatnonzero(held)),
    )
