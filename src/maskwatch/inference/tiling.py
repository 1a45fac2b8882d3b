"""Finding small faces in a large photo, with a network input of bounded size.

The photo is examined in overlapping tiles at twice its resolution, then at a third of that, and so
on. A face no larger than the overlap lies whole in some tile; a larger one is left to the next
level. Doubling raises the recall of 12-pixel faces from about two fifths to three fifths.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from maskwatch.arrays import Pixels
from maskwatch.boxes import sizes
from maskwatch.inference.runtimes import Candidates
from maskwatch.media.frames import Frame
from maskwatch.media.scaling import resize

FIRST_ZOOM = 2
LEVEL_RATIO = 3
OVERLAP = 96
"""In the network's pixels."""

# A box this near a cut may be part of a face, which a neighbouring tile sees whole.
CUT_MARGIN = 3


@dataclass(frozen=True)
class Tile:
    pixels: Pixels
    zoom: int
    """How much to enlarge `pixels`. Doing so tile by tile never holds the whole photo enlarged."""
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
        keep = whole & (sizes(xyxy).max(1) * self.zoom < 2 * OVERLAP)
        size = np.array([photo.width, photo.height] * 2, np.float32)
        boxes = np.minimum(xyxy[keep] * (size / np.array(self.level * 2, np.float32)), size)
        return Candidates(boxes, found.objectness[keep], found.class_probabilities[keep])


def tiles(photo: Frame, imgsz: int, size: tuple[int, int]) -> Iterator[Tile]:
    """Tiles that fit an input of `size`, at every level finer than the whole view at `imgsz`."""
    pixels, scale = photo.image, float(FIRST_ZOOM)
    while max(photo.width, photo.height) * scale > imgsz:
        zoom = math.ceil(scale)
        width, height = (math.ceil(side * scale / zoom) for side in (photo.width, photo.height))
        pixels = resize(pixels, width, height)
        for top, bottom in _spans(height, size[1] // zoom, OVERLAP // zoom):
            for left, right in _spans(width, size[0] // zoom, OVERLAP // zoom):
                yield Tile(pixels[top:bottom, left:right], zoom, (left, top), (width, height))
        scale /= LEVEL_RATIO


def _spans(length: int, limit: int, overlap: int) -> list[tuple[int, int]]:
    """The fewest equal spans that cover `length` and overlap enough."""
    count = max(1, math.ceil((length - overlap) / (limit - overlap)))
    span = math.ceil((length + (count - 1) * overlap) / count)
    starts = np.linspace(0, length - span, count).round().astype(int).tolist()
    return [(start, start + span) for start in starts]
