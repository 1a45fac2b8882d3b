"""Loading, checking and scoring a large data set, made up on the spot."""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.measure import MASKWATCH, Bars, run_process
from maskwatch import Detections
from maskwatch.datasets import Dataset, Kind, Sample, load_dataset
from maskwatch.datasets.convert import write_dataset
from maskwatch.metrics import Evaluation
from maskwatch.states import STATES

FORMATS = ("voc", "yolo", "coco")
WIDTH, HEIGHT, FACES, CLAIMS = 160, 120, 4, 30
# For 100,000 images that are not in the disk cache: room enough to catch only a real slowdown.
LOAD_SECONDS, CHECK_SECONDS, SCORE_SECONDS, MEGABYTES = 60, 150, 20, 800


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the set is made, or found from last time")
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--only", nargs="*", default=[*FORMATS, "check", "score"])
    args = parser.parse_args()
    folder, scale, bars = args.folder / str(args.images), args.images / 100_000, Bars()
    with ProcessPoolExecutor(1) as pool:  # this process must stay small, for run_process
        pool.submit(_make, folder, args.images).result()

    load = "import sys; from maskwatch.datasets import load_dataset; load_dataset(sys.argv[1])"
    jobs = {to: (LOAD_SECONDS, sys.executable, "-c", load, folder / to) for to in FORMATS}
    jobs["check"] = (CHECK_SECONDS, *MASKWATCH, "data", "check", folder / "voc")
    for name in (name for name in jobs if name in args.only):
        seconds, *command = jobs[name]
        cost = run_process(*command)
        bars.at_most(f"{name}, seconds", cost.seconds, 1 + seconds * scale)
        bars.at_most(f"{name}, MB", cost.megabytes, MEGABYTES * max(scale, 1))
    if "score" in args.only:
        seconds = _scoring_seconds(load_dataset(folder / "coco"))
        bars.at_most("score, seconds", seconds, 1 + SCORE_SECONDS * scale)
    bars.exit()


def _boxes(random: np.random.Generator, count: int) -> np.ndarray:
    corner, size = random.integers(0, 70, (count, 2)), random.integers(8, 50, (count, 2))
    return np.hstack([corner, corner + size]).astype(np.float32)


def _make(folder: Path, count: int) -> None:
    if (folder / FORMATS[-1]).exists():
        return
    (folder / "photos").mkdir(parents=True, exist_ok=True)
    random, samples = np.random.default_rng(0), []
    for index in range(count):
        path = folder / f"photos/{index}.jpg"
        blotches = Image.fromarray(random.integers(0, 256, (9, 12, 3), np.uint8))
        blotches.resize((WIDTH, HEIGHT), Image.Resampling.BILINEAR).save(path)
        labels = _boxes(random, FACES), random.integers(0, 3, FACES), np.zeros(FACES, bool)
        samples.append(Sample(path, WIDTH, HEIGHT, *labels, "train" if index % 10 else "val"))
    for to in (to for to in FORMATS if not (folder / to).exists()):
        write_dataset(Dataset(tuple(samples), STATES, Kind.THREE_STATE), folder / to, to, link=True)


def _scoring_seconds(dataset: Dataset) -> float:
    """mAP50, mAP75, Darknet's report and the confusion matrix."""
    random, detections = np.random.default_rng(0), []
    for sample in dataset:
        xyxy = np.vstack([sample.xyxy + 1, _boxes(random, CLAIMS - FACES)])
        scores = random.random((CLAIMS, 3), np.float32) / 3
        detections.append(Detections(xyxy, scores.sum(1), scores.argmax(1), scores, STATES))
    start = time.perf_counter()
    evaluation = Evaluation(dataset, detections)
    _ = evaluation.map50, evaluation.map75, evaluation.darknet(), evaluation.outcomes().confusion()
    return time.perf_counter() - start


if __name__ == "__main__":
    main()
