"""Cameras, one model, the database and the outlets, wired together."""

import itertools
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Self

from pydantic import SecretStr

from maskwatch.cpu import usable_cores
from maskwatch.states import BARE
from maskwatch.station.camera import Camera
from maskwatch.station.events import Event
from maskwatch.station.eyes import Eyes
from maskwatch.station.feeds import open_feed
from maskwatch.station.outlets.command import CommandOutlet
from maskwatch.station.outlets.outlet import Outlet
from maskwatch.station.outlets.sound import SoundOutlet, reminder_sound
from maskwatch.station.outlets.webhook import WebhookOutlet
from maskwatch.station.pool import Pool
from maskwatch.station.recorder import Recorder
from maskwatch.station.saved_zones import restore_zones
from maskwatch.station.settings import BROWSER, CameraSettings, Settings
from maskwatch.station.store import Store, StoreError

TICK = 0.5
LAST_DELIVERIES = 5.0


class Station:
    """Runs on threads of its own from `__enter__` to `__exit__`."""

    def __init__(
        self,
        settings: Settings,
        database: Path,
        *,
        headless: bool = False,
        outlets: Sequence[Outlet] = (),
        eyes: Eyes | None = None,
    ) -> None:
        self.settings = settings
        self.started = time.monotonic()
        self.eyes = eyes or Eyes(settings.detector)
        self.cameras = list(self._cameras(paced=not headless))
        self.is_replay = headless and all(camera.feed.is_recording for camera in self.cameras)
        """Nothing is live, so nothing need ever be dropped to keep up."""
        self.sound = reminder_sound(settings.sound.file)
        self.speaker = None
        if not headless and settings.sound.host != "off":
            self.speaker = SoundOutlet(self.sound, only_without_page=settings.sound.host == "auto")
        self.outlets = [*outlets, *self._outlets()]
        self.store = Store(database)
        self.recorder = Recorder(self.store, settings.storage.retention_days, self.is_replay)
        self.recorder.listeners += [outlet.offer for outlet in self.outlets]
        # Spare workers keep the cores busy while others wait for the interpreter's lock.
        self.workers = settings.detector.threads or 2 * usable_cores()
        self.is_done = threading.Event()
        """Set once every source has ended."""
        self._pool = Pool(min(self.workers, len(self.cameras)))
        self._stopping = threading.Event()
        for camera in self.cameras:
            camera.feed.on_change = partial(self._pool.wake, camera)
            with suppress(StoreError):  # the recorder has said why
                restore_zones(self.store, camera)

    def test_reminder(self, camera: Camera) -> None:
        """Through every outlet, but into no count."""
        event = Event("reminder", camera.name, 0, time.time(), BARE, reminded=True, is_test=True)
        self.recorder.publish(event)

    def __enter__(self) -> Self:
        for outlet in self.outlets:
            outlet.start()
        self.recorder.start()
        self._pool.start()
        for camera in self.cameras:
            camera.feed.start()
        threading.Thread(target=self._tick, name="tick", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        for camera in self.cameras:
            camera.feed.stop()
        self._pool.stop()
        for camera in self.cameras:
            camera.finish()
        self.recorder.stop()
        deadline = time.monotonic() + LAST_DELIVERIES
        for outlet in self.outlets:
            outlet.stop(deadline)
        for camera in self.cameras:
            camera.feed.join(max(0.0, deadline - time.monotonic()))

    def _tick(self) -> None:
        """People leave even when no frames come."""
        while not self._stopping.wait(TICK / 10 if self.is_replay else TICK):
            for camera in self.cameras:
                if not camera.is_finished:
                    self._pool.wake(camera)
            if all(camera.is_finished for camera in self.cameras):
                self.is_done.set()

    def _cameras(self, paced: bool) -> Iterator[Camera]:
        cameras = self.settings.cameras or [CameraSettings(source=SecretStr(BROWSER))]
        taken = {camera.name for camera in cameras}
        keep_pictures = self.settings.storage.keep_pictures
        for camera in cameras:
            feed, usual = open_feed(camera.source.get_secret_value(), paced)
            spares = itertools.chain([usual], (f"{usual} ({n})" for n in itertools.count(2)))
            name = camera.name or next(spare for spare in spares if spare not in taken)
            taken.add(name)
            yield Camera(name, camera, feed, self.eyes, self._publish, keep_pictures)

    def _outlets(self) -> Iterator[Outlet]:
        settings = self.settings
        if self.speaker:
            yield self.speaker
        for number, command in enumerate(settings.commands, 1):
            yield CommandOutlet(f"commands[{number}]", command, settings.name)
        for number, webhook in enumerate(settings.webhooks, 1):
            yield WebhookOutlet(f"webhooks[{number}]", webhook, settings.name)
        if settings.mqtt:
            from maskwatch.station.outlets.mqtt import MqttOutlet

            yield MqttOutlet(settings.mqtt, settings.name)

    def _publish(self, event: Event) -> None:
        self.recorder.publish(event)
