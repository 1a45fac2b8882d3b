"""Frames that arrive on a thread of their own and wait in a slot for one."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from maskwatch.errors import MediaError
from maskwatch.media.frames import Frame
from maskwatch.media.live_address import Address
from maskwatch.media.live_connection import READ_TIMEOUT, Connection, LoginRefusedError, Shot, ready

FIRST_RETRY = 0.25
LONGEST_RETRY = 2.0
LONGEST_LOGIN_RETRY = 300.0

Status = Literal["connecting", "live", "down", "waiting", "ended"]

log = logging.getLogger(__name__)


class Feed:
    """The slot, and what is known of the source's health."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.status: Status = "connecting"
        self.problem: str | None = None
        self.received = 0
        self.dropouts = 0
        self.is_recording = False
        """Whether frames carry a file's timestamps, rather than `clock`'s."""
        self.on_change: Callable[[], None] = lambda: None
        """Called when a frame arrives or the status changes."""
        self._started = time.monotonic()
        self._shot: Shot | None = None
        self._changed = threading.Condition()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="feed", daemon=True)

    def clock(self) -> float:
        return time.monotonic() - self._started

    def age(self, frame: Frame) -> float:
        """Seconds since the frame reached this machine."""
        return 0.0 if self.is_recording else self.clock() - frame.time

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        with self._changed:
            self._changed.notify_all()

    def join(self, timeout: float = READ_TIMEOUT) -> None:
        self._thread.join(timeout)

    def take(self) -> Frame | None:
        """The waiting frame, if there is one. For one consumer at a time."""
        with self._changed:
            shot, self._shot = self._shot, None
            self._changed.notify_all()
        return shot() if shot else None

    def __iter__(self) -> Iterator[Frame]:
        while self._shot or self.status != "ended":
            with self._changed:
                self._changed.wait_for(lambda: self._shot or self.status == "ended", 0.5)
            if frame := self.take():
                yield frame

    def _run(self) -> None:
        raise NotImplementedError

    def _put(self, shot: Shot) -> None:
        with self._changed:
            self._shot = shot
            self._changed.notify_all()
        self.received += 1
        self.status, self.problem = "live", None
        self.on_change()

    def _report(self, status: Status, problem: str | None = None) -> None:
        if problem and problem != self.problem:
            log.warning("%s", problem)
        self.status, self.problem = status, problem
        self.on_change()

    def _play(self, frames: Iterable[Frame], paced: bool) -> None:
        """Hand over every frame of a recording, each when the one before has been taken."""
        self.is_recording = True
        start = None
        try:
            for frame in frames:
                if paced:
                    start = self.clock() - frame.time if start is None else start
                    self._stopping.wait(start + frame.time - self.clock())
                if not self._await_empty_slot():
                    break
                self._put(ready(frame))
        finally:
            self._await_empty_slot()

    def _await_empty_slot(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: not self._shot or self._stopping.is_set())
        return not self._stopping.is_set()


class LiveFeed(Feed):
    """A camera's newest frame. It reconnects for ever, waiting longer after each failure."""

    def __init__(
        self, address: Address, connection: Connection | None = None, paced: bool = True
    ) -> None:
        super().__init__(str(address))
        self._address = address
        self._connection = connection
        self._paced = paced

    def age(self, frame: Frame) -> float:
        connection = self._connection
        return super().age(frame) + (connection.backlog.behind if connection else 0.0)

    def _run(self) -> None:
        retry = FIRST_RETRY
        while not self._stopping.is_set():
            began, received, longest = self.clock(), self.received, LONGEST_RETRY
            try:
                self._connection = self._connection or Connection(self._address)
                with self._connection as connection:
                    self._read(connection)
                break
            except LoginRefusedError as error:
                problem, longest = str(error), LONGEST_LOGIN_RETRY
            except MediaError as error:
                problem = str(error)
            except Exception as error:  # its text may quote the address, so only its kind is told
                problem = f"{self.source}: {type(error).__name__} while reading"
            self._connection = None
            if self.is_recording:
                return self._report("ended", problem)
            if self.received > received:
                self.dropouts += 1
                retry = FIRST_RETRY if self.clock() - began > LONGEST_RETRY else retry
            self._report("down", problem)
            self._stopping.wait(min(retry, longest))
            retry = min(2 * retry, longest)
        return self._report("ended")

    def _read(self, connection: Connection) -> None:
        if connection.is_recording:
            return self._play(connection.frames(), self._paced)
        for shot in connection.shots(self.clock, self.received):
            if self._stopping.is_set():
                break
            if self.status == "down":
                log.info("%s: is back", self.source)
            self._put(shot)
        return None
