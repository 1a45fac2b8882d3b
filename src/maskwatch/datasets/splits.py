"""Seeded splits. The same images and seed give the same split, wherever the set is kept."""

from itertools import compress

import numpy as np

from maskwatch.arrays import Flags, Indices
from maskwatch.datasets.dataset import Dataset
from maskwatch.datasets.duplicates import fingerprints, similar_groups
from maskwatch.errors import DataError, SettingsError


def hold_out(
    dataset: Dataset, fraction: float = 0.1, seed: int = 0, keep_duplicates_together: bool = False
) -> tuple[Dataset, Dataset]:
    """The images to train on, and `fraction` of them held back.

    `keep_duplicates_together` decodes every image, so that no photo is on both sides.
    """
    if not 0 < fraction < 1:
        raise SettingsError(f"the share to hold back must be between 0 and 1, not {fraction}")
    count = min(max(round(fraction * len(dataset)), 1), len(dataset) - 1)
    ranks = _ranks(dataset, 2, seed)
    if keep_duplicates_together:
        ranks = _with_duplicates_tied(dataset, ranks, min(count, len(dataset) - count))
    return _parted(dataset, ranks < count)


def k_folds(
    dataset: Dataset, k: int, seed: int = 0, keep_duplicates_together: bool = False
) -> list[tuple[Dataset, Dataset]]:
    """`k` pairs to train and validate on, in which every image is held back once."""
    if k < 2:
        raise SettingsError(f"cross-validation needs 2 folds or more, not {k}")
    ranks = _ranks(dataset, k, seed)
    folds = ranks % k
    if keep_duplicates_together:  # a fold must be a run of ranks for tied ones to share it evenly
        folds = _with_duplicates_tied(dataset, ranks, len(dataset) // k) * k // len(dataset)
    return [_parted(dataset, folds == fold) for fold in range(k)]


def train_val(
    dataset: Dataset, fraction: float = 0.1, seed: int = 0, keep_duplicates_together: bool = False
) -> tuple[Dataset, Dataset]:
    """The set's own validation split if it has one, else a seeded one. `test` is in neither."""
    train = dataset.having(sample for sample in dataset if sample.split not in ("val", "test"))
    if not train:
        raise DataError(f"{dataset.path}: has only val and test images, none to train on")
    if val := dataset.splits.get("val"):
        return train, val
    return hold_out(train, fraction, seed, keep_duplicates_together)


def _ranks(dataset: Dataset, parts: int, seed: int) -> Indices:
    if len(dataset) < parts:
        raise DataError(f"{dataset.path}: too few images ({len(dataset)}) to split {parts} ways")
    return np.random.default_rng(abs(seed)).permutation(len(dataset))


def _with_duplicates_tied(dataset: Dataset, ranks: Indices, largest: int) -> Indices:
    """Ranks in which near-duplicates share a place, as in a race.

    A fixed camera's frames may all look alike, so a group that would overfill a part is cut into
    runs of neighbouring frames.
    """
    ranks = ranks.copy()
    for group in similar_groups(fingerprints([sample.image for sample in dataset])):
        for start in range(0, len(group), largest):
            ranks[group[start : start + largest]] = ranks[group[start]]
    return np.searchsorted(np.sort(ranks), ranks)


def _parted(dataset: Dataset, held: Flags) -> tuple[Dataset, Dataset]:
    return (
        dataset.having(compress(dataset, ~held)),
        dataset.having(compress(dataset, held)),
    )
