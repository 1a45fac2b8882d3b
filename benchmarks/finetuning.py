"""What the default `maskwatch train` costs, gains and forgets on 300 photos of a new site.

    python -m benchmarks.finetuning DATA OUT

DATA holds mask/kaggle_andrewmvd and mask/aizoo/val.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from maskwatch import Detector
from maskwatch.datasets import Dataset, hold_out, load_dataset
from maskwatch.datasets.duplicates import fingerprints, similar_groups
from maskwatch.datasets.voc import label_text
from maskwatch.metrics import evaluate

PHOTOS = 300
MOST_SECONDS, MOST_GIGABYTES, MOST_FORGOTTEN = 300, 3, 0.015


def fine_tune(site: Dataset, out: Path) -> bool:
    (out / "photos").mkdir(parents=True)
    for sample in site:
        photo = Path(shutil.copyfile(sample.image, out / "photos" / sample.image.name))
        photo.with_suffix(".xml").write_text(label_text(sample, site.names), "utf-8")
    start = time.perf_counter()
    command = [sys.executable, "-m", "maskwatch", "train", out / "photos", "-o", out / "run"]
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)  # the usage of this child alone
    if status:
        sys.exit("training failed")
    seconds = time.perf_counter() - start
    gigabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    print(f"{len(site)} photos: {seconds:.0f} s, {gigabytes:.2f} GB")
    return seconds < MOST_SECONDS and gigabytes < MOST_GIGABYTES


def unlike(rest: Dataset, site: Dataset) -> Dataset:
    """Those of `rest` that have no near-duplicate in `site`."""
    groups = similar_groups(fingerprints([sample.image for sample in (*rest, *site)]))
    leaked = {index for group in groups if max(group) >= len(rest) for index in group}
    return rest.having(sample for index, sample in enumerate(rest) if index not in leaked)


def gain(title: str, dataset: Dataset, run: Path) -> float:
    before, after = (evaluate(Detector(model), dataset) for model in ("small", run))
    print(
        f"{title}, {len(dataset)} photos: mAP50 {100 * before.map50:.1f} to "
        f"{100 * after.map50:.1f}, mAP75 {100 * before.map75:.1f} to {100 * after.map75:.1f}"
    )
    return after.map50 - before.map50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path, help="a new folder")
    parser.add_argument("--only", choices=["time", "scores"])
    asked = parser.parse_args()
    kaggle = load_dataset(asked.data / "mask/kaggle_andrewmvd")
    site, rest = hold_out(kaggle, 1 - PHOTOS / len(kaggle))
    met = asked.only == "scores" or fine_tune(site, asked.out)
    if asked.only != "time":
        aizoo, run = load_dataset(asked.data / "mask/aizoo/val"), asked.out / "run"
        met &= gain("The rest of kaggle_andrewmvd", unlike(rest, site), run) > 0
        met &= gain("AIZOO val", aizoo, run) > -MOST_FORGOTTEN
    if not met:
        sys.exit("a bar was missed")


if __name__ == "__main__":
    main()
