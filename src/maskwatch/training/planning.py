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

from maskwatch.datasets import Dataset
from maskwatch.datasets.anchors import box_sizes
from maskwatch.errors import ModelError, SettingsError
from maskwatch.inference.modelfile import ModelRef, bundled_names, find_model
from maskwatch.nets.weights import Model, build_network, load_weights
from maskwatch.states import STATES
from maskwatch.training.labels import class_names
from maskwatch.training.plan import START_WEIGHTS, Plan
from maskwatch.training.recipe import Recipe
from maskwatch.training.recipes import FAMILIES
from maskwatch.training.recipes.family import Blueprint, Family
from maskwatch.training.splitting import split
from maskwatch.training.transfer import carry_over

STARTING_WEIGHTS = "start"


def make_plan(
    datasets: Sequence[Dataset],
    model: ModelRef | Model = "small",
    recipe: Recipe | str | None = None,
    changes: Mapping[str, Any] | None = None,
    validation: Dataset | None = None,
    weights: Sequence[float] | None = None,
    init: ModelRef | Model | None = None,
) -> Plan:
    if weights is not None and len(weights) != len(datasets):
        raise SettingsError(f"give one weight for each of the {len(datasets)} data sets")
    # Photos without boxes are background, and say nothing of which classes there are.
    datasets = [d if any(len(s.xyxy) for s in d) else replace(d, names=()) for d in datasets]
    builder = _builder(model)
    trained = _loaded(model) if not builder or model in bundled_names() else None
    family = builder or _family_of(trained)
    if isinstance(recipe, str):
        recipe = _preset(family, recipe)
    changes = changes or {}
    recipe = (recipe or _usual_recipe(family, trained, datasets, changes)).changed(changes)
    training, held_back = split(datasets, validation, recipe)

    torch.manual_seed(recipe.seed)
    parent = trained if isinstance(model, Model) or not recipe.fresh else None
    names = recipe.classes or class_names(training, parent.info.names if parent else ())
    if builder and not parent:
        sizes = np.concatenate([box_sizes(dataset, imgsz=1) for dataset in training])
        start = builder.create(Blueprint(str(model), names, recipe, sizes))
    else:
        assert trained
        if changes.get("backbone") or changes.get("anchors"):
            raise SettingsError("backbone and anchors are chosen only for a new network, by name")
        info = replace(trained.info, names=names, provenance={})
        start = Model(build_network(info), info)
    provenance = start.info.provenance | {"data": [dataset.path.name for dataset in training]}
    if source := (parent if init is None else _loaded(init)):
        carry_over(source, start)
        provenance["started_from"] = {"name": source.info.name, **source.info.provenance}
    info = replace(start.info, imgsz=recipe.imgsz or start.info.imgsz, provenance=provenance)

    teacher = None
    if recipe.teacher != STARTING_WEIGHTS:
        teacher = load_weights(recipe.teacher) if recipe.teacher else None
    elif source and _finds(source, names):
        teacher = copy.deepcopy(source)
    else:
        recipe = replace(recipe, teacher=None)  # it would teach that the new classes are background
    is_comparable = parent is not None and init is None and parent.info.names == names
    return Plan(
        recipe,
        training,
        tuple(weights or [1.0] * len(datasets)),
        held_back,
        Model(start.network, info),
        teacher,
        _model_file(model) if is_comparable else None,
    )


def _builder(model: ModelRef | Model) -> Family | None:
    if isinstance(model, Model):
        return None
    return next((family for family in FAMILIES if family.builds(os.fspath(model))), None)


def _finds(model: Model, names: tuple[str, ...]) -> bool:
    """Whether the model already finds every such object, if not always its class."""
    known = model.info.names
    return set(names) <= set(known) or {*names, *known} <= set(STATES)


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


def _usual_recipe(
    family: Family, trained: Model | None, datasets: Sequence[Dataset], changes: Mapping[str, Any]
) -> Recipe:
    if trained is None or any(changes.get(key) for key in ("fresh", "backbone", "anchors")):
        return family.recipes["scratch"]
    if _finds(trained, class_names(datasets)):
        return family.recipes["finetune"]
    return replace(family.recipes["scratch"], fresh=False)  # new objects take a full schedule


def _preset(family: Family, name: str) -> Recipe:
    if name not in family.recipes:
        raise SettingsError(f"recipe {name}: this model has {', '.join(family.recipes)}")
    return family.recipes[name]
