"""All that a run starts from, and how its folder stores that so that it can resume."""

import json
import os
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from maskwatch.datasets.dataset import Dataset, Kind, Sample
from maskwatch.errors import ModelError, cause
from maskwatch.files import replacing
from maskwatch.nets.weights import Model, load_weights, save_weights
from maskwatch.training.recipe import Recipe, checked

FORMAT_VERSION = 1

SETTINGS = "run.json"
START = Path("start")
START_DATA = START / "data.json"
START_WEIGHTS = START / "model.safetensors"
START_TEACHER = START / "teacher.safetensors"
START_MODEL = START / "model.onnx"


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    training: tuple[Dataset, ...]
    weights: tuple[float, ...]
    """How often a photo of each training set is drawn."""
    validation: tuple[Dataset, ...]
    start: Model
    teacher: Model | None
    baseline: Path | None
    """The model file to beat, if the run starts from one that knows the data's classes."""

    def save(self, folder: Path) -> None:
        (folder / START).mkdir(parents=True)  # of two runs that race for a folder, one fails here
        save_weights(self.start, folder / START_WEIGHTS)
        if self.teacher:
            save_weights(self.teacher, folder / START_TEACHER)
        if self.baseline and self.baseline.suffix == ".onnx":
            shutil.copyfile(self.baseline, folder / START_MODEL)
        data = {"training": self.training, "validation": self.validation}
        stored = {role: [_as_plain(dataset) for dataset in sets] for role, sets in data.items()}
        _write(folder / START_DATA, json.dumps(stored))
        self.save_settings(folder)

    def save_settings(self, folder: Path) -> None:
        settings = {
            "format_version": FORMAT_VERSION,
            "recipe": asdict(self.recipe),
            "weights": self.weights,
            "has_baseline": self.baseline is not None,
        }
        _write(folder / SETTINGS, json.dumps(settings, indent=2) + "\n")

    @staticmethod
    def baseline_in(folder: Path) -> Path:
        return folder / (START_MODEL if (folder / START_MODEL).is_file() else START_WEIGHTS)

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / SETTINGS).is_file():
            raise ModelError(f"{folder}: holds no {SETTINGS}, so there is no run to resume")
        try:
            settings = json.loads((folder / SETTINGS).read_bytes())
            if (version := settings["format_version"]) > FORMAT_VERSION:
                raise ModelError(f"{folder}: run format {version} needs a newer maskwatch")
            recipe = checked(Recipe, settings["recipe"])
            data = json.loads((folder / START_DATA).read_bytes())
            return cls(
                recipe,
                tuple(map(_from_plain, data["training"])),
                tuple(settings["weights"]),
                tuple(map(_from_plain, data["validation"])),
                load_weights(folder / START_WEIGHTS),
                load_weights(folder / START_TEACHER) if recipe.teacher else None,
                cls.baseline_in(folder) if settings["has_baseline"] else None,
            )
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{folder}: the run's files are damaged ({cause(error)})") from error


def _write(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, "utf-8")


def _as_plain(dataset: Dataset) -> dict[str, Any]:
    return {
        "path": str(dataset.path),
        "names": dataset.names,
        "kind": dataset.kind,
        "group_kinds": dict(dataset.group_kinds),
        "samples": [
            {
                "image": os.fspath(sample.image.absolute()),
                "size": [int(sample.width), int(sample.height)],
                "xyxy": sample.xyxy.tolist(),
                "class_id": sample.class_id.tolist(),
                "ignore": sample.ignore.tolist(),
                "group": sample.group,
            }
            for sample in dataset
        ],
    }


def _from_plain(plain: dict[str, Any]) -> Dataset:
    samples = (
        Sample(
            Path(row["image"]),
            row["size"][0],
            row["size"][1],
            np.array(row["xyxy"], np.float32).reshape(-1, 4),
            np.array(row["class_id"], np.int64),
            np.array(row["ignore"], bool),
            group=row["group"],
        )
        for row in plain["samples"]
    )
    return Dataset(
        tuple(samples),
        tuple(plain["names"]),
        Kind(plain["kind"]),
        Path(plain["path"]),
        group_kinds={group: Kind(kind) for group, kind in plain["group_kinds"].items()},
    )
