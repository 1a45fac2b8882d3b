"""`maskwatch detect` as a whole process: start-up, folders, video, tiling and memory."""

import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measure import (
    MASKWATCH,
    Bars,
    arguments_with_inputs,
    interleaved,
    made_inputs,
    run_process,
)
from maskwatch.cpu import usable_cores

HERE = Path(__file__).parent
PARTS = ("start", "folder", "video", "outputs", "memory")

detect = partial(run_process, *MASKWATCH, "detect")


def main() -> None:
    parser = arguments_with_inputs(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    args = parser.parse_args()
    inputs, bars = made_inputs(args), Bars()

    if "start" in args.only:
        for photo in (HERE.parent / "examples/astronaut.jpg", inputs / "photos/0.jpg"):
            costs = [detect(photo) for _ in range(9)]
            bars.at_most(f"{photo.name}, s", statistics.median(c.seconds for c in costs), 0.6)
            bars.at_most(f"{photo.name}, MB", max(cost.megabytes for cost in costs), 150)

    opencv = sys.executable, HERE / "opencv_loop.py", args.data / "peers/yunet_s_640_640.onnx"
    for part, source, bar in (("folder", "photos", 2.0), ("video", "1080p.mp4", 1.5)):
        if part in args.only:
            rivals = {
                "ours": partial(detect, inputs / source, "--json"),
                "OpenCV": partial(run_process, *opencv, inputs / source, usable_cores()),
            }
            ours, theirs = interleaved(rivals, args.rounds).values()
            bars.at_least(
                f"{source}, {ours:.2f} s against OpenCV's {theirs:.2f}", theirs / ours, bar
            )

    if "outputs" in args.only:
        with tempfile.TemporaryDirectory() as out:
            jobs = {
                "annotated 1080p video": (inputs / "1080p.mp4", "-o", out),
                "annotated 12-megapixel photos": (inputs / "photos/?.jpg", "-o", out),
                "48 megapixels": (inputs / "crowd.jpg",),
                "48 megapixels in tiles": (inputs / "crowd.jpg", "--tile"),
            }
            for name, job in jobs.items():
                seconds, megabytes = detect(*job)
                print(f"       {name}: {seconds:.2f} s, {megabytes:.0f} MB", flush=True)

    if "memory" in args.only:
        short, long = (
            detect(inputs / f"{frames}.mkv", "--json", "--imgsz", 96).megabytes
            for frames in (10_000, 100_000)
        )
        bars.at_most(f"growth from {short:.0f} MB, 10,000 to 100,000 frames, MB", long - short, 5)
    bars.exit()


if __name__ == "__main__":
    main()
