"""What every command here shares: its arguments, the data, the schedule and the training runs."""

import argparse
import csv
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from experiments.runs import is_trained, trained
from maskwatch.cli.console import note, print_error
from maskwatch.datasets import Dataset, load_dataset
from maskwatch.errors import MaskwatchError
from maskwatch.inference.modelfile import RUN_MODEL
from maskwatch.training.recipe import Recipe
from maskwatch.training.recipes.yolov3 import IMGSZ, PAPER
from maskwatch.training.records import METRICS

SCHEDULES = {
    "paper": PAPER,
    # About twenty minutes of one core for each MobileNetV3 run.
    "short": PAPER.changed(
        {
            "epochs": 16,
            "imgsz": 224,
            "crop": 128,
            "batch": 16,
            "rate": 2e-3,
            "warmup_steps": 20,
            "schedule": "linear",
            "averaging": 0.05,
            "augmentation.on_face": 0.95,
            "augmentation.refit": 0.3,
            "validation_photos": 400,
        }
    ),
}

BASELINE = {"box_loss": "original", "anchors": "kmeans"}
VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "m3": ("yolov3-m3", {}),
    "m3-iou-kmeans": ("yolov3-m3", {"box_loss": "iou", "anchors": "kmeans"}),
    "m3-ciou-kmeans": ("yolov3-m3", {"anchors": "kmeans"}),
    "yolov3-mobilenetv3-large": ("yolov3-mobilenetv3-large", BASELINE),
    "yolov3-mobilenetv3-small": ("yolov3-mobilenetv3-small", BASELINE),
    # Nothing pretrained exists for these two, and a frozen random backbone would learn nothing.
    "yolov3-tiny": ("yolov3-tiny", BASELINE | {"frozen_share": 0}),
    "yolov3": ("yolov3", BASELINE | {"frozen_share": 0}),
}
"""By the name of its run's folder: a model, and its changes to the schedule's recipe."""


@dataclass(frozen=True)
class Study:
    data: Path
    out: Path
    schedule: str = "paper"
    only: list[str] | None = None
    """The runs that may be trained now; None for all."""
    device: str | None = None

    @cached_property
    def training(self) -> Dataset:
        return load_dataset(self.data / "train")

    @cached_property
    def test(self) -> Dataset:
        return load_dataset(self.data / "val")

    @property
    def recipe(self) -> Recipe:
        return SCHEDULES[self.schedule]

    def folder(self, name: str) -> Path:
        return self.out / self.schedule / name

    def may_train(self, name: str) -> bool:
        return self.only is None or name in self.only

    def model(self, variant: str, name: str = "", data: Dataset | None = None) -> Path | None:
        """The model file of a run, which is trained first if need be; None if it may not be."""
        name = name or variant
        if not is_trained(self.folder(name)):
            if not self.may_train(name):
                return None
            note(f"training {self.folder(name)}")
            model, changes = VARIANTS[variant]
            options = {"model": model, "recipe": self.recipe, "changes": changes}
            data = data or self.training
            trained(self.folder(name), data, **options, device=self.device, precision="float32")
        return self.folder(name) / RUN_MODEL

    def history(self, variant: str) -> list[dict[str, float]]:
        """A row of losses and scores for each epoch; none if the run was not made."""
        if not self.model(variant):
            return []
        with (self.folder(variant) / METRICS).open(newline="") as file:
            return [{k: float(v) for k, v in row.items() if v} for row in csv.DictReader(file)]

    def describe(self) -> str:
        recipe = self.recipe
        return (
            f"Schedule `{self.schedule}`: {recipe.epochs:g} epochs of {recipe.crop}-pixel crops, "
            f"scored at {recipe.imgsz or IMGSZ}, batch {recipe.batch}, Adam at {recipe.rate:g}, a "
            "pretrained backbone frozen for the first half, one seed. "
            f"Data: {len(self.training):,} training photos, split 9:1."
        )


def main(experiment: Callable[[Study], None], description: str | None) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="AIZOO's folder, which holds train/ and val/")
    parser.add_argument("out", type=Path, help="a folder for runs, tables and figures")
    parser.add_argument("--schedule", choices=SCHEDULES, default="paper")
    parser.add_argument("--only", nargs="*", metavar="RUN", help="train no other run than these")
    parser.add_argument("--device", help="cpu, cuda or a GPU's number")
    try:
        experiment(Study(**vars(parser.parse_args())))
    except MaskwatchError as error:
        print_error(error)
        sys.exit(1)
