"""Each loss family must learn drawn shapes from random weights."""

import csv

import pytest
import torch

from maskwatch.darknet.reader import parse_cfg
from maskwatch.nets.darknet import describe
from maskwatch.nets.weights import Model, build_network
from maskwatch.training import point_loss
from maskwatch.training.anchor_loss import QUICK
from maskwatch.training.recipe import Augmentation, Recipe
from maskwatch.training.run import train

RECIPE = Recipe(
    crop=64,
    batch=16,
    steps=150,
    augmentation=Augmentation(mosaic=0, scale=(0.85, 1.15), aim=0, refit=0, rotate=0, colour=0.2),
    rate=2e-2,
    warmup_steps=5,
    held_back=0.25,
    validate_every=1000,
)
FAMILIES = {
    "point": {},
    "anchor, the mask paper's": {"box_loss": "original"},
    "anchor, with CIoU": {"box_loss": "ciou"},
    "anchor, the edge paper's": {"box_loss": "original", "loss": {"scores": "squared"}},
    "anchor, quality": {"box_loss": "ciou", "loss": QUICK},
}


def anchor_model(names):
    block = "[convolutional]\nbatch_normalize=1\nfilters={}\nsize=3\nstride={}\npad=1\nactivation=leaky\n"  # noqa: E501
    layers = [(8, 2), (16, 2), (16, 2), (32, 2), (32, 1)]
    cfg = parse_cfg(
        "[net]\nwidth=96\nheight=64\nchannels=3\n"
        + "".join(block.format(*layer) for layer in layers)
        + "[convolutional]\nfilters=14\nsize=1\nstride=1\npad=1\nactivation=linear\n"
        + "[yolo]\nmask=0,1\nanchors=24,24, 44,44\nclasses=2\nnum=2\n"
    )
    torch.manual_seed(0)
    info = describe(cfg, "anchors", names)
    return Model(build_network(info), info)


def final_scores(shapes, folder, model, changes):
    train(shapes, folder, model=model, recipe=RECIPE, changes=changes, precision=None)
    *_, last = csv.DictReader((folder / "metrics.csv").read_text().splitlines())
    return float(last["map50"]), float(last["map75"])


@pytest.mark.parametrize("family", FAMILIES)
def test_learns_shapes(family, shapes, tiny, tmp_path):
    model = tiny() if family == "point" else anchor_model(shapes.names)
    map50, map75 = final_scores(shapes, tmp_path, model, FAMILIES[family])
    assert map50 > 0.9
    assert map75 > 0.6


def test_a_broken_assignment_would_be_caught(shapes, tiny, tmp_path, monkeypatch):
    assign = point_loss.assign

    def transposed(predictions, targets, grids):
        return assign(predictions, targets._replace(xyxy=targets.xyxy[..., [1, 0, 3, 2]]), grids)

    monkeypatch.setattr(point_loss, "assign", transposed)
    assert final_scores(shapes, tmp_path, tiny(), {})[0] < 0.7
