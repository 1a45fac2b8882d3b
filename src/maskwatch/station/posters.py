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
STILL = 0.2
"""How far, in its own sizes, a still face's box may wander."""
POSTER_AFTER, POSTER_AFTER_MOVING = 1.0, 30.0
"""Seconds of stillness; a face that was seen to arrive is probably somebody waiting."""
BENEFIT_OF_DOUBT = 1.5
"""Seconds for which a poster may look wrong, as a shadow passes."""
ATTENTION = 10.0


@dataclass(eq=False)
class Poster:
    box: Box
    picture: Floats

    def is_at(self, sighting: Sighting) -> bool:
        x1, y1, x2, y2 = self.box
        return (
            math.dist((sighting.x, sighting.y), ((x1 + x2) / 2, (y1 + y2) / 2))
            < 0.4 * sighting.size
        )

    def recognises(self, sighting: Sighting) -> bool:
        now = thumbnail(sighting.luma, self.box)
        # Either half will do: whoever hid it may still cover the other.
        halves = (slice(None, 4), slice(4, None))
        if not any(likeness(self.picture[:, h], now[:, h]) >= SAME_PICTURE for h in halves):
            return False
        self.picture += (now - self.picture) / 50  # follow the daylight
        return True


class Posters:
    """One camera's, the most recently seen first."""

    def __init__(self) -> None:
        self._known: list[Poster] = []

    def find(self, sighting: Sighting) -> Poster | None:
        for poster in self._known:
            if poster.is_at(sighting) and poster.recognises(sighting):
                self._known.remove(poster)
                self._known.insert(0, poster)
                return poster
        return None

    def add(self, sighting: Sighting) -> Poster:
        poster = Poster(sighting.box, thumbnail(sighting.luma, sighting.box))
        self._known = [poster, *self._known][:MOST_POSTERS]
        return poster


class Stillness:
    """Whether one track is, or is turning out to be, a poster."""

    def __init__(self, posters: Posters, sighting: Sighting, now: float) -> None:
        self.has_moved = False
        self._posters = posters
        self._place, self._since = (sighting.x, sighting.y, sighting.size), now
        self._own: list[Poster] = []
        self._has_left_one_here = False
        self._known: Poster | None = None
        self._recognised_at = now

    @property
    def is_known_poster(self) -> bool:
        """Whether it is on a poster that an earlier track left."""
        return self._known is not None

    def is_scenery(self, now: float) -> bool:
        return self._has_left_one_here and now - self._since >= ATTENTION

    def observe(self, sighting: Sighting, now: float) -> None:
        place = (sighting.x, sighting.y, sighting.size)
        if math.dist(place, self._place) > STILL * sighting.size:
            self._place, self._since = place, now
            self.has_moved, self._has_left_one_here = True, False
        poster = self._posters.find(sighting)
        if poster and poster not in self._own:
            self._known, self._recognised_at = poster, now
        elif self._known:
            if not self._known.is_at(sighting) or now - self._recognised_at > BENEFIT_OF_DOUBT:
                self._known = None
        elif not self._has_left_one_here and now - self._since >= self._patience:
            self._own = [poster or self._posters.add(sighting), *self._own][:MOST_POSTERS]
            self._has_left_one_here = True

    @property
    def _patience(self) -> float:
        return POSTER_AFTER_MOVING if self.has_moved else POSTER_AFTER
