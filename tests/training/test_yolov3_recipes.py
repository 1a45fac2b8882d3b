import numpy as np
import pytest
import torch

from maskwatch.errors import ModelError, SettingsError
from maskwatch.training.recipes.family import Blueprint
from maskwatch.training.recipes.yolov3 import FAMILY, MODELS

# Nine sizes that are their own clusters: 8x12, 16x24 and so on at 416.
SIZES = np.array([(8 * n, 12 * n) for n in range(1, 10)], np.float32)


def create(model, recipe="paper", **changes):
    settings = FAMILY.recipes[recipe].changed({"pretrained": "none"} | changes)
    with torch.device("meta"):
        return FAMILY.create(Blueprint(model, ("face", "face_mask"), settings, SIZES / 416))


def anchors(model):
    return sorted(size for level in model.network.head.levels for size in level.anchors)


@pytest.mark.parametrize("name", MODELS)
def test_every_model_has_21_channels_a_level(name):
    maps = create(name).network(torch.empty(2, 3, 64, 96, device="meta"))
    expected = [(21, 2, 3), (21, 4, 6), (21, 8, 12)][: 2 if name == "yolov3-tiny" else 3]
    assert sorted(level.shape[1:] for level in maps) == expected


def test_the_paper_preset_is_section_iv_a():
    recipe = FAMILY.recipes["paper"]
    assert (recipe.crop, recipe.batch, recipe.rate, recipe.held_back) == (416, 32, 1e-4, 0.1)
    assert (recipe.epochs, recipe.frozen_share, recipe.box_loss) == (100, 0.5, "ciou")
    info = create("yolov3-m3").info
    assert (info.imgsz, info.confidence, info.conf) == (416, "class_score", 0.6)


def test_anchors_are_in_pixels_of_the_input():
    assert anchors(create("yolov3-m3")) == list(map(tuple, SIZES.tolist()))
    assert anchors(create("yolov3-m3", imgsz=832))[0] == (16, 24)
    assert anchors(create("yolov3-m3", anchors="published", imgsz=832))[0] == (16, 26)


def test_a_backbone_brings_its_own_neck():
    swapped = create("yolov3-m3", backbone="darknet53").info.architecture
    assert swapped == create("yolov3").info.architecture


@pytest.mark.parametrize(
    ("model", "changes", "message"),
    [
        ("yolov3", {"backbone": "vgg"}, "'vgg' is not one of darknet53"),
        ("yolov3", {"anchors": "random"}, "'random' is not kmeans"),
        ("yolov3", {"pretrained": "a.safetensors"}, "only a MobileNetV3"),
        ("yolov3-tiny", {"backbone": "darknet53"}, "no choice of backbone"),
        ("yolov3-tiny", {"anchors": "published"}, "for nine"),
        ("yolov3-m3", {"pretrained": "absent.safetensors"}, "absent.safetensors"),
    ],
)
def test_a_bad_choice_is_named(model, changes, message):
    with pytest.raises((SettingsError, ModelError), match=message):
        create(model, **changes)
