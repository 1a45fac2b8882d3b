"""How many 720p RTSP cameras a station keeps up with. The server and feeders share its cores.

python -m benchmarks.station.cameras [--moving 8 --still 8]
"""

import os
import statistics
import tempfile
import time
from pathlib import Path

import typer

from benchmarks.measure import Bars
from benchmarks.station.clips import HD, Walk, astronaut, scenes, write_clip
from benchmarks.station.rig import RtspServer, Watch, eventually, idle_seconds

RATE = 15
LOOP = 8


def make_clips(folder: Path, kilobits: int) -> tuple[Path, Path]:
    """Two bare faces on the move in every frame; an empty scene. Noise fills the bit rate."""
    head, walks = astronaut(), []
    for start in range(-2, LOOP, 4):
        walks.append(Walk(head, start, 4, (100, 200, 60), (1150, 260, 110)))
        walks.append(Walk(head, start + 2, 4, (1150, 480, 70), (150, 560, 130)))
    clips = {folder / f"moving-{kilobits}.mp4": walks, folder / f"still-{kilobits}.mp4": []}
    x264 = {"preset": "veryfast", "crf": "20", "maxrate": f"{kilobits}k", "bufsize": f"{kilobits}k"}
    for path, people in clips.items():
        if not path.exists():
            write_clip(path, scenes(people, LOOP, HD, RATE, noise=4), RATE, **x264)
    return tuple(clips)


def measure(
    clips: list[Path], seconds: float, stagger: float, folder: Path
) -> list[dict[str, float]]:
    with RtspServer(folder) as server:
        for number, clip in enumerate(clips):
            server.publish(clip, f"open{number}")
            time.sleep(stagger / len(clips))
        urls = [server.url(f"open{number}") for number in range(len(clips))]
        with Watch(folder / "events.db", *urls) as watch:
            eventually(lambda: all(c["frames_examined"] > 5 for c in watch.health()["cameras"]))
            meters = (time.time, watch.cpu_seconds, server.cpu_seconds, idle_seconds)
            samples, before = [watch.health()["cameras"]], [meter() for meter in meters]
            while time.time() - before[0] < seconds:
                time.sleep(0.5)
                samples.append(watch.health()["cameras"])
            seconds, *spent = (meter() - start for meter, start in zip(meters, before, strict=True))
    cores = [each / seconds for each in spent]
    report = "cores: station {:.2f}, server and feeders {:.2f}, idle {:.2f}, other programs {:.2f}"
    print(report.format(*cores, os.cpu_count() - sum(cores)))
    return [
        {
            "examined": (last["frames_examined"] - first["frames_examined"]) / (RATE * seconds),
            "runs": (last["network_runs"] - first["network_runs"]) / (RATE * seconds),
            "lag": max(sample["lag_seconds"] for sample in (*between, last)),
        }
        for first, *between, last in zip(*samples, strict=True)
    ]


def main(
    moving: int = 8,
    still: int = 0,
    seconds: float = 12,
    kilobits: int = 2000,
    stagger: float = 2,
    clips: Path | None = None,
) -> None:
    """Shares are of the frames sent. --clips is a folder in which to keep the clips.

    Cameras start over --stagger seconds; at 0, all their costly key frames coincide.
    """
    with tempfile.TemporaryDirectory() as folder:
        busy, empty = make_clips(clips or Path(folder), kilobits)
        cameras = measure([busy] * moving + [empty] * still, seconds, stagger, Path(folder))
    examined = [100 * camera["examined"] for camera in cameras]
    bars = Bars()
    if moving <= 8:
        bars.at_least("% of frames examined, worst camera", min(examined), 90)
    else:
        print(f"{statistics.mean(examined):.0f}% of frames examined")
        bars.at_least("slowest camera over fastest", min(examined) / max(examined), 0.8)
    bars.at_most("worst lag, seconds", max(camera["lag"] for camera in cameras), 1.5)
    if still:
        runs = max(camera["runs"] for camera in cameras[moving:])
        bars.at_most("% of a still camera's frames through the network", 100 * runs, 20)
    bars.exit()


if __name__ == "__main__":
    typer.run(main)
