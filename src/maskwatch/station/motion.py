"""Telling an unchanged scene, which need not go through the network."""

import numpy as np
from numpy.typing import NDArray

Luma = NDArray[np.uint8]
"""(H, W) brightness of a whole, upright frame, at any scale."""

CELLS_ACROSS = 128
LEAST_CELLS = 3
"""About a third of the smallest face that can be judged."""
LEAST_STEP, GREATEST_STEP = 8, 28
"""Bounds on the change in brightness that counts; between them it follows the sensor's noise."""


class MotionGate:
    """Compares a frame with the last one that the network saw, so that slow change adds up."""

    def __init__(self) -> None:
        self._reference = self._latest = np.empty((0, 0), np.int16)

    def changed(self, luma: Luma) -> bool:
        self._latest = _cell_sums(luma)
        if self._latest.shape != self._reference.shape:
            return True
        difference = np.abs(self._latest - self._reference)
        if np.count_nonzero(difference > 4 * GREATEST_STEP) >= LEAST_CELLS:
            return True
        sample = np.sort(difference.ravel()[::23])
        step = max(4 * LEAST_STEP, 7 * int(sample[len(sample) // 2]))
        return bool(np.count_nonzero(difference > step) >= LEAST_CELLS)

    def remember(self) -> None:
        """The network has seen the frame last given to `changed`."""
        self._reference = self._latest


def _cell_sums(luma: Luma) -> NDArray[np.int16]:
    """Four spread pixels of each cell, summed: enough to halve the noise, for 3% of the reads."""
    half = max(1, max(luma.shape) // (2 * CELLS_ACROSS))
    points = luma[half // 2 :: half, half // 2 :: half].astype(np.int16)
    if min(points.shape) < 2:
        return points
    rows = points[:-1:2] + points[1::2]
    return rows[:, :-1:2] + rows[:, 1::2]
