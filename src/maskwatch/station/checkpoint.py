"""Who is reminded and who is counted. No pixels, threads or clocks: sightings in, verdicts out."""

import itertools
import math
from dataclasses import dataclass
from typing import Literal

from maskwatch.station.posters import Posters
from maskwatch.station.settings import Direction
from maskwatch.station.sightings import Sighting
from maskwatch.station.tracking import Track, Tracker
from maskwatch.station.visits import Visit
from maskwatch.station.zones import Zones

FULL_LOOK_EVERY = 2.0
LOOK_ON_FOR = 1.2
"""Seconds to go on looking once people stop moving, so that their votes can settle."""


@dataclass(frozen=True, slots=True)
class Verdict:
    kind: Literal["reminder", "passage"]
    visit: Visit
    time: float


class Checkpoint:
    def __init__(self, zones: Zones, direction: Direction | None, conf: float) -> None:
        self.zones = zones
        self.visits: dict[Track, Visit] = {}
        self._direction = direction
        self.tracker = Tracker(conf)
        self._posters = Posters()
        self._numbers = itertools.count(1)
        self._aspect = 1.0
        self._now = self._looked_at = self._look_until = -math.inf

    def wants_look(self, now: float, has_moved: bool) -> bool:
        """Whether this frame has to go through the network."""
        if has_moved and self.visits:
            self._look_until = now + LOOK_ON_FOR
        is_due = not 0 <= now - self._looked_at < FULL_LOOK_EVERY
        return has_moved or is_due or now <= self._look_until

    def look(self, sightings: list[Sighting], now: float, aspect: float) -> list[Verdict]:
        """`aspect` is the frame's height over its width."""
        # Timestamps start again where two recordings were joined.
        verdicts = self.close() if now < self._now - 1 else []
        seconds = max(0.0, now - self._now)
        self._now = self._looked_at = now = max(now, self._now)
        self._aspect = aspect
        verdicts += self.expire(now)
        were_visible = [track for track in self.tracker.tracks if track.is_visible]
        self.tracker.update(sightings, now)
        is_changing = not all(track.is_visible for track in were_visible)
        for track in self.tracker.tracks:
            if not track.is_visible:
                continue
            if track not in self.visits:
                self.visits[track], is_changing = Visit(track, self._direction, now), True
            visit = self.visits[track]
            visit.observe(now, seconds, self.zones.admits(track.x, track.y / aspect), self._posters)
            is_changing |= visit.vote.is_contested
            if track.is_confirmed:
                visit.number = visit.number or next(self._numbers)
                if visit.vote.needs_reminder and visit.is_addressed and not visit.is_reminded:
                    visit.is_reminded = True
                    verdicts.append(Verdict("reminder", visit, now))
        if is_changing:
            self._look_until = now + LOOK_ON_FOR
        return verdicts

    def skip(self, now: float) -> list[Verdict]:
        """Time passes over an unchanged scene. Nobody votes: one bad look must not count twice."""
        self._now = max(now, self._now)
        for track in self.tracker.tracks:
            track.hold(self._now)
        return self.expire(now)

    def expire(self, now: float) -> list[Verdict]:
        ended = [self.visits.pop(track) for track in self.tracker.expire(now, self._aspect)]
        counted = (visit for visit in ended if visit.number and visit.is_admitted)
        return [Verdict("passage", visit, visit.track.seen_at) for visit in counted]

    def close(self) -> list[Verdict]:
        self._now = self._look_until = -math.inf
        return self.expire(math.inf)
