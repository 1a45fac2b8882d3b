"""Bilinear scaling of RGB arrays, as the networks saw it in training.

Down to a third of the size, it equals OpenCV's INTER_LINEAR within one level. At a third, bilinear
scaling picks single pixels; further down it aliases as much as that does, so we go on picking.
OpenCV is not a dependency because it would overwrite the user's own build of it.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maskwatch.arrays import Indices, Pixels

Size = tuple[int, int]
"""Width and height."""

STRIP = 32
"""Output rows made at a time: few enough that the intermediate arrays stay in the cache."""


class _Taps(NamedTuple):
    """For each output value, its two sources and their weights, by default out of 256."""

    first: Indices
    second: Indices
    first_weight: NDArray[np.uint16]
    second_weight: NDArray[np.uint16]
    nearest: Indices


def fitted(size: Size, room: Size) -> Size:
    """The largest size of the same shape that `room` holds."""
    scale = min(room[0] / size[0], room[1] / size[1])
    return round(size[0] * scale) or 1, round(size[1] * scale) or 1


def picks(size: Size, target: Size) -> bool:
    """Whether `resize` takes just the pixel under each new one's centre."""
    return round(size[0] / target[0], 1) >= 3 and round(size[1] / target[1], 1) >= 3


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    """`pixels` at this size; the same array if it already has it."""
    rows, columns, _ = pixels.shape
    if (columns, rows) == (width, height):
        return pixels
    scaled = np.empty((height, width, 3), np.uint8)
    if picks((columns, rows), (width, height)):
        _pick(pixels, scaled)
    elif (columns, rows) == (2 * width, 2 * height):
        _halve(pixels, scaled)
    else:
        _interpolate(pixels, scaled)
    return scaled


def resize_exactly(pixels: Pixels, width: int, height: int) -> Pixels:
    """With INTER_LINEAR's own fixed-point arithmetic. One level can move a score by 0.02."""
    down, across = _taps(len(pixels), height, 1, 2048), _taps(pixels.shape[1], width, 3, 2048)
    total = np.full((height, 3 * width), 2, np.int32)
    for sources, weight in ((down.first, down.first_weight), (down.second, down.second_weight)):
        rows = pixels[sources].reshape(height, -1)
        blend = rows.take(across.first, 1) * across.first_weight.astype(np.int32)
        blend += rows.take(across.second, 1) * across.second_weight.astype(np.int32)
        total += (blend >> 4) * weight[:, None] >> 16
    return (total >> 2).astype(np.uint8).reshape(height, width, 3)


def copy_channels(source: NDArray[np.integer], target: Pixels) -> None:
    """For strided pixels, three long loops are several times faster than a short one for each."""
    for channel in range(3):
        target[..., channel] = source[..., channel]


def _pick(pixels: Pixels, scaled: Pixels) -> None:
    """The pixel under each output pixel's centre."""
    height, width, _ = scaled.shape
    rows, columns, _ = pixels.shape
    if not rows % height and not columns % width:  # 1080p, 1440p and 4K need no index arrays
        down, across = rows // height, columns // width
        copy_channels(pixels[down // 2 :: down, across // 2 :: across], scaled)
        return
    values = _taps(columns, width, 3).nearest
    for target, row in zip(scaled, _taps(rows, height, 1).nearest.tolist(), strict=True):
        pixels[row].take(values, None, target.ravel(), "wrap")


def _halve(pixels: Pixels, scaled: Pixels) -> None:
    """720p: the mean of each four pixels."""
    upper, lower = pixels[::2], pixels[1::2]
    for top in range(0, len(scaled), 2 * STRIP):
        strip = slice(top, top + 2 * STRIP)
        # Halving before each sum keeps it in bytes, which are faster; the 1 is what that loses.
        halves = np.right_shift(upper[strip], 1, order="C")
        halves += lower[strip] >> 1
        halves >>= 1
        means = np.empty_like(halves)
        np.add(halves.ravel()[:-3], halves.ravel()[3:], out=means.ravel()[:-3])
        means += 1
        copy_channels(means[:, ::2], scaled[strip])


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
        upper += 128
        upper >>= 8
        rows = upper.reshape(len(upper), -1)
        left, right = (rows.take(taps, 1, mode="wrap") for taps in across[:2])
        left *= across.first_weight
        right *= across.second_weight
        left += right
        left += 128
        left >>= 8
        scaled[strip] = left.reshape(-1, width, 3)


@lru_cache(maxsize=32)
def _taps(source: int, target: int, channels: int, whole: int = 256) -> _Taps:
    centres = ((np.arange(target) + 0.5) * source / target - 0.5).clip(0, source - 1)
    first = centres.astype(np.int64)
    second = np.minimum(first + 1, source - 1)
    weight = np.round((centres - first) * whole).astype(np.uint16).repeat(channels)
    offsets = np.arange(channels)
    first, second = ((pixel[:, None] * channels + offsets).ravel() for pixel in (first, second))
    return _Taps(first, second, whole - weight, weight, np.where(weight < whole / 2, first, second))
