"""Following faces from frame to frame, whatever their class.

Distances are in face sizes and times in seconds, never in pixels or frames, so that a walk is
tracked alike near and far, and at any frame rate. At five frames a second a walker's boxes do not
overlap at all, which rules out matching by IoU.
"""

import math
from collections.abc import Iterator

import numpy as np

from maskwatch.boxes import touching
from maskwatch.station.crowd import distinct
from maskwatch.station.sightings import Sighting, likeness, ramp

BOX_NOISE = 0.08
FIRST_SPEED = 4.0
"""Standard deviation of a new face's speed; a brisk walk across the picture is about 8."""
AGILITY = 8.0
"""Variance that speed gains in a second."""
LONGEST_REACH = 2.5
MOST_GROWTH = 0.8
"""The log of the most that a face's size may change while it is hidden."""
LONGEST_GUESS = 1.0
"""Seconds for which a hidden face is taken to keep moving."""

CONFIRM_AFTER = 0.19
"""Seconds in view. A look that barely passes `conf` counts for little: it may be an ear."""
CONVINCING = 0.35
"""The share of the way from `conf` to 1 at which a look counts in full."""
BRIEFLY = 0.45
"""A face hidden for longer than this has to look the same to carry on its track."""
SAME_LOOK, PER_FACE_OFF = 0.4, 0.3
"""The likeness needed where it was expected, and how much more for each face's size away."""
LINGER = 3.0
"""Long enough to look down at a phone, or to put a mask on."""


class Track:
    """A constant-velocity Kalman filter; both axes share one covariance."""

    def __init__(self, sighting: Sighting, now: float) -> None:
        self.x, self.y, self.size = sighting.x, sighting.y, sighting.size
        self.sighting = self.clearest = sighting
        self.seen_at = now
        self.seen_for = 0.0
        self.is_visible = True
        self._vx = self._vy = 0.0
        self._covariance = (BOX_NOISE**2, 0.0, FIRST_SPEED**2)

    @property
    def is_confirmed(self) -> bool:
        return self.seen_for >= CONFIRM_AFTER

    def expected(self, now: float) -> tuple[float, float, float]:
        """Where it should be, and the variance of that guess."""
        elapsed = min(now - self.seen_at, LONGEST_GUESS)
        return self.x + self._vx * elapsed, self.y + self._vy * elapsed, self._spread(elapsed)[0]

    def update(self, sighting: Sighting, now: float, credit: float) -> None:
        elapsed = now - self.seen_at
        x, y, _ = self.expected(now)
        pp, pv, vv = self._spread(min(elapsed, LONGEST_GUESS))
        gain, speed_gain = pp / (pp + BOX_NOISE**2), pv / (pp + BOX_NOISE**2)
        dx, dy = sighting.x - x, sighting.y - y
        self.x, self.y = x + gain * dx, y + gain * dy
        self._vx, self._vy = self._vx + speed_gain * dx, self._vy + speed_gain * dy
        self._covariance = ((1 - gain) * pp, (1 - gain) * pv, vv - speed_gain * pv)
        self.size += (sighting.size - self.size) * (1 - math.exp(-elapsed / 0.15))
        if sighting.weight >= min(0.5, self.clearest.weight):
            self.clearest = sighting
        self.seen_for += credit * elapsed if self.is_visible else 0.0
        self.sighting, self.seen_at, self.is_visible = sighting, now, True

    def hold(self, now: float) -> None:
        """The scene has not changed, so a face that was in view still is."""
        if self.is_visible:
            self.seen_at, self._vx, self._vy = now, 0.0, 0.0

    def _spread(self, t: float) -> tuple[float, float, float]:
        pp, pv, vv = self._covariance
        return (
            pp + 2 * pv * t + vv * t**2 + AGILITY * t**3 / 3,
            pv + vv * t + AGILITY * t**2 / 2,
            vv + AGILITY * t,
        )


class Tracker:
    def __init__(self, conf: float) -> None:
        """A face under `conf` may carry on a track, but not start one."""
        self._conf = conf
        self.tracks: list[Track] = []

    def update(self, sightings: list[Sighting], now: float) -> None:
        pairs = dict(self._matches(sightings, now))
        for track in self.tracks:
            if track in pairs:
                convincing = self._conf + CONVINCING * (1 - self._conf)
                credit = ramp(pairs[track].confidence, 0.95 * self._conf, convincing)
                track.update(pairs[track], now, credit)
            else:
                track.is_visible = False
        matched = set(pairs.values())
        new = [s for s in sightings if s.confidence >= self._conf and s not in matched]
        self.tracks += [Track(sighting, now) for sighting in distinct(new, matched)]

    def expire(self, now: float, aspect: float) -> list[Track]:
        """Remove and return the tracks that have ended. `aspect` is height over width."""
        ended = [track for track in self.tracks if _has_ended(track, now, aspect)]
        if gone := set(ended):
            self.tracks = [track for track in self.tracks if track not in gone]
        return ended

    def _matches(self, sightings: list[Sighting], now: float) -> Iterator[tuple[Track, Sighting]]:
        """Likeliest pairs first, so that a sure track chooses before a vague one."""
        if not (self.tracks and sightings):
            return
        guesses = np.array([(*t.expected(now), t.size, now - t.seen_at) for t in self.tracks])
        seen = np.array([(s.x, s.y, s.size) for s in sightings])
        guesses[:, 2] += 0.15**2
        reach = np.minimum(0.4 + 3 * np.sqrt(guesses[:, 2]), LONGEST_REACH)
        furthest = (reach * guesses[:, 3] * math.exp(MOST_GROWTH))[:, None]
        around = np.hstack([guesses[:, :2] - furthest, guesses[:, :2] + furthest])
        rows, columns = touching(around, seen[:, [0, 1, 0, 1]])

        x, y, variance, size, elapsed = guesses[rows].T
        seen_x, seen_y, seen_size = seen[columns].T
        distance = np.hypot(seen_x - x, seen_y - y) / np.maximum(size, seen_size)
        growth = np.abs(np.log(seen_size / size))
        cost = distance**2 / (2 * variance) + np.log(variance) + (growth / 0.2) ** 2 / 2
        fits = (distance < reach[rows]) & (growth < np.minimum(0.45 + 0.5 * elapsed, MOST_GROWTH))
        order = np.flatnonzero(fits)[np.argsort(cost[fits])]
        taken: set[Track | Sighting] = set()
        for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
            track, sighting = self.tracks[row], sightings[column]
            if track not in taken and sighting not in taken and _resumes(track, sighting, now):
                taken |= {track, sighting}
                yield track, sighting


def _resumes(track: Track, sighting: Sighting, now: float) -> bool:
    """Whether this is who was lost, and not the next in the queue."""
    if track.is_visible or now - track.seen_at <= BRIEFLY:
        return True
    x, y, _ = track.expected(now)
    off = min(math.hypot(sighting.x - x, sighting.y - y) / track.size, 1.3)
    alike = likeness(track.clearest.head_and_shoulders(), sighting.head_and_shoulders())
    return alike >= SAME_LOOK + PER_FACE_OFF * off


def _has_ended(track: Track, now: float, aspect: float) -> bool:
    hidden_for = now - track.seen_at
    if track.is_visible or hidden_for <= BRIEFLY:
        return hidden_for > LINGER
    x, y, _ = track.expected(now)
    return hidden_for > LINGER or not (track.is_confirmed and 0 < x < 1 and 0 < y < aspect)
