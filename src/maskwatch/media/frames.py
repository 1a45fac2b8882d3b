"""One picture from any source."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from maskwatch.arrays import Pixels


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

    @abstractmethod
    def scaled(self, width: int, height: int) -> Pixels:
        """RGB pixels at this size. They may be shared with the source: copy before drawing."""

    @cached_property
    def image(self) -> Pixels:
        """RGB pixels at full size."""
        return self.scaled(self.width, self.height)

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.height, self.width, 3

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Pixels:
        return np.array(self.image, dtype, copy=copy)

    def __repr__(self) -> str:
        return f"<Frame {self.index} of {self.source}, {self.width}x{self.height}>"
