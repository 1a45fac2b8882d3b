"""Who is reminded and who is counted. No pixels, threads or clocks: sightings in, verdicts out."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from maskwatch.station.posters import Posters
from maskwatch.station.settings import Direction
from maskwatch.station.sightings import Expected, Sighting
from maskwatch.station.tracking import BRIEFLY, Track, Tracker
from maskwatch.station.visits import Visit
from maskwatch.station.voting import UNKNOWN
from maskwatch.station.zones import Zones

FULL_LOOK_EVERY = 2.0
LOOK_ON_FOR = 1.2
"""Seconds to go on looking once people stop moving, so that their votes can settle."""
JUDGE_AGAIN_AFTER = 0.39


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
        self._tracker = Tracker(conf)
        self._posters = Posters()
        self._numbers = itertools.count(1)
        self._aspect = 1.0
        self._now = self._full_look_at = self._look_until = -math.inf

    def wants_look(self, now: float, has_moved: bool) -> bool:
        """Whether this frame has to go through the network."""
        if has_moved and self.visits:
            self._look_until = now + LOOK_ON_FOR
        return has_moved or self.wants_full_look(now) or now <= self._look_until

    def wants_full_look(self, now: float) -> bool:
        return not 0 <= now - self._full_look_at < FULL_LOOK_EVERY

    def expected(self, now: float) -> Iterator[Expected]:
        for track, visit in self.visits.items():
            if now - track.seen_at <= BRIEFLY:
                (x, y, _), reach, vote = track.expected(now), track.size / 2, visit.vote
                is_sure = vote.label != UNKNOWN and not vote.is_contested
                is_settled = is_sure and now - visit.judged_at < JUDGE_AGAIN_AFTER
                yield Expected((x - reach, y - reach, x + reach, y + reach), is_settled)

    def look(self, sightings: list[Sighting], now: float, aspect: float) -> list[Verdict]:
        """`aspect` is the frame's height over its width."""
        # Timestamps start again where two recordings were joined.
        verdicts = self.close() if now < self._now - 1 else []
        seconds = max(0.0, now - self._now)
        self._full_look_at = now if self.wants_full_look(now) else self._full_look_at
        self._now = now = max(now, self._now)
        self._aspect = aspect
        verdicts += self.expire(now)
        were_visible = [track for track in self._tracker.tracks if track.is_visible]
        self._tracker.update(sightings, now)
        is_changing = not all(track.is_visible for track in were_visible)
        for track in self._tracker.tracks:
            if not track.is_visible:
                continue
            if track not in self.visits:
                self.visits[track], is_changing = Visit(track, self._direction, self._posters), True
            visit = self.visits[track]
            visit.observe(now, seconds, self.zones.admits(track.x, track.y / aspect))
            is_changing |= visit.vote.is_contested and visit.judged_at == now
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
        for track in self._tracker.tracks:
            track.hold(self._now)
        return self.expire(now)

    def expire(self, now: float) -> list[Verdict]:
        ended = [self.visits.pop(track) for track in self._tracker.expire(now, self._aspect)]
        counted = (visit for visit in ended if visit.number and visit.is_admitted)
        return [Verdict("passage", visit, visit.track.seen_at) for visit in counted]

    def close(self) -> list[Verdict]:
        self._now = self._look_until = -math.inf
        return self.expire(math.inf)
