"""Bilinear scaling of RGB arrays, equal to OpenCV's INTER_LINEAR within one level.

OpenCV itself would overwrite the user's own build of it, and for this job NumPy beats Pillow,
FFmpeg's scaler and ONNX Runtime's Resize (docs/benchmarks.md).
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maskwatch.arrays import Indices, Pixels

STRIP = 32
"""Output rows made at a time: few enough that the intermediate arrays stay in the cache."""


class _Taps(NamedTuple):
    """For each output value, its two sources and their weights out of 256."""

    first: Indices
    second: Indices
    first_weight: NDArray[np.uint16]
    second_weight: NDArray[np.uint16]


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    """`pixels` at this size; the same array if it already has it."""
    rows, columns, _ = pixels.shape
    if (columns, rows) == (width, height):
        return pixels
    factor = columns // width
    scaled = np.empty((height, width, 3), np.uint8)
    if (columns, rows) == (width * factor, height * factor):
        _shrink_by_whole_factor(pixels, factor, scaled)
    else:
        _interpolate(pixels, scaled)
    return scaled


def copy_channels(source: NDArray[np.integer], target: Pixels) -> None:
    """For strided pixels, three long loops are several times faster than a short one for each."""
    for channel in range(3):
        target[..., channel] = source[..., channel]


def _shrink_by_whole_factor(pixels: Pixels, factor: int, scaled: Pixels) -> None:
    """720p, 1080p and 4K are multiples of 640: each centre falls on one pixel, or between four."""
    start = (factor - 1) // 2
    if factor % 2:
        copy_channels(pixels[start::factor, start::factor], scaled)
        return
    upper, lower = pixels[start::factor], pixels[start + 1 :: factor]
    for top in range(0, len(scaled), STRIP):
        strip = slice(top, top + STRIP)
        pairs = upper[strip].astype(np.uint16, order="C")
        pairs += lower[strip]
        pairs += 1
        means = np.empty_like(pairs)
        np.add(pairs.ravel()[:-3], pairs.ravel()[3:], out=means.ravel()[:-3])
        means >>= 2
        copy_channels(means[:, start::factor], scaled[strip])


def _interpolate(pixels: Pixels, scaled: Pixels) -> None:
    height, width, _ = scaled.shape
    down, across = _taps(len(pixels), height, 1), _taps(pixels.shape[1], width, 3)
    for top in range(0, height, STRIP):
        strip = slice(top, top + STRIP)
        upper = pixels[down.first[strip]].astype(np.uint16, order="C")
        lower = pixels[down.second[strip]].astype(np.uint16, order="C")
        upper *= down.first_weight[strip, None, None]
        lower *= down.second_weight[strip, None, None]
        upper += lower
        upper >>= 8
        rows = upper.reshape(len(upper), -1)
        left, right = rows.take(across.first, 1), rows.take(across.second, 1)
        left *= across.first_weight
        right *= across.second_weight
        left += right
        left += 255  # rounding up here undoes the rounding down above
        left >>= 8
        scaled[strip] = left.reshape(-1, width, 3)


@lru_cache(maxsize=32)
def _taps(source: int, target: int, channels: int) -> _Taps:
    centres = ((np.arange(target) + 0.5) * source / target - 0.5).clip(0, source - 1)
    first = centres.astype(np.int64)
    second = np.minimum(first + 1, source - 1)
    weight = np.round((centres - first) * 256).astype(np.uint16).repeat(channels)
    offsets = np.arange(channels)
    first, second = ((pixel[:, None] * channels + offsets).ravel() for pixel in (first, second))
    return _Taps(first, second, 256 - weight, weight)
