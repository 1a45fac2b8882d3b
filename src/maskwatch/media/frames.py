"""One picture from any source."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from maskwatch.arrays import Pixels
from maskwatch.errors import MediaError

MAX_PIXELS = 250_000_000
"""Above the 200-megapixel photos of phones."""


def check_size(source: str, width: int, height: int) -> None:
    if not width or not height:
        raise MediaError(f"{source}: the image is empty ({width}x{height})")
    if width * height > MAX_PIXELS:
        limit = MAX_PIXELS // 1_000_000
        raise MediaError(f"{source}: {width}x{height} is over the limit of {limit} megapixels")


class Frame(ABC):
    """An upright picture whose pixels are made on demand.

    A detector needs only a small copy, which JPEG and video decoders give for far less than the
    full image costs. `np.asarray(frame)` is the same as `frame.image`.
    """

    def __init__(
        self, source: str, width: int, height: int, index: int = 0, time: float = 0.0
    ) -> None:
        self.source = source
        self.width = width
        self.height = height
        self.index = index
        """The position in its video; 0 for a photo."""
        self.time = time
        """Seconds from the start of its video."""
        self.duration = 0.0
        """Seconds in the whole video, where that is known."""
        self._image: Pixels | None = None

    @abstractmethod
    def scaled(self, width: int, height: int) -> Pixels:
        """RGB pixels at this size. They may be shared with the source: copy before drawing."""

    @property
    def image(self) -> Pixels:
        """RGB pixels at full size; as with `scaled`, copy them before drawing."""
        if self._image is None:  # cached_property would lock out every other frame on Python 3.11
            self._image = self.scaled(self.width, self.height)
        return self._image

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.height, self.width, 3

    def to_dict(self) -> dict[str, Any]:
        """The frame's part of the JSON output."""
        place = {"source": self.source, "frame": self.index, "time": round(self.time, 3)}
        return place | {"width": self.width, "height": self.height}

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Pixels:
        return np.array(self.image, dtype, copy=copy)

    def __repr__(self) -> str:
        return f"<Frame {self.index} of {self.source}, {self.width}x{self.height}>"
