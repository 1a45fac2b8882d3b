"""One person's time before one camera."""

import math

from maskwatch.station.posters import Posters, Stillness
from maskwatch.station.settings import Direction
from maskwatch.station.tracking import Track
from maskwatch.station.voting import Vote

SETTLED_INSIDE = 0.19
"""Seconds in a zone before it counts, so that jitter over its edge does not."""
STRIDE = 0.6
"""Face sizes to go before the direction is believed."""
GROWTH = 0.17
"""The same for coming closer, as the log of the face's growth."""


class Visit:
    def __init__(self, track: Track, direction: Direction | None, posters: Posters) -> None:
        self.track = track
        self.number: int | None = None
        """Given on confirmation, so that a flicker never uses one up."""
        self.vote = Vote()
        self.judged_at = -math.inf
        self.is_reminded = False
        self.is_admitted = False
        """Whether it has settled inside a zone, heading the right way: what makes it count."""
        self._direction = direction
        self._stillness = Stillness(posters, track.sighting, track.seen_at)
        self._inside_since: float | None = None
        self._is_inside = False
        self._furthest_back = math.inf
        self._furthest_on = -math.inf
        self._is_heading_in = direction is None

    @property
    def is_addressed(self) -> bool:
        """Whether a reminder, if one is needed, would be for this person now."""
        return self._is_inside and self._is_heading_in and not self._stillness.is_known_poster

    def has_attention(self, now: float) -> bool:
        """The kiosk gives up on a face that never moves."""
        return self.is_addressed and not self._stillness.is_scenery(now)

    def observe(self, now: float, seconds: float, is_in_zone: bool) -> None:
        sighting, stillness = self.track.sighting, self._stillness
        stillness.observe(sighting, now)
        if stillness.is_known_poster:
            # A passer-by's track that has stuck to it keeps its verdict, and still counts.
            self.is_admitted &= stillness.has_moved or self.is_reminded
            return
        self.vote.add(sighting.shares, sighting.weight, seconds)
        if sighting.weight:
            self.judged_at = now
        if self._direction and not sighting.is_cut_off:  # a face coming into frame seems to grow
            self._check_heading(self._direction)
        if not is_in_zone:
            self._inside_since = None
        elif self._inside_since is None:
            self._inside_since = now
        since = self._inside_since
        self._is_inside = since is not None and now - since >= SETTLED_INSIDE
        self.is_admitted |= self.is_addressed

    def _check_heading(self, direction: Direction) -> None:
        track = self.track
        if direction in ("toward", "away"):
            along, enough = math.log(track.size), GROWTH
        else:
            along = track.x if direction in ("left", "right") else track.y
            enough = STRIDE * track.size
        along = -along if direction in ("away", "left", "up") else along
        self._furthest_back = min(self._furthest_back, along)
        self._furthest_on = max(self._furthest_on, along)
        if along - self._furthest_back >= enough:
            self._is_heading_in, self._furthest_back, self._furthest_on = True, along, along
        elif self._furthest_on - along >= 2 * enough:  # turned round, not just swaying
            self._is_heading_in, self._furthest_back, self._furthest_on = False, along, along
