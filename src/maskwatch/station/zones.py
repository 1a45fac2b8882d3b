"""The parts of a picture in which people are reminded and counted."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Fraction = Annotated[float, Field(ge=0, le=1)]
Polygon = Annotated[tuple[tuple[Fraction, Fraction], ...], Field(min_length=3, max_length=100)]
"""Corners as x and y in fractions of the picture, so that they outlast a change of resolution."""


class Zones(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    zones: tuple[Polygon, ...] = Field(default=(), max_length=32)
    """Where to watch; none means everywhere."""
    ignore: tuple[Polygon, ...] = Field(default=(), max_length=32)

    def admits(self, x: float, y: float) -> bool:
        if any(_encloses(polygon, x, y) for polygon in self.ignore):
            return False
        return not self.zones or any(_encloses(polygon, x, y) for polygon in self.zones)


def _encloses(polygon: Polygon, x: float, y: float) -> bool:
    """The even-odd rule, as the page fills it."""
    inside = False
    for (x1, y1), (x2, y2) in zip(polygon, polygon[1:] + polygon[:1], strict=True):
        if (y1 > y) != (y2 > y) and x < x1 + (y - y1) * (x2 - x1) / (y2 - y1):
            inside = not inside
    return inside
