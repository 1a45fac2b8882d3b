"""Which photos go into which crop. It depends only on the seed and the step, so it resumes."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from maskwatch.arrays import Indices
from maskwatch.datasets.dataset import Dataset
from maskwatch.errors import SettingsError
from maskwatch.training.augmentation import DICE, TILES

RECENT = 128
"""A mosaic's other tiles come from this many recent photos, so a crop costs at most one decode."""

# A crowd has more to teach than a portrait, but not in proportion to its faces.
CROWD_POWER, CROWD_LIMIT = 0.2, 30


def photo_weights(
    datasets: Sequence[Dataset], set_weights: Sequence[float], group_weights: Mapping[str, float]
) -> NDArray[np.float64]:
    groups = {sample.group for dataset in datasets for sample in dataset}
    if absent := sorted(set(group_weights) - groups):
        known = ", ".join(sorted(groups - {""})) or "none"
        raise SettingsError(f"the data has no group {absent[0]} to weigh; it has {known}")
    weights = np.array(
        [
            weight
            * group_weights.get(sample.group, 1.0)
            * min(max(len(sample.xyxy), 1), CROWD_LIMIT) ** CROWD_POWER
            for dataset, weight in zip(datasets, set_weights, strict=True)
            for sample in dataset
        ]
    )
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise SettingsError("weights must be zero or more, and not all zero")
    return weights


class Sampler:
    """The draws of one of `processes` that share a run, each making `crops` crops a step."""

    def __init__(
        self, weights: NDArray[np.float64], crops: int, seed: int, rank: int = 0, processes: int = 1
    ) -> None:
        self.cumulative = np.cumsum(weights) / weights.sum()
        self.crops, self.seed, self.rank, self.processes = crops, seed, rank, processes
        self._epoch = lru_cache(RECENT)(self._shuffle)

    def draw(self, step: int) -> tuple[Tensor, Tensor]:
        """Photos (crops, TILES), and uniform numbers (DICE, crops, TILES) to augment them with."""
        random = np.random.default_rng([self.seed, 0, step, self.rank])
        age = random.integers(1, RECENT, (self.crops, TILES))
        age[:, 0] = 0
        turn = RECENT + step * self.crops + np.arange(self.crops)[:, None] - age
        epochs, places = np.divmod(turn * self.processes + self.rank, len(self.cumulative))
        photos = np.empty_like(places)
        for epoch in np.unique(epochs).tolist():
            photos[epochs == epoch] = self._epoch(epoch)[places[epochs == epoch]]
        dice = random.random((DICE, self.crops, TILES), np.float32)
        return torch.from_numpy(photos), torch.from_numpy(dice)

    def _shuffle(self, epoch: int) -> Indices:
        """Systematic sampling: each photo comes as often as its weight says, to within one."""
        random = np.random.default_rng([self.seed, 1, epoch])
        count = len(self.cumulative)
        marks = (np.arange(count) + random.random()) / count
        return random.permutation(np.searchsorted(self.cumulative, marks).clip(max=count - 1))
