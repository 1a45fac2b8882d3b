"""Faces that never move: a poster, a portrait, a photo on a screen.

Each passer-by hides a poster for a while, and each time it would come back as a new person. So the
places where a face stood quite still are remembered, with an 8x8 thumbnail, in memory only.
"""

import math
from dataclasses import dataclass

from maskwatch.arrays import Floats
from maskwatch.station.motion import Box
from maskwatch.station.sightings import Sighting, likeness, thumbnail

MOST_POSTERS = 32
SAME_PICTURE = 0.9


@dataclass(eq=False)
class Poster:
    box: Box
    picture: Floats

    def shows(self, sighting: Sighting) -> bool:
        x1, y1, x2, y2 = self.box
        if math.hypot(sighting.x - (x1 + x2) / 2, sighting.y - (y1 + y2) / 2) > 0.4 * sighting.size:
            return False
        # Either half will do: whoever hid it may still cover the other.
        now = thumbnail(sighting.luma, self.box)
        halves = (slice(None, 4), slice(4, None))
        return any(likeness(self.picture[:, h], now[:, h]) >= SAME_PICTURE for h in halves)

    def refresh(self, sighting: Sighting) -> None:
        """Follow the daylight."""
        self.picture += (thumbnail(sighting.luma, self.box) - self.picture) / 20


class Posters:
    def __init__(self) -> None:
        self._known: list[Poster] = []

    def find(self, sighting: Sighting) -> Poster | None:
        poster = next((poster for poster in self._known if poster.shows(sighting)), None)
        if poster:
            self._known.remove(poster)
            self._known.append(poster)
        return poster

    def add(self, sighting: Sighting) -> Poster:
        poster = Poster(sighting.box, thumbnail(sighting.luma, sighting.box))
        self._known = [*self._known, poster][-MOST_POSTERS:]
        return poster
