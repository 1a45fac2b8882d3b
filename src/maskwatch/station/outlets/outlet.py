"""A bounded queue, retries and a count of what was dropped."""

import logging
import math
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Collection

from maskwatch.station.events import Event

FIRST_RETRY, LONGEST_RETRY = 0.25, 4.0

log = logging.getLogger(__name__)


class DeliveryError(Exception):
    def __init__(self, problem: str, tries: float = math.inf) -> None:
        """`tries` is how many attempts in all this kind of failure deserves."""
        super().__init__(problem)
        self.tries = tries


class Outlet(ABC):
    capacity = 10_000
    shelf_life = math.inf
    """Seconds after which an event is no longer worth delivering."""
    is_optional = False
    """Whether the station is healthy without it."""
    is_patient = False
    """Whether a full queue makes the caller wait, rather than lose its oldest event."""

    def __init__(self, name: str, kinds: Collection[str] = ("reminder", "passage")) -> None:
        self.name = name
        self.delivered = self.dropped = self.retries = 0
        self.problem: str | None = None
        self.waiting: deque[tuple[Event, float]] = deque()
        self._kinds = kinds
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    @abstractmethod
    def deliver(self, event: Event) -> None:
        """Raises DeliveryError."""

    def wants(self, event: Event) -> bool:
        return event.kind in self._kinds

    def start(self) -> None:
        self._thread.start()

    def offer(self, event: Event) -> None:
        if not self.wants(event):
            return
        with self._changed:
            self._changed.wait_for(lambda: len(self.waiting) < self.capacity or not self.is_patient)
            if len(self.waiting) >= self.capacity:
                self.waiting.popleft()
                self.dropped += 1
            self.waiting.append((event, time.monotonic()))
            self._changed.notify_all()

    def stop(self, deadline: float) -> None:
        """Go on delivering until the queue is empty, or until `deadline` on the monotonic clock."""
        with self._changed:
            patience = None if self.is_patient else deadline - time.monotonic()
            if not self._changed.wait_for(lambda: not self.waiting, patience):
                log.warning("%s: stopped with %d events undelivered", self.name, len(self.waiting))
            self._closing.set()
            self._changed.notify_all()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self.waiting or self._closing.is_set())
                if self._closing.is_set():
                    return
                entry = self.waiting[0]
            is_delivered = self._persist(*entry)
            with self._changed:
                # An overflow may have pushed it out meanwhile, and counted it as dropped.
                if self.waiting and self.waiting[0] is entry:
                    self.waiting.popleft()
                    self.dropped += not is_delivered
                else:
                    self.dropped -= is_delivered
                self.delivered += is_delivered
                self._changed.notify_all()

    def _persist(self, event: Event, offered_at: float) -> bool:
        attempts, pause = 0, FIRST_RETRY
        while time.monotonic() - offered_at < self.shelf_life:
            self.retries += attempts > 0
            attempts += 1
            try:
                self.deliver(event)
            except Exception as error:
                # An error that nobody foresaw may quote a secret URL, so only its kind is told.
                is_known = isinstance(error, DeliveryError)
                self.report(str(error) if is_known else type(error).__name__)
                if attempts >= getattr(error, "tries", 1) or self._closing.wait(pause):
                    return False
                pause = min(2 * pause, LONGEST_RETRY)
            else:
                self.report(None)
                return True
        return False

    def report(self, problem: str | None) -> None:
        if problem and not self.problem:
            log.warning("%s: %s", self.name, problem)
        elif self.problem and not problem:
            log.info("%s: works again", self.name)
        self.problem = problem
