"""Stores each event and only then announces it, so that whatever was reported is on record."""

import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Callable

from maskwatch.station.events import Event
from maskwatch.station.store import DEFAULT_RETENTION_DAYS, Store, StoreError

CAPACITY = 2_000
RETRY_EVERY = 2.0
PURGE_EVERY = 600.0

log = logging.getLogger(__name__)


class Recorder:
    """While the database cannot be written, events are announced anyway and kept for later."""

    def __init__(self, store: Store, retention_days: int | None, patient: bool) -> None:
        """A `patient` recorder makes its callers wait for room, as files can and cameras cannot."""
        self.listeners: list[Callable[[Event], None]] = []
        self.problem: str | None = None
        self.dropped = 0
        self.unsaved: deque[Event] = deque(maxlen=CAPACITY)
        self._store = store
        self._retention_days = retention_days
        self._patient = patient
        self._incoming: queue.Queue[Event | None] = queue.Queue(CAPACITY)
        self._retry_at = self._purge_at = 0.0
        self._thread = threading.Thread(target=self._run, name="record", daemon=True)
        try:
            store.open()
        except StoreError as error:
            if not error.may_pass:
                raise
            self._fail(error)

    def start(self) -> None:
        self._thread.start()

    def publish(self, event: Event) -> None:
        try:
            self._incoming.put(event, block=self._patient)
        except queue.Full:
            self.dropped += 1

    def stop(self) -> None:
        self._incoming.put(None)
        self._thread.join()
        self._store.close()

    def _run(self) -> None:
        while True:
            arrivals = self._arrivals()
            events = [event for event in arrivals if event]
            for event in events:
                if not event.is_test:
                    self.dropped += len(self.unsaved) == CAPACITY
                    self.unsaved.append(event)
            is_last = None in arrivals
            if is_last or time.monotonic() >= self._retry_at:
                self._save()
            for event in events:
                for listener in self.listeners:
                    listener(event)
            if is_last:
                return
            if time.monotonic() >= max(self._purge_at, self._retry_at):
                self._purge()

    def _arrivals(self) -> list[Event | None]:
        is_purging = time.monotonic() >= max(self._purge_at, self._retry_at)
        try:
            arrivals = [self._incoming.get(timeout=0.02 if is_purging else RETRY_EVERY / 2)]
        except queue.Empty:
            return []
        return arrivals + [self._incoming.get() for _ in range(self._incoming.qsize())]

    def _save(self) -> None:
        try:
            if self.unsaved:
                self._store.add(self.unsaved)
                self.unsaved.clear()
                self._recover()
        except StoreError as error:
            self._fail(error)

    def _purge(self) -> None:
        try:
            self._store.open()
            before = time.time() - 86_400 * self._retention()
            if not self._store.purge(before):
                self._purge_at = time.monotonic() + PURGE_EVERY
            if not self.unsaved:
                self._recover()
        except StoreError as error:
            self._fail(error)

    def _retention(self) -> int:
        """Kept in the database, lest a run without the configuration delete what it was keeping."""
        saved = int(self._store.setting("retention_days") or DEFAULT_RETENTION_DAYS)
        if self._retention_days not in (None, saved):
            self._store.save_setting("retention_days", str(self._retention_days))
        return self._retention_days or saved

    def _fail(self, error: StoreError) -> None:
        if self.problem is None:
            log.warning("%s; reminders go on, and events wait in memory", error)
        self.problem, self._retry_at = str(error), time.monotonic() + RETRY_EVERY

    def _recover(self) -> None:
        if self.problem:
            log.info("%s: can be written again", self._store.path)
        self.problem = None
