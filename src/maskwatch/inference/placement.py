"""Where an image goes in a network's input, and how its boxes come back."""

from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from maskwatch.arrays import Floats, Pixels
from maskwatch.inference.modelfile import ModelInfo
from maskwatch.media.frames import Frame
from maskwatch.media.scaling import fitted, resize_exactly

PADDING = 114
DARKNET_PADDING = 127


class Placement(NamedTuple):
    """Sizes are (width, height)."""

    source: tuple[int, int]
    scaled: tuple[int, int]
    canvas: tuple[int, int]
    offset: tuple[int, int] = (0, 0)
    padding: int = PADDING
    exact: bool = False

    @classmethod
    def of(
        cls, frame: Frame, info: ModelInfo, imgsz: int, fixed: tuple[int, int] | None = None
    ) -> Self:
        """`fixed` is the input size of a runtime that takes no other."""
        source = frame.width, frame.height
        pads = info.resize == "pad"
        room = fixed or ((imgsz, imgsz) if pads else info.input_size(imgsz))
        if info.resize == "stretch":
            return cls(source, room, room, exact=info.exact_scaling)
        width, height = fitted(source, room)
        if pads:
            return cls(source, (width, height), fixed or (info.padded(width), info.padded(height)))
        offset = (room[0] - width) // 2, (room[1] - height) // 2
        return cls(source, (width, height), room, offset, DARKNET_PADDING, info.exact_scaling)

    def fill(self, frame: Frame) -> Pixels:
        """The network's input, as one contiguous array."""
        size = self.scaled
        pixels = resize_exactly(frame.image, *size) if self.exact else frame.scaled(*size)
        if self.scaled == self.canvas:
            return np.ascontiguousarray(pixels)
        (left, top), (width, height) = self.offset, self.scaled
        canvas = np.full((self.canvas[1], self.canvas[0], 3), self.padding, np.uint8)
        canvas[top : top + height, left : left + width] = pixels
        return canvas

    def to_source(self, xyxy: Floats) -> Floats:
        """Boxes in the input as boxes in the source, clipped to it."""
        offset, scale, limit = _way_back(self)
        return np.minimum(np.maximum((xyxy - offset) * scale, 0), limit)


@lru_cache(maxsize=64)
def _way_back(placement: Placement) -> tuple[Floats, Floats, Floats]:
    pairs = placement.offset, placement.source, placement.scaled
    offset, source, scaled = np.tile(np.array(pairs, np.float32), 2)
    return offset, source / scaled, source
