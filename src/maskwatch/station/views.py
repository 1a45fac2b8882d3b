"""What a camera last saw. It becomes a JPEG only if somebody is watching."""

import time
from dataclasses import dataclass, field

from maskwatch.arrays import Pixels
from maskwatch.media.frames import Frame
from maskwatch.media.images import encode_jpeg
from maskwatch.media.scaling import fitted
from maskwatch.station.checkpoint import Checkpoint
from maskwatch.station.tracking import BRIEFLY

FRESH_FOR = 3.0


@dataclass(frozen=True, slots=True)
class Person:
    track: int | None
    box: tuple[float, ...]
    """x1, y1, x2, y2 in fractions of the picture."""
    label: str
    reminded: bool
    addressed: bool
    """Whether the kiosk speaks to them: in a zone, heading in, and not a poster."""


@dataclass(frozen=True)
class View:
    frame: Frame
    sequence: int
    people: list[Person]
    made_at: float = field(default_factory=time.monotonic)
    _jpegs: dict[int, bytes] = field(default_factory=dict)

    @property
    def is_fresh(self) -> bool:
        return time.monotonic() - self.made_at < FRESH_FOR

    def jpeg(self, side: int) -> bytes:
        if side not in self._jpegs:
            self._jpegs[side] = jpeg_of(self.frame, side)
        return self._jpegs[side]


def jpeg_of(frame: Frame, side: int) -> bytes:
    return encode_jpeg(shrunk(frame, side), quality=75)


def shrunk(frame: Frame, side: int) -> Pixels:
    """The picture, made smaller if need be so that neither side is over `side`."""
    room = min(side, frame.width), min(side, frame.height)
    return frame.scaled(*fitted((frame.width, frame.height), room))


def people_in(checkpoint: Checkpoint, frame: Frame) -> list[Person]:
    stretch = (1.0, frame.width / frame.height) * 2
    return [
        Person(
            visit.number,
            tuple(round(v * s, 4) for v, s in zip(track.sighting.box, stretch, strict=True)),
            visit.vote.label,
            visit.is_reminded,
            visit.has_attention(frame.time),
        )
        for track, visit in checkpoint.visits.items()
        if track.is_visible or (track.is_confirmed and frame.time - track.seen_at < BRIEFLY / 2)
    ]
