"""A long run with streams cut, frozen and resized, the broker down and a stalled browser.

python -m benchmarks.station.soak [--minutes 30]
"""

import itertools
import signal
import socket
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import typer

from benchmarks.measure import Bars
from benchmarks.station import rig
from benchmarks.station.clips import Walk, astronaut, scenes, write_clip

RATE = 5
SIZES = ((640, 360), (480, 360), (800, 450))


class Site:
    """Two cameras, of which the second is never disturbed, a broker and a station."""

    def __init__(self, folder: Path, server: rig.RtspServer, broker: rig.Broker) -> None:
        walk = Walk(astronaut(), 0.2, 2, (80, 170, 70), (400, 190, 90))
        clips = [folder / f"{width}.mp4" for width, _ in SIZES]
        for clip, size in zip(clips, SIZES, strict=True):
            write_clip(clip, scenes([walk], 6, size, RATE), RATE)
        self._clips, self._server, self._broker = itertools.cycle(clips), server, broker
        self._camera = server.publish(next(self._clips), "open-troubled")
        server.publish(clips[0], "open-steady")
        broker.start()
        config = folder / "station.toml"
        config.write_text(f"[mqtt]\nurl = '{broker.url}'\n[sound]\nhost = 'off'")
        urls = server.url("open-troubled"), server.url("open-steady")
        self.watch = rig.Watch(folder / "events.db", *urls, "--config", config)

    def cut_and_resize(self, seconds: float) -> Callable[[], Any]:
        rig.end(self._camera)
        rig.eventually(lambda: not self._server.is_serving("open-troubled"))
        time.sleep(seconds)
        self._camera = self._server.publish(next(self._clips), "open-troubled")
        rig.eventually(lambda: self._server.is_serving("open-troubled"))
        return self._sees_again()

    def freeze(self, seconds: float) -> Callable[[], Any]:
        self._camera.send_signal(signal.SIGSTOP)
        time.sleep(seconds)
        return self.cut_and_resize(0)

    def stop_broker(self, seconds: float) -> Callable[[], Any]:
        self._broker.stop()
        time.sleep(seconds)
        self._broker.start()
        return lambda: (
            not (mqtt := self.watch.health()["outlets"][-1])["problem"] and not mqtt["waiting"]
        )

    def stall_browser(self) -> list[socket.socket]:
        """Ask for the event stream and for thousands of pictures, and read nothing."""
        stalled = []
        for path, times in (("/api/stream", 1), ("/api/cameras/2/view?side=1280", 1000)):
            stalled.append(socket.create_connection((rig.LOOPBACK, self.watch.port)))
            stalled[-1].sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() * times)
        return stalled

    def _sees_again(self) -> Callable[[], bool]:
        def examined() -> int:
            return self.watch.health()["cameras"][0]["frames_examined"]

        before = examined()
        return lambda: examined() > before + 1


def main(minutes: float = 30) -> None:
    recoveries, usages = [], []
    with (
        tempfile.TemporaryDirectory() as name,
        rig.RtspServer(folder := Path(name)) as server,
        rig.Broker(folder) as broker,
        (site := Site(folder, server, broker)).watch as watch,
    ):
        rig.eventually(lambda: watch.events)
        stalled, end = site.stall_browser(), time.monotonic() + 60 * minutes
        faults = itertools.cycle((site.cut_and_resize, site.freeze, site.stop_broker))
        lengths = itertools.cycle((1, 7, 20, 45))
        while time.monotonic() < end:
            fault, seconds = next(faults), next(lengths)
            has_recovered, mended = fault(seconds), time.monotonic()
            while not has_recovered() and time.monotonic() < mended + 60:
                time.sleep(0.25)
            recoveries.append(time.monotonic() - mended)
            for _ in range(10):  # a working page
                watch.http.get("/api/cameras/1/view")
                watch.http.get("/api/statistics?by=hour")
                time.sleep(1)
            usages.append(rig.usage(watch))
            print(f"{fault.__name__} {seconds} s: back in {recoveries[-1]:.1f} s;", end=" ")
            print("{:.1f} MB, {} threads, {} files".format(*usages[-1]), flush=True)
        health = watch.health()
        for connection in stalled:
            connection.close()
    third = len(usages) // 3
    middle, last = ([usage[0] for usage in usages[part:][:third]] for part in (third, -third))
    bars = Bars()
    bars.at_most(f"seconds to recover, worst of {len(recoveries)}", max(recoveries), 10)
    growth = statistics.mean(last) - statistics.mean(middle)
    bars.at_most("MB gained from the middle third to the last", growth, 3)
    bars.at_most("dropouts of the undisturbed camera", health["cameras"][1]["dropouts"], 0)
    bars.at_most(f"MQTT drops in {len(watch.events)} events", health["outlets"][-1]["dropped"], 0)
    bars.exit()


if __name__ == "__main__":
    typer.run(main)
