"""The way in: start a run or resume one, and finish it with a model that `detect` can load."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, Literal

from maskwatch.datasets import Dataset, load_dataset
from maskwatch.errors import ModelError, SettingsError
from maskwatch.export.onnx import Precision, best_precision, export_onnx
from maskwatch.files import replacing
from maskwatch.inference.detector import Detector
from maskwatch.inference.modelfile import RUN_MODEL, RUN_WEIGHTS, ModelRef
from maskwatch.metrics import evaluate
from maskwatch.nets.weights import Model, load_weights
from maskwatch.training.hardware import open_hardware
from maskwatch.training.loop import Trainer
from maskwatch.training.plan import Plan
from maskwatch.training.planning import make_plan
from maskwatch.training.recipe import BUDGETS, Recipe
from maskwatch.training.records import Observer, draw_batch, plot_curves
from maskwatch.training.validation import Validator, mean_scores

Source = Dataset | str | os.PathLike[str]
Export = Precision | Literal["best"] | None

SCORES = "scores.json"
CHANGEABLE = BUDGETS | {"rate", "cache_megabytes", "validate_every", "validation_photos"}
"""What may differ when a run resumes."""


@dataclass(frozen=True)
class Result:
    folder: Path
    model: Path
    photos: int
    """How many were held back and scored."""
    before: dict[str, float]
    """`map50` and `map75` of the starting model; empty if it did not know the classes."""
    after: dict[str, float]


def train(
    data: Source | Sequence[Source],
    out: str | os.PathLike[str] | None = None,
    *,
    model: ModelRef | Model = "small",
    recipe: Recipe | str | None = None,
    changes: Mapping[str, Any] | None = None,
    validation: Source | None = None,
    weights: Sequence[float] | None = None,
    init: ModelRef | Model | None = None,
    device: str | None = None,
    precision: Export = "best",
    observer: Observer | None = None,
) -> Result | None:
    """Train in a new folder. Under `torchrun`, only the first process has a result.

    Args:
        data: one data set or several.
        out: a new or empty folder; by default the next free `runs/trainN`.
        model: a name, a cfg, a model file, a run's folder, or weights in memory.
        recipe: or the name of one; by default `finetune` if `model` has weights, else `scratch`.
        changes: to the recipe, such as `{"epochs": 5, "augmentation.flip": 0}`.
        validation: what to score on, instead of a part of each set.
        weights: how often a photo of each set is drawn.
        init: a model whose tensors are copied wherever name and shape match.
        precision: of the exported model, by default int8 if it suits the network. None skips the
            export and the final scores.
    """
    sources = [data] if isinstance(data, Dataset | str | os.PathLike) else data
    datasets = [_dataset(source, allow_unlabelled=len(sources) > 1) for source in sources]
    held_back = None if validation is None else _dataset(validation)
    plan = make_plan(datasets, model, recipe, changes, held_back, weights, init)
    with open_hardware(device) as hardware:
        trainer = Trainer(plan, hardware)
        folder = hardware.on_first(_claim, plan, out)
        return _proceed(trainer, folder or Path(out or "runs"), precision, observer)


def resume(
    folder: str | os.PathLike[str],
    changes: Mapping[str, Any] | None = None,
    *,
    device: str | None = None,
    precision: Export = "best",
    observer: Observer | None = None,
) -> Result | None:
    """Go on from a run's last checkpoint. `changes` may give it another budget or rate."""
    folder = Path(folder)
    plan = Plan.load(folder)
    was, recipe = asdict(plan.recipe), plan.recipe.changed(changes or {})
    for key, value in asdict(recipe).items():
        if key not in CHANGEABLE and value != was[key]:
            allowed = ", ".join(sorted(CHANGEABLE))
            raise SettingsError(f"{key} cannot change when a run resumes; these can: {allowed}")
    plan = replace(plan, recipe=recipe)
    with open_hardware(device) as hardware:
        trainer = Trainer(plan, hardware)
        trainer.restore(folder)
        hardware.on_first(plan.save_settings, folder)
        return _proceed(trainer, folder, precision, observer)


def _dataset(source: Source, allow_unlabelled: bool = False) -> Dataset:
    if isinstance(source, Dataset):
        return source
    return load_dataset(source, allow_unlabelled=allow_unlabelled)


def _claim(plan: Plan, out: str | os.PathLike[str] | None) -> Path:
    if out is None:
        out = next(path for n in count(1) if not (path := Path(f"runs/train{n}")).exists())
    folder = Path(out)
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise ModelError(f"{folder}: is not empty; choose another folder, or go on with --resume")
    plan.save(folder)
    return folder


def _proceed(
    trainer: Trainer, folder: Path, precision: Export, observer: Observer | None
) -> Result | None:
    is_first = trainer.hardware.rank == 0
    observer = observer if observer and is_first else Observer()
    observer.started(folder, _summary(trainer))
    if is_first and trainer.progress.step == 0:
        draw_batch(folder, trainer.batches.at(0), trainer.plan.start.info.names)
    trainer.run(folder, observer)
    return _finish(trainer, folder, precision) if is_first else None


def _summary(trainer: Trainer) -> str:
    plan, recipe, info = trainer.plan, trainer.recipe, trainer.plan.start.info
    budgets = (f"{value:g} {unit}" for unit in sorted(BUDGETS) if (value := getattr(recipe, unit)))
    return (
        f"{info.name} ({', '.join(info.names)}) on {trainer.hardware.device}: "
        f"{sum(map(len, plan.training)):,} photos, {sum(map(len, plan.validation)):,} held back, "
        f"{' or '.join(budgets)}"
    )


def _finish(trainer: Trainer, folder: Path, precision: Export) -> Result:
    plan = trainer.plan
    trainer.write_results(folder)
    plot_curves(folder, trainer.progress.history)
    if precision is None:
        return Result(folder, folder / RUN_WEIGHTS, 0, {}, {})
    photos = [sample.image for sample in trainer.batches.samples]
    trained = load_weights(folder)
    precision = best_precision(trained) if precision == "best" else precision
    export_onnx(trained, folder / RUN_MODEL, photos, precision=precision)
    baseline = Plan.baseline_in(folder) if plan.baseline else None
    before, after = (_score(model, plan) for model in (baseline, folder / RUN_MODEL))
    result = Result(folder, folder / RUN_MODEL, sum(map(len, plan.validation)), before, after)
    scores = {key: asdict(result)[key] for key in ("photos", "before", "after")}
    with replacing(folder / SCORES) as scratch:
        scratch.write_text(json.dumps(scores, indent=2) + "\n")
    return result


def _score(model: Path | None, plan: Plan) -> dict[str, float]:
    if model is None or not plan.validation:
        return {}
    if model.suffix != ".onnx":
        return Validator(load_weights(model), plan.validation, loss=None)()
    detector = Detector(model, imgsz=plan.start.info.imgsz)
    return mean_scores([evaluate(detector, dataset) for dataset in plan.validation])
