"""Finding small faces in a large photo, with a network input of bounded size.

The photo is examined in overlapping tiles at full resolution, then at a third, a ninth and so on.
A face no larger than the overlap lies whole in some tile; a larger one is left to the next level.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from maskwatch.arrays import Pixels
from maskwatch.boxes import sizes
from maskwatch.inference.runtimes import Candidates
from maskwatch.media.frames import Frame

OVERLAP = 96
LEVEL_RATIO = 3
# A box this near a cut may be part of a face, which a neighbouring tile sees whole.
CUT_MARGIN = 4


@dataclass(frozen=True)
class Tile:
    pixels: Pixels
    origin: tuple[int, int]
    level: tuple[int, int]
    """Width and height of the scaled photo that the tile is cut from."""

    def to_photo(self, found: Candidates, photo: Frame) -> Candidates:
        """The tile's whole, small faces, in the photo's coordinates."""
        start = np.array(self.origin, np.float32)
        end = start + self.pixels.shape[1::-1]
        low = np.where(start > 0, start + CUT_MARGIN, -np.inf)
        high = np.where(end < self.level, end - CUT_MARGIN, np.inf)
        xyxy = found.boxes + np.tile(start, 2)
        whole = ((xyxy[:, :2] > low) & (xyxy[:, 2:] < high)).all(1)
        keep = whole & (sizes(xyxy).max(1) < 2 * OVERLAP)
        size = np.array([photo.width, photo.height] * 2, np.float32)
        scale = size / np.array(self.level * 2, np.float32)
        boxes = np.minimum(xyxy[keep] * scale, size)
        return Candidates(boxes, found.objectness[keep], found.class_probabilities[keep])


def tiles(photo: Frame, imgsz: int, size: tuple[int, int]) -> Iterator[Tile]:
    """Tiles of at most `size`, at every level that is finer than the whole view at `imgsz`."""
    width, height = photo.width, photo.height
    while max(width, height) > imgsz:
        pixels = photo.scaled(width, height)
        for top, bottom in _spans(height, size[1]):
            for left, right in _spans(width, size[0]):
                yield Tile(pixels[top:bottom, left:right], (left, top), (width, height))
        width, height = math.ceil(width / LEVEL_RATIO), math.ceil(height / LEVEL_RATIO)


def _spans(length: int, limit: int) -> list[tuple[int, int]]:
    """The fewest equal spans that cover `length` and overlap enough."""
    count = max(1, math.ceil((length - OVERLAP) / (limit - OVERLAP)))
    span = math.ceil((length + (count - 1) * OVERLAP) / count)
    starts = np.linspace(0, length - span, count).round().astype(int).tolist()
    return [(start, start + span) for start in starts]
