"""People, not frames: who is reminded and counted when labelled faces walk past in H.264.

python -m benchmarks.station.passages DATA/mask/aizoo/val
"""

import json
import random
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer
from PIL import Image

from benchmarks.measure import MASKWATCH, Bars
from benchmarks.slices import corrected
from benchmarks.station.clips import HD, MARGIN, Walk, cut_out, scenes, write_clip
from maskwatch import boxes
from maskwatch.datasets import load_dataset
from maskwatch.states import BARE, MASKED

RATE = 15
WALK, GAP = 1.6, 0.6


class Head(NamedTuple):
    label: str
    corrected_label: str
    picture: Image.Image


def labelled_heads(data: Path, count: int, least: int, seed: int) -> list[Head]:
    """Half bare and half masked, at random among faces whose cut-out holds no other."""
    dataset, shuffler = load_dataset(data), random.Random(seed)
    faces: dict[str, list[tuple[str, Path, list[float]]]] = {BARE: [], MASKED: []}
    for sample in dataset:
        sizes = boxes.sizes(sample.xyxy)
        reach = sizes.max(1, keepdims=True) * (0.5 + MARGIN)
        around = np.hstack([boxes.centres(sample.xyxy) + sign * reach for sign in (-1, 1)])
        is_alone = (boxes.intersections(around, sample.xyxy) > 0).sum(1) == 1
        for index in np.flatnonzero(is_alone & ~sample.ignore & (sizes.min(1) >= least)):
            label, truth = (dataset.names[s.class_id[index]] for s in (sample, corrected(sample)))
            faces.get(label, []).append((truth, sample.image, sample.xyxy[index].tolist()))
    chosen = [
        Head(label, truth, cut_out(*face))
        for label, found in faces.items()
        for truth, *face in shuffler.sample(found, min(count // 2, len(found)))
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


def score(given: Sequence[str], labels: Sequence[str], events: list[dict]) -> None:
    delays: dict[int, float] = {}
    reminders = [event for event in events if event["event"] == "reminder"]
    for event in reminders:
        index, delay = divmod(event["time"] - GAP + 1e-3, WALK + GAP)
        delays.setdefault(int(index), delay)
    waits = [delay for index, delay in delays.items() if labels[index] == BARE]
    wrongly = len(delays) - len(waits)
    bare, masked, counted = labels.count(BARE), labels.count(MASKED), len(events) - len(reminders)
    for state in (BARE, MASKED):
        reminded = sum(given[index] == state for index in delays)
        print(f"by the set's own labels, {reminded} of {given.count(state)} {state} reminded")
    bars = Bars()
    bars.at_least(f"% of {bare} bare faces reminded", 100 * len(waits) / bare, 95)
    bars.at_most(f"% of {masked} masked faces reminded", 100 * wrongly / masked, 2.99)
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
    given, labels, heads = zip(*labelled_heads(data, count, least, seed), strict=True)
    with tempfile.TemporaryDirectory() as folder:
        clip = clip or Path(folder, "passages.mp4")
        if not clip.exists():
            seconds = GAP + len(heads) * (WALK + GAP)
            write_clip(clip, scenes(walks_of(list(heads), seed), seconds, HD, RATE), RATE)
        score(given, labels, watch(clip, model))


if __name__ == "__main__":
    typer.run(main)
