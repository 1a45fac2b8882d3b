"""From what the user asked for to a plan: the recipe, the split, the first weights, the teacher."""

import copy
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from maskwatch.arrays import Floats
from maskwatch.boxes import sizes
from maskwatch.datasets import Dataset, train_val
from maskwatch.errors import DataError, ModelError, SettingsError
from maskwatch.inference.modelfile import ModelRef, bundled_names, find_model
from maskwatch.nets.weights import Model, build_network, load_weights
from maskwatch.training.labels import class_names
from maskwatch.training.plan import START_WEIGHTS, Plan
from maskwatch.training.recipe import Recipe
from maskwatch.training.recipes import FAMILIES
from maskwatch.training.recipes.family import Blueprint, Family
from maskwatch.training.transfer import carry_over

STARTING_WEIGHTS = "start"
SHAPE_THE_NETWORK = ("backbone", "anchors")


def make_plan(
    datasets: Sequence[Dataset],
    model: ModelRef | Model = "small",
    recipe: Recipe | str | None = None,
    changes: Mapping[str, Any] | None = None,
    validation: Dataset | None = None,
    weights: Sequence[float] | None = None,
    init: ModelRef | Model | None = None,
) -> Plan:
    name = model.info.name if isinstance(model, Model) else os.fspath(model)
    builder = (
        None if isinstance(model, Model) else next((f for f in FAMILIES if f.builds(name)), None)
    )
    trained = _loaded(model) if not builder or name in bundled_names() else None
    recipe = _recipe(builder or _family_of(trained), recipe, changes or {}, trained is not None)
    if weights is not None and len(weights) != len(datasets):
        raise SettingsError(f"give one weight for each of the {len(datasets)} data sets")
    training, held_back = _split(datasets, validation, recipe)

    torch.manual_seed(recipe.seed)
    if builder and (recipe.fresh or not trained):
        names = recipe.classes or class_names(training)
        start, trained = builder.create(Blueprint(name, names, recipe, _box_sizes(training))), None
    else:
        assert trained
        inherits = isinstance(model, Model) or not recipe.fresh
        names = recipe.classes or class_names(training, trained.info.names if inherits else ())
        start, trained = _descendant(trained, names, inherits), trained if inherits else None
    if init is not None:
        source = _loaded(init)
        carry_over(source, start)
        start = _with_provenance(start, started_from=_lineage(source))
    start = _with_provenance(start, data=[Path(dataset.path).name for dataset in training])
    start = Model(start.network, replace(start.info, imgsz=recipe.imgsz or start.info.imgsz))

    knows_classes = trained is not None and bool(set(trained.info.names) & set(start.info.names))
    teacher = None
    if recipe.teacher == STARTING_WEIGHTS and knows_classes:
        teacher = copy.deepcopy(trained)
    elif recipe.teacher == STARTING_WEIGHTS:
        recipe = replace(recipe, teacher=None)  # it knows nothing that is worth keeping
    elif recipe.teacher:
        teacher = load_weights(recipe.teacher)
    baseline = _model_file(model) if knows_classes else None
    set_weights = tuple(weights or [1.0] * len(datasets))
    return Plan(recipe, training, set_weights, held_back, start, teacher, baseline)


def _loaded(model: ModelRef | Model) -> Model:
    return model if isinstance(model, Model) else load_weights(model)


def _model_file(model: ModelRef | Model) -> Path:
    """What `detect` would run, or else the weights that the run's folder will hold."""
    if not isinstance(model, Model):
        with suppress(ModelError):  # an unfinished run
            return find_model(model)
    return START_WEIGHTS


def _family_of(model: Model | None) -> Family:
    assert model
    return next(f for f in FAMILIES if f.architecture == model.info.architecture["family"])


def _recipe(
    family: Family, recipe: Recipe | str | None, changes: Mapping[str, Any], has_weights: bool
) -> Recipe:
    if recipe is None:
        reshapes = any(changes.get(key) for key in ("fresh", *SHAPE_THE_NETWORK))
        recipe = "finetune" if has_weights and not reshapes else "scratch"
    if isinstance(recipe, str):
        if recipe not in family.recipes:
            raise SettingsError(f"recipe {recipe}: this model has {', '.join(family.recipes)}")
        recipe = family.recipes[recipe]
    recipe = recipe.changed(changes)
    if not (recipe.epochs or recipe.steps or recipe.minutes):
        raise SettingsError("the recipe needs a budget in epochs, steps or minutes")
    return recipe


def _split(
    datasets: Sequence[Dataset], validation: Dataset | None, recipe: Recipe
) -> tuple[tuple[Dataset, ...], tuple[Dataset, ...]]:
    """What to train on and what to validate on. No photo is in both."""
    training, held_back = [], []
    for dataset in datasets:
        if validation is None and _has_objects(dataset):
            dataset, held = train_val(dataset, recipe.held_back, recipe.seed)
            held_back.append(held)
        training.append(dataset)
    if validation is not None:
        held_back = [validation.splits.get("val", validation)]
    reserved = {sample.image.resolve() for dataset in held_back for sample in dataset}
    training = [
        dataset.having(
            sample
            for sample in dataset
            if sample.split not in ("val", "test") and sample.image.resolve() not in reserved
        )
        for dataset in training
    ]
    if not any(map(_has_objects, training)):
        paths = ", ".join(str(dataset.path) for dataset in datasets) or "the data"
        raise DataError(
            f"{paths}: has no labelled box to train on, outside its val and test images"
        )
    return tuple(training), tuple(filter(_has_objects, held_back))


def _has_objects(dataset: Dataset) -> bool:
    return not all(sample.ignore.all() for sample in dataset)


def _box_sizes(datasets: Sequence[Dataset]) -> Floats:
    samples = (sample for dataset in datasets for sample in dataset)
    return np.concatenate([sizes(s.xyxy[~s.ignore]) / max(s.width, s.height) for s in samples])


def _descendant(trained: Model, names: tuple[str, ...], inherits: bool) -> Model:
    """The same architecture with these classes."""
    provenance = {"started_from": _lineage(trained)} if inherits else {}
    info = replace(trained.info, names=names, provenance=provenance)
    model = Model(build_network(info), info)
    if inherits:
        carry_over(trained, model)
    return model


def _lineage(model: Model) -> dict[str, Any]:
    return {"name": model.info.name, **model.info.provenance}


def _with_provenance(model: Model, **facts: Any) -> Model:
    return Model(model.network, replace(model.info, provenance=model.info.provenance | facts))
