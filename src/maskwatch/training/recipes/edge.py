"""Recipes for the four networks of *Face Detection with YOLO on Edge*, and for any Darknet cfg."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from maskwatch.darknet import paper
from maskwatch.darknet.carry import carry_weights
from maskwatch.darknet.cfg import Cfg
from maskwatch.darknet.reader import read_cfg
from maskwatch.darknet.weights import Weights, read_weights
from maskwatch.errors import SettingsError
from maskwatch.nets.darknet import cfg_of, describe, get_weights, set_weights
from maskwatch.nets.weights import Model, build_network, load_weights
from maskwatch.states import BARE
from maskwatch.training.anchor_loss import QUICK
from maskwatch.training.recipe import Augmentation, Recipe
from maskwatch.training.recipes.family import Blueprint, Family
from maskwatch.training.transfer import carry_over

BESIDE = "beside"
"""As `Recipe.pretrained`: the weights file of the cfg's own name, if there is one."""

SCRATCH = Recipe(
    pretrained=BESIDE,
    loss=QUICK | {"min_size": 4},
    crop=320,
    batch=16,
    epochs=100,
    augmentation=Augmentation(mosaic=0.5, scale=(0.8, 1.6), aim=0.1, refit=0.2, on_face=0.9),
    warmup_steps=50,
    averaging=0.01,
    frozen=(),
)

FINETUNE = replace(
    SCRATCH, fresh=False, epochs=10, optimiser="adamw", rate=3e-4, warmup_steps=10, validate_every=2
)

# Goes on from the bundled weights to a schedule that suits a GPU.
FULL = replace(
    SCRATCH, fresh=False, classes=(BARE,), crop=416, batch=64, epochs=600, validate_every=20
)

# Equation 1, with the batch, rate, decay and warm-up of Darknet's yolov3-tiny.cfg.
PAPER = replace(
    SCRATCH,
    box_loss="original",
    loss={"scores": "squared", "ignore_iou": 0.7},
    crop=416,
    batch=64,
    augmentation=Augmentation(mosaic=0, scale=(0.7, 1.4), aim=0, refit=0, on_face=0, rotate=0),
    optimiser="sgd",
    rate=1e-3,
    weight_decay=5e-4,
    warmup_steps=1000,
    schedule="constant",
    averaging=1,
)


def create(blueprint: Blueprint) -> Model:
    name, recipe = blueprint.model, blueprint.recipe
    if recipe.backbone or recipe.anchors:
        raise SettingsError(f"{name} has no choice of backbone or anchors: its cfg holds them")
    cfg = paper.derive(name).cfg if name in paper.STEPS else read_cfg(Path(name))
    model = _model(cfg.retargeted(len(blueprint.names)), Path(name).stem, blueprint.names)
    source = Path(name).with_suffix(".weights") if recipe.pretrained == BESIDE else None
    if recipe.pretrained == "none" or (source and not source.exists()):
        return model
    source = source or Path(recipe.pretrained)
    if source.suffix == ".weights":
        weights, origin = read_weights(source, cfg), {"name": source.name}
    else:
        weights, origin = _from_sibling(load_weights(recipe.pretrained), name)
    names = blueprint.names if len(blueprint.names) == cfg.classes else ("",) * cfg.classes
    start = _model(cfg, source.name, names)
    set_weights(start.network, cfg, weights)
    carry_over(start, model)
    return Model(model.network, replace(model.info, provenance={"started_from": origin}))


def _model(cfg: Cfg, name: str, names: tuple[str, ...]) -> Model:
    info = describe(cfg, name, names)
    return Model(build_network(info), info)


def _from_sibling(source: Model, name: str) -> tuple[Weights, dict[str, Any]]:
    """One of the paper's four, shrunk or grown into another."""
    if not {source.info.name, name} <= paper.STEPS.keys() or len(source.info.names) != 1:
        choices = ", ".join(paper.STEPS)
        raise SettingsError(f"pretrained: give a .weights file or, between {choices}, a face model")
    old, new = paper.derive(source.info.name), paper.derive(name)
    sources = {i: old.kept.index(layer) for i, layer in enumerate(new.kept) if layer in old.kept}
    cfg = cfg_of(source.info.architecture, 1)
    weights = carry_weights(cfg, get_weights(source.network, cfg), new.cfg, sources)
    return weights, {"name": source.info.name, **source.info.provenance}


FAMILY = Family(
    "darknet",
    lambda model: model in paper.STEPS or model.lower().endswith(".cfg"),
    create,
    {"finetune": FINETUNE, "scratch": SCRATCH, "full": FULL, "paper": PAPER},
)
