"""The same small and large inputs through Python, the command line and HTTP."""

import tempfile
from collections import deque
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import cv2

from benchmarks.measure import (
    MASKWATCH,
    arguments_with_inputs,
    interleaved,
    made_inputs,
    run_process,
)
from benchmarks.peers import PEERS
from benchmarks.station.rig import Watch
from maskwatch import Detector
from maskwatch.datasets import load_dataset
from maskwatch.media.video import VideoReader
from maskwatch.metrics import evaluate

# Each with its imgsz: a thousand faces do not fit in 640 pixels.
PHOTOS = {
    "640x480.jpg": 640,
    "4K.jpg": 640,
    "4K.png": 640,
    "50-megapixel.jpg": 640,
    "1000-faces.jpg": 1280,
}
CLIPS = {"1080p.mp4": 640, "4K.mp4": 640, "1000-faces.mp4": 1280}
SETS = ("mask/kaggle_andrewmvd", "wider/WIDER_val")
PARTS = ("photos", "clips", "sets")

command = partial(run_process, *MASKWATCH)


def time_photo(photo: Path, imgsz: int, data: Path, out: Path, rounds: int) -> dict[str, float]:
    wrapper, file, _ = PEERS["YuNet-n"]
    peer = wrapper(data / "peers" / file, imgsz=imgsz)
    detect = partial(command, "detect", photo, "--imgsz", imgsz)
    with Watch(out / "events.db", "--imgsz", imgsz) as watch:
        watch.health()
        post = partial(watch.http.post, "/api/detect", content=photo.read_bytes())
        calls = {
            "imread, YuNet-n": lambda: peer(cv2.imread(str(photo))),
            "Detector": partial(Detector(imgsz=imgsz, threads=1), photo),
            "POST": lambda: post().raise_for_status(),
        }
        seconds = interleaved(calls, 3 * rounds)
    processes = {"detect": detect, "detect -o": partial(detect, "-o", out)}
    return seconds | interleaved(processes, rounds)


def time_clip(clip: Path, imgsz: int, out: Path, rounds: int) -> dict[str, float]:
    """For each frame."""
    detector, options = Detector(imgsz=imgsz), (clip, "--imgsz", imgsz)

    def decode() -> int:
        with VideoReader(clip) as frames:
            return sum(1 for _ in frames)

    jobs = {
        "decoding alone": decode,
        "stream": lambda: deque(detector.stream(clip), 0),
        "detect --json": partial(command, "detect", *options, "--json"),
        "detect -o": partial(command, "detect", *options, "-o", out),
        "watch": partial(command, "watch", *options, "--headless", "--db", out / "events.db"),
    }
    frames = decode()
    return {name: seconds / frames for name, seconds in interleaved(jobs, rounds, False).items()}


def time_set(folder: Path, rounds: int) -> dict[str, float]:
    """For each photo."""
    photos = [sample.image for sample in load_dataset(folder)]
    jobs = {
        "map": lambda: deque(Detector().map(photos), 0),
        "evaluate": lambda: evaluate(Detector(), load_dataset(folder)).map50,
        "eval": partial(command, "eval", folder),
    }
    timed = interleaved(jobs, rounds, False)
    return {name: seconds / len(photos) for name, seconds in timed.items()}


def show(rows: Iterable[tuple[str, dict[str, float]]]) -> None:
    for number, (name, seconds) in enumerate(rows):
        if not number:
            print(f"\n{'ms':22}", *(f"{title:>16}" for title in seconds))
        print(f"{name:22}", *(f"{1000 * value:16.1f}" for value in seconds.values()), flush=True)


def main() -> None:
    parser = arguments_with_inputs(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    args = parser.parse_args()
    inputs, rounds = made_inputs(args), args.rounds
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        rows = {
            "photos": (
                (name, time_photo(inputs / name, imgsz, args.data, out, rounds))
                for name, imgsz in PHOTOS.items()
            ),
            "clips": (
                (name, time_clip(inputs / name, imgsz, out, rounds))
                for name, imgsz in CLIPS.items()
            ),
            "sets": ((name, time_set(args.data / name, rounds)) for name in SETS),
        }
        for part in args.only:
            show(rows[part])


if __name__ == "__main__":
    main()
