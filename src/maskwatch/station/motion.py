"""Telling an unchanged scene, which need not go through the network."""

import numpy as np
from numpy.typing import NDArray

from maskwatch.media.frames import Frame
from maskwatch.media.video import VideoFrame

Luma = NDArray[np.uint8]
"""(H, W) brightness of a whole, upright frame, at any scale."""
Box = tuple[float, float, float, float]
"""x1, y1, x2, y2 in frame widths, on both axes, so that it outlasts a change of resolution."""

CELLS_ACROSS = 128
LEAST_CELLS = 3
"""About a third of the smallest face that can be judged."""
LEAST_STEP, GREATEST_STEP = 8, 28
"""Bounds on the change in brightness that counts; between them it follows the sensor's noise."""


_PLANAR_8_BIT = frozenset(
    ["nv12", "gray", *(f"yuv{j}{chroma}p" for j in ("", "j") for chroma in (420, 422, 444))]
)


class MotionGate:
    """Compares a frame with the last one that the network saw, so that slow change adds up."""

    def __init__(self) -> None:
        self._reference = self._latest = np.empty((0, 0), np.int16)
        self.moving = np.ones((1, 1), bool)
        """Which cells of the latest frame changed."""

    def changed(self, luma: Luma) -> bool:
        self._latest = _cell_sums(luma)
        if self._latest.shape != self._reference.shape:
            self.moving = np.ones(self._latest.shape, bool)
            return True
        difference = np.abs(self._latest - self._reference)
        sample = np.sort(difference.ravel()[::23])
        noise = int(sample[len(sample) // 2])
        self.moving = difference > min(max(4 * LEAST_STEP, 7 * noise), 4 * GREATEST_STEP)
        return bool(np.count_nonzero(self.moving) >= LEAST_CELLS)

    def moves_in(self, box: Box) -> bool:
        x1, y1, x2, y2 = (max(0, round(value * self.moving.shape[1])) for value in box)
        cells = self.moving[y1:y2, x1:x2]
        return bool(np.count_nonzero(cells) > 0.2 * cells.size)

    def remember(self) -> None:
        """The network has seen the frame last given to `changed`."""
        self._reference = self._latest


def luma_of(frame: Frame) -> Luma:
    """A decoder's own brightness plane where there is one: no copy, and no conversion."""
    if isinstance(frame, VideoFrame) and frame.av_frame.format.name in _PLANAR_8_BIT:
        plane = frame.av_frame.planes[0]
        rows = np.frombuffer(memoryview(plane), np.uint8, plane.height * plane.line_size)
        luma = rows.reshape(plane.height, plane.line_size)[:, : plane.width]
        return np.rot90(luma, frame.quarter_turns) if frame.quarter_turns else luma
    return frame.image[..., 1]


def _cell_sums(luma: Luma) -> NDArray[np.int16]:
    """Four spread pixels of each cell, summed: enough to halve the noise, for 3% of the reads."""
    half = max(1, max(luma.shape) // (2 * CELLS_ACROSS))
    points = luma[half // 2 :: half, half // 2 :: half].astype(np.int16)
    if min(points.shape) < 2:
        return points
    rows = points[:-1:2] + points[1::2]
    return rows[:, :-1:2] + rows[:, 1::2]
