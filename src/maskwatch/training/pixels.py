"""Reading the pixels of laid-out crops: from disk through a cache, or from a GPU's memory."""

import math
import threading
from collections import OrderedDict
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from maskwatch.datasets.dataset import Sample
from maskwatch.inference.placement import PADDING
from maskwatch.media.images import ImageFrame
from maskwatch.parallel import ordered_map

BYTES_A_PIXEL = 4
BILINEAR = Image.Resampling.BILINEAR

Affine = list[list[float]]


def stored_size(sample: Sample, long_side: float) -> tuple[int, int]:
    """The photo halved while it keeps `long_side`: JPEG decodes straight to such sizes."""
    factor = 1
    while max(sample.width, sample.height) >= 2 * factor * long_side:
        factor *= 2
    return -(-sample.width // factor), -(-sample.height // factor)


def decode(sample: Sample, long_side: float) -> Image.Image:
    size = stored_size(sample, long_side)
    photo = ImageFrame(sample.image, str(sample.image)).decode(*size)
    return photo if photo.size == size else photo.resize(size, BILINEAR)


class PhotoCache:
    """Decodes photos when they are needed, and keeps the most recently used."""

    def __init__(self, samples: Sequence[Sample], long_side: float, capacity: int, threads: int):
        self.samples, self.long_side, self.threads = samples, long_side, threads
        self.room = capacity
        self.photos: OrderedDict[int, Image.Image] = OrderedDict()
        self.lock = threading.Lock()

    def read(self, photo: Tensor, tile: Tensor, to_photo: Tensor, crop: int) -> Tensor:
        """(B, 3, crop, crop) bytes, for the fields of a `Layout`."""
        crops = list(zip(photo.tolist(), tile.int().tolist(), to_photo.tolist(), strict=True))
        pixels = np.empty((len(crops), 3, crop, crop), np.uint8)

        def fill(index: int) -> None:
            for plane, band in zip(
                pixels[index], self._crop(*crops[index], crop).split(), strict=True
            ):
                plane[:] = band

        list(ordered_map(fill, range(len(crops)), self.threads))
        return torch.from_numpy(pixels)

    def _crop(
        self, photos: list[int], tiles: list[list[int]], maps: list[Affine], crop: int
    ) -> Image.Image:
        canvas = Image.new("RGB", (crop, crop), (PADDING,) * 3)
        for index, tile, to_photo in zip(photos, tiles, maps, strict=True):
            if tile[2] > tile[0] and tile[3] > tile[1]:
                is_turned = to_photo[0][1] != 0
                (_paste_turned if is_turned else _paste)(canvas, self._photo(index), tile, to_photo)
        return canvas

    def _photo(self, index: int) -> Image.Image:
        with self.lock:
            if index in self.photos:
                self.photos.move_to_end(index)
                return self.photos[index]
        photo = decode(self.samples[index], self.long_side)
        with self.lock:
            if self.photos.setdefault(index, photo) is photo:
                self.room -= photo.width * photo.height * BYTES_A_PIXEL
            while self.room < 0:
                _, oldest = self.photos.popitem(last=False)
                self.room += oldest.width * oldest.height * BYTES_A_PIXEL
        return photo


def _paste_turned(
    canvas: Image.Image, photo: Image.Image, tile: list[int], to_photo: Affine
) -> None:
    left, top, right, bottom = tile
    affine = [
        length * value
        for length, (by_x, by_y, offset) in zip(photo.size, to_photo, strict=True)
        for value in (by_x, by_y, offset + by_x * left + by_y * top)
    ]
    size, padding = (right - left, bottom - top), (PADDING,) * 3
    piece = photo.transform(size, Image.Transform.AFFINE, affine, BILINEAR, fillcolor=padding)
    canvas.paste(piece, (left, top))


def _paste(canvas: Image.Image, photo: Image.Image, tile: list[int], to_photo: Affine) -> None:
    """`resize` is several times quicker than a general transform."""
    corner, size, spans = [], [], []
    for axis, length in enumerate(photo.size):
        slope, offset = to_photo[axis][axis], to_photo[axis][2]
        first, last = sorted(math.ceil((edge - offset) / slope - 0.5) for edge in (0, 1))
        first, last = max(first, tile[axis]), min(last, tile[axis + 2])
        if last <= first:
            return
        corner.append(first)
        size.append(last - first)
        spans.append(sorted(min(max(slope * at + offset, 0), 1) * length for at in (first, last)))
    (left, right), (top, bottom) = spans
    piece = photo.resize((size[0], size[1]), BILINEAR, (left, top, right, bottom))
    if to_photo[0][0] < 0:
        piece = piece.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    canvas.paste(piece, (corner[0], corner[1]))


class PhotoAtlas:
    """Every photo decoded in a device's memory, one 32-bit word a pixel."""

    def __init__(
        self, samples: Sequence[Sample], long_side: float, device: torch.device, threads: int
    ) -> None:
        size = torch.tensor([stored_size(sample, long_side) for sample in samples])
        lengths = size.prod(1)
        self.size, self.first = size.to(device), (lengths.cumsum(0) - lengths).to(device)
        self.words = torch.empty(int(lengths.sum()), dtype=torch.int32, device=device)
        photos = ordered_map(partial(_words, long_side=long_side), samples, threads)
        for place, words in zip(self.words.split(lengths.tolist()), photos, strict=True):
            place.copy_(words)

    def read(self, photo: Tensor, tile: Tensor, to_photo: Tensor, crop: int) -> Tensor:
        """What `PhotoCache.read` gives, as elementwise steps that compile to one kernel."""
        axis = torch.arange(crop, device=photo.device) + 0.5
        x, y = axis[None, None, :], axis[None, :, None]
        is_right, is_low = x > tile[:, 0, 2, None, None], y > tile[:, 0, 3, None, None]

        def by_tile(values: Tensor) -> Tensor:
            a, b, c, d = values[..., None, None].unbind(1)
            return torch.where(is_low, torch.where(is_right, d, c), torch.where(is_right, b, a))

        def taps(which: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
            by_x, by_y, offset = [by_tile(part) for part in to_photo[:, :, which].unbind(-1)]
            fraction, length = by_x * x + by_y * y + offset, by_tile(self.size[photo, which])
            place = (fraction.clamp(0, 1) * length - 0.5).clamp(min=0)
            before = place.long()
            after = torch.minimum(before + 1, length - 1)
            return before, after, place - before, (fraction >= 0) & (fraction < 1)

        (left, right, across, within_x), (top, bottom, down, within_y) = taps(0), taps(1)
        first, width = by_tile(self.first[photo]), by_tile(self.size[photo, 0])
        words = [self.words[first + r * width + c] for r in (top, bottom) for c in (left, right)]
        channels = []
        for shift in (0, 8, 16):
            a, b, c, d = [((word >> shift) & 255).float() for word in words]
            value = a.lerp(b, across).lerp(c.lerp(d, across), down)
            channels.append(torch.where(within_x & within_y, value, PADDING))
        return torch.stack(channels, 1)


def _words(sample: Sample, long_side: float) -> Tensor:
    packed = bytearray(decode(sample, long_side).tobytes("raw", "RGBX"))
    return torch.frombuffer(packed, dtype=torch.int32)
