"""People, not frames: who is reminded and counted when labelled faces walk past in H.264.

python -m benchmarks.station.passages DATA/mask/aizoo/val
"""

import json
import random
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import typer
from PIL import Image

from benchmarks.measure import MASKWATCH, Bars
from benchmarks.station.clips import HD, MARGIN, Walk, cut_out, scenes, write_clip
from maskwatch import boxes
from maskwatch.datasets import load_dataset
from maskwatch.states import BARE, MASKED

RATE = 15
WALK, GAP = 1.6, 0.6


def labelled_heads(data: Path, count: int, least: int, seed: int) -> list[tuple[str, Image.Image]]:
    """Half bare and half masked, at random among faces whose cut-out holds no other."""
    dataset, shuffler = load_dataset(data), random.Random(seed)
    faces: dict[str, list[tuple[Path, list[float]]]] = {BARE: [], MASKED: []}
    for sample in dataset:
        sizes = boxes.sizes(sample.xyxy)
        reach = sizes.max(1, keepdims=True) * (0.5 + MARGIN)
        around = np.hstack([boxes.centres(sample.xyxy) + sign * reach for sign in (-1, 1)])
        is_alone = (boxes.intersections(around, sample.xyxy) > 0).sum(1) == 1
        for index in np.flatnonzero(is_alone & ~sample.ignore & (sizes.min(1) >= least)):
            label = dataset.names[sample.class_id[index]]
            faces.get(label, []).append((sample.image, sample.xyxy[index].tolist()))
    chosen = [
        (label, cut_out(*face))
        for label, found in faces.items()
        for face in shuffler.sample(found, min(count // 2, len(found)))
    ]
    shuffler.shuffle(chosen)
    return chosen


def walks_of(heads: list[Image.Image], seed: int) -> list[Walk]:
    """One at a time, across and towards the camera, growing from 60-80 pixels by up to half."""
    draw, walks = random.Random(seed), []
    for index, head in enumerate(heads):
        size, x, y = draw.uniform(60, 80), draw.uniform(150, 500), draw.uniform(150, 400)
        goal_x, goal_y = x + draw.uniform(100, 630), y + draw.uniform(0, 180)
        if draw.random() < 0.5:
            x, goal_x = HD[0] - x, HD[0] - goal_x
        goal = (goal_x, goal_y, size * draw.uniform(1, 1.5))
        walks.append(Walk(head, GAP + index * (WALK + GAP), WALK, (x, y, size), goal))
    return walks


def watch(clip: Path, model: str) -> list[dict]:
    command = [*MASKWATCH, "watch", clip, "--headless", "--json"]
    command += ["--db", clip.with_suffix(".db"), "--model", model]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def score(labels: list[str], events: list[dict]) -> None:
    delays: dict[int, float] = {}
    reminders = [event for event in events if event["event"] == "reminder"]
    for event in reminders:
        index, delay = divmod(event["time"] - GAP + 1e-3, WALK + GAP)
        delays.setdefault(int(index), delay)
    waits = [delay for index, delay in delays.items() if labels[index] == BARE]
    wrongly = len(delays) - len(waits)
    bare, masked, counted = labels.count(BARE), labels.count(MASKED), len(events) - len(reminders)
    bars = Bars()
    bars.at_least(f"% of {bare} bare faces reminded", 100 * len(waits) / bare, 92)
    bars.at_most(f"% of {masked} masked faces reminded", 100 * wrongly / masked, 5.99)
    bars.at_most(
        f"% error in the count, {counted}", 100 * abs(counted - len(labels)) / len(labels), 2
    )
    bars.at_most("median seconds of video to a reminder", float(np.median(waits)), 0.5)
    print(f"second reminders: {len(reminders) - len(delays)}")
    bars.exit()


def main(
    data: Path,
    count: int = 200,
    least: int = 60,
    seed: int = 0,
    model: str = "small",
    clip: Path | None = None,
) -> None:
    """A --clip that exists is used again, which saves drawing it for a second model."""
    labels, heads = zip(*labelled_heads(data, count, least, seed), strict=True)
    with tempfile.TemporaryDirectory() as folder:
        clip = clip or Path(folder, "passages.mp4")
        if not clip.exists():
            seconds = GAP + len(heads) * (WALK + GAP)
            write_clip(clip, scenes(walks_of(list(heads), seed), seconds, HD, RATE), RATE)
        score(list(labels), watch(clip, model))


if __name__ == "__main__":
    typer.run(main)
