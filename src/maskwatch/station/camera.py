"""One camera: its frames in, its events and latest view out."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from maskwatch.media.frames import Frame
from maskwatch.media.live_feed import Feed
from maskwatch.station.checkpoint import Checkpoint, Verdict
from maskwatch.station.events import Event
from maskwatch.station.eyes import Eyes, Hints
from maskwatch.station.motion import MotionGate, luma_of
from maskwatch.station.settings import CameraSettings
from maskwatch.station.views import View, jpeg_of, people_in

RATE_WINDOW = 5.0


@dataclass
class Tally:
    examined: int = 0
    network_runs: int = 0
    reminders: int = 0
    passages: int = 0
    lag: float = 0.0
    """Seconds from the latest frame's arrival to its verdicts."""


class Camera:
    """`step` is for one thread at a time; any thread may read the attributes."""

    def __init__(
        self,
        name: str,
        settings: CameraSettings,
        feed: Feed,
        eyes: Eyes,
        publish: Callable[[Event], None],
        keep_pictures: bool = False,
    ) -> None:
        self.name = name
        self.settings = settings
        self.feed = feed
        self.checkpoint = Checkpoint(settings, settings.direction, eyes.conf)
        self.tally = Tally()
        self.view: View | None = None
        self.problem: str | None = None
        """Why the latest frame could not be examined."""
        self.is_finished = False
        self._eyes = eyes
        self._publish = publish
        self._keep_pictures = keep_pictures
        self._motion = MotionGate()
        self._examined_at: deque[float] = deque(maxlen=150)

    def step(self) -> None:
        """Examine the waiting frame. With none, people still leave as time passes."""
        has_ended = self.feed.status == "ended"
        if frame := self.feed.take():
            self._examine(frame)
        elif has_ended:
            self.finish()
        elif not self.feed.is_recording:
            self._announce(self.checkpoint.expire(self.feed.clock()))

    def finish(self) -> None:
        """Count whoever is still in view."""
        self._announce(self.checkpoint.close())
        self.is_finished = True

    @property
    def frame_rate(self) -> float:
        now = time.monotonic()
        recent = [at for at in self._examined_at.copy() if now - at < RATE_WINDOW]
        return (len(recent) - 1) / max(now - recent[0], 1e-3) if len(recent) > 1 else 0.0

    def _examine(self, frame: Frame) -> None:
        luma = luma_of(frame)
        if self.checkpoint.wants_look(frame.time, self._motion.changed(luma)):
            expected = list(self.checkpoint.expected(frame.time))
            is_full = self.checkpoint.wants_full_look(frame.time)
            hints = Hints(luma, self._motion, expected, is_full, self.settings.min_face)
            sightings = self._eyes.look(frame, hints)
            self._motion.remember()
            self.tally.network_runs += 1
            verdicts = self.checkpoint.look(sightings, frame.time, frame.height / frame.width)
        else:
            verdicts = self.checkpoint.skip(frame.time)
        self.tally.examined += 1
        self.view = View(frame, self.tally.examined, people_in(self.checkpoint, frame))
        self._announce(verdicts, frame)
        self.tally.lag, self.problem = self.feed.age(frame), None
        self._examined_at.append(time.monotonic())

    def _announce(self, verdicts: list[Verdict], frame: Frame | None = None) -> None:
        for verdict in verdicts:
            visit, is_reminder = verdict.visit, verdict.kind == "reminder"
            self.tally.reminders += is_reminder
            self.tally.passages += not is_reminder
            to_unix = 0.0 if self.feed.is_recording else time.time() - self.feed.clock()
            keeps = self._keep_pictures and is_reminder
            event = Event(
                verdict.kind,
                self.name,
                visit.number or 0,
                verdict.time + to_unix,
                visit.vote.label,
                visit.is_reminded,
                picture=jpeg_of(frame, 640) if keeps and frame else None,
            )
            self._publish(event)
