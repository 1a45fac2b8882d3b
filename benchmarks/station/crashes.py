"""SIGKILL at random moments, and a disk that fills.

python -m benchmarks.station.crashes [--small-disk FOLDER]
"""

import random
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import typer

from benchmarks.measure import Bars
from benchmarks.station.clips import Walk, astronaut, scenes, write_clip
from benchmarks.station.rig import Watch, eventually


def missing(database: Path, reported: list[dict]) -> int:
    with closing(sqlite3.connect(database)) as stored:
        assert stored.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        rows = Counter(stored.execute("SELECT event, camera, track FROM events"))
    return (Counter((e["event"], e["camera"], e["track"]) for e in reported) - rows).total()


def kill_often(clip: Path, kills: int, bars: Bars) -> None:
    moments, database, reported = random.Random(0), clip.with_name("killed.db"), []
    for _ in range(kills):
        with Watch(database, clip, clip, "--headless") as watch:
            eventually(lambda: watch.events)
            time.sleep(moments.uniform(0, 0.5))
        reported += watch.events
    bars.at_most(f"lost of {len(reported)} events in {kills} kills", missing(database, reported), 0)


def fill_disk(clip: Path, disk: Path, bars: Bars) -> None:
    with tempfile.TemporaryDirectory(dir=disk) as name:
        database, filler = Path(name, "full.db"), Path(name, "filler")
        with Watch(database, clip) as watch:
            eventually(lambda: watch.events)
            with suppress(OSError), filler.open("wb", buffering=0) as file:
                for _ in range(16_384):  # no further than 64 MB, in case the disk is not small
                    file.write(bytes(4096))
            print(eventually(lambda: watch.health()["problems"], 10)[0])
            before = len(watch.events)
            time.sleep(4)
            reminders = sum(event["event"] == "reminder" for event in watch.events[before:])
            filler.unlink()
            eventually(lambda: watch.health()["ok"])
        bars.at_least("reminders in 4 s of a full disk", reminders, 1)
        bars.at_most("events lost once there was room", missing(database, watch.events), 0)


def main(kills: int = 20, small_disk: Path | None = None) -> None:
    """--small-disk is a folder on a file system of a few megabytes, such as a tmpfs."""
    head, bars = astronaut(), Bars()
    walks = [Walk(head, 1.6 * n, 0.9, (60, 130, 70), (420, 130, 70)) for n in range(30)]
    with tempfile.TemporaryDirectory() as folder:
        clip = write_clip(Path(folder, "door.mp4"), scenes(walks, 48, (480, 270), 5), 5)
        kill_often(clip, kills, bars)
        if small_disk:
            fill_disk(clip, small_disk, bars)
    bars.exit()


if __name__ == "__main__":
    typer.run(main)
