"""One person's time before one camera."""

import math

from maskwatch.station.posters import Poster, Posters
from maskwatch.station.settings import Direction
from maskwatch.station.tracking import Track
from maskwatch.station.voting import Vote

SETTLED_INSIDE = 0.19
"""Seconds in a zone before it counts, so that jitter over its edge does not."""
STILL, MOVED = 0.2, 0.6
"""Distances from where the face was first seen, in its own sizes."""
POSTER_AFTER = 1.0
ATTENTION = 10.0
"""Seconds for which the kiosk addresses a face that has never moved."""
GROWTH_AS_DISTANCE = 3.5
"""Growing by a fifth counts as far as moving 0.6 of a face."""


class Visit:
    def __init__(self, track: Track, direction: Direction | None, now: float) -> None:
        self.track = track
        self.number: int | None = None
        """Given on confirmation, so that a flicker never uses one up."""
        self.vote = Vote()
        self.is_reminded = False
        self.is_admitted = False
        """Whether it has settled inside a zone, heading the right way: what makes it count."""
        self.is_known_poster = False
        self._direction = direction
        self._began = now
        self._origin = (track.x, track.y, track.size)
        self._strayed = 0.0
        self._poster: Poster | None = None
        self._inside_since: float | None = None
        self._is_inside = False
        self._furthest_back = math.inf
        self._furthest_on = -math.inf
        self._is_heading_in = direction is None

    @property
    def is_addressed(self) -> bool:
        """Whether a reminder, if one is needed, would be for this person now."""
        return self._is_inside and self._is_heading_in and not self.is_known_poster

    def has_attention(self, now: float) -> bool:
        return self.is_addressed and (self._strayed > STILL or now - self._began < ATTENTION)

    def observe(self, now: float, seconds: float, is_in_zone: bool, posters: Posters) -> None:
        sighting = self.track.sighting
        self._check_stillness(now, posters)
        self.vote.add(sighting.shares, sighting.weight, seconds)
        if self._direction and not sighting.is_cut_off:  # a face coming into frame seems to grow
            self._check_heading(self._direction)
        if not is_in_zone:
            self._inside_since = None
        elif self._inside_since is None:
            self._inside_since = now
        since = self._inside_since
        self._is_inside = since is not None and now - since >= SETTLED_INSIDE
        self.is_admitted |= self.is_addressed

    def _check_stillness(self, now: float, posters: Posters) -> None:
        if self._strayed > MOVED:
            return
        track, (x, y, size) = self.track, self._origin
        moved = math.hypot(track.x - x, track.y - y) / size
        self._strayed = max(self._strayed, moved, abs(math.log(track.size / size)))
        if self._strayed > MOVED:
            if self.is_known_poster:  # a passer-by has carried off the poster's track
                self.is_known_poster, self.vote = False, Vote()
        elif self._poster:
            self._poster.refresh(track.sighting)
        elif not self.is_reminded and (poster := posters.find(track.sighting)):
            self._poster, self.is_known_poster, self.is_admitted = poster, True, False
        elif self._strayed <= STILL and now - self._began >= POSTER_AFTER:
            self._poster = posters.add(track.sighting)

    def _check_heading(self, direction: Direction) -> None:
        track = self.track
        if direction in ("toward", "away"):
            along, unit = math.log(track.size), 1 / GROWTH_AS_DISTANCE
        else:
            along, unit = track.x if direction in ("left", "right") else track.y, track.size
        along = -along if direction in ("away", "left", "up") else along
        self._furthest_back = min(self._furthest_back, along)
        self._furthest_on = max(self._furthest_on, along)
        if along - self._furthest_back >= MOVED * unit:
            self._is_heading_in, self._furthest_back, self._furthest_on = True, along, along
        elif self._furthest_on - along >= 2 * MOVED * unit:  # turned round, not just swaying
            self._is_heading_in, self._furthest_back, self._furthest_on = False, along, along
