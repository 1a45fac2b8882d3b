from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from maskwatch.datasets import Dataset, Kind, Sample
from maskwatch.inference.modelfile import ModelInfo
from maskwatch.training.augmentation import DICE, recolour, usual_scale
from maskwatch.training.batches import Batches
from maskwatch.training.hardware import Hardware
from maskwatch.training.pixels import PhotoAtlas, PhotoCache, stored_size
from maskwatch.training.recipe import Augmentation, Recipe

CPU = Hardware(torch.device("cpu"))
LIKE_A_GPU = replace(CPU, fixed_shapes=True, photo_memory=1 << 30)


def batches(dataset, hardware=CPU, imgsz=96, **augmentation):
    recipe = Recipe(crop=96, batch=32, augmentation=Augmentation(**augmentation))
    return Batches([dataset], [1], ModelInfo("", dataset.names, {}, imgsz), recipe, hardware)


@pytest.fixture(scope="module")
def ellipse(tmp_path_factory):
    """A white ellipse on black, stored sideways as a phone does, and large enough to be halved."""
    y, x = np.mgrid[:400, :600] + 0.5
    inside = ((x - 230) / 110) ** 2 + ((y - 170) / 70) ** 2 < 1
    path = tmp_path_factory.mktemp("ellipse") / "ellipse.jpg"
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(inside).astype(np.uint8) * 255).save(path, exif=exif, quality=95)
    box = np.float32([[120, 100, 340, 240]])
    sample = Sample(path, 600, 400, box, np.array([0]), np.array([False]))
    return Dataset((sample,), ("blob",), Kind.OTHER)


@pytest.mark.parametrize("hardware", [CPU, LIKE_A_GPU])
def test_boxes_follow_the_pixels(ellipse, hardware):
    made = batches(ellipse, hardware, mosaic=0, rotate=0.6, colour=0, scale=(0.7, 1.3)).at(0)
    checked = 0
    found = made.targets.is_object
    for image, xyxy in zip(made.images[found.any(1)], made.targets.xyxy[found], strict=True):
        if xyxy.min() > 0 and xyxy.max() < 96:
            y, x = (image[0] > 0.5).nonzero().T
            drawn = torch.stack([x.min(), y.min(), x.max() + 1, y.max() + 1])
            assert (drawn - xyxy).abs().max() < 1.2
            checked += 1
    assert checked > 15


def test_the_gpu_reader_makes_the_same_mosaics(shapes):
    on_host, on_device = (batches(shapes, hardware, rotate=0.5) for hardware in (CPU, LIKE_A_GPU))
    assert isinstance(on_host.photos, PhotoCache) and isinstance(on_device.photos, PhotoAtlas)
    a, b = on_host.at(3), on_device.at(3)
    assert (a.images - b.images).abs().mean() < 1 / 255
    for crop in range(32):
        boxes = [sorted(t.xyxy[crop, t.is_object[crop]].tolist()) for t in (a.targets, b.targets)]
        assert boxes[0] == boxes[1]
    assert on_device.at(4).targets.xyxy.shape == b.targets.xyxy.shape


def test_every_bright_patch_in_a_mosaic_lies_in_a_box(shapes):
    made = batches(shapes, mosaic=1, rotate=0, colour=0).at(0)
    unexplained = made.images.amax(1) > 0.8
    bright = unexplained.sum()
    boxed = made.targets.is_object | made.targets.is_ignored
    for crop, row in boxed.nonzero().tolist():
        left, top, right, bottom = made.targets.xyxy[crop, row].round().int().tolist()
        unexplained[crop, top:bottom, left:right] = False
    assert unexplained.sum() < 0.04 * bright  # slivers at a tile's edge are background


def test_a_set_larger_than_the_cache_streams_and_gives_the_same_batches(shapes):
    roomy, tight = batches(shapes), batches(shapes, replace(CPU, threads=2))
    tight.photos.room = 5 * 96 * 64 * 4
    assert torch.equal(roomy.at(7).images, tight.at(7).images)
    assert len(tight.photos.photos) == 5


def test_photos_without_boxes_give_empty_targets(shapes):
    empty = {name: getattr(shapes[0], name)[:0] for name in ("xyxy", "class_id", "ignore")}
    targets = batches(shapes.having([replace(shapes[0], **empty)])).at(0).targets
    assert targets.xyxy.shape == (32, 1, 4)
    assert not (targets.is_object | targets.is_ignored).any()


def test_large_photos_are_stored_halved(shapes):
    assert stored_size(replace(shapes[0], width=4032, height=3024), 700) == (1008, 756)
    assert stored_size(shapes[0], 700) == (96, 64)


@pytest.mark.parametrize(
    ("resize", "scale"), [("pad", [2, 2]), ("letterbox", [2, 2]), ("stretch", [2, 4])]
)
def test_scale_follows_the_models_resize_mode(resize, scale):
    info = ModelInfo("", ("face",), {}, 416, resize=resize)
    assert usual_scale(torch.tensor([208.0, 104]), info).tolist() == scale


def test_colour_changes_scale_with_strength():
    torch.manual_seed(0)
    pixels, dice, grain = torch.rand(8, 3, 4, 4) * 255, torch.rand(DICE, 8, 4), torch.rand(4, 4)
    changes = [(recolour(pixels, dice, grain, s) - pixels / 255).abs().mean() for s in (0, 0.3, 1)]
    assert changes[0] < 1e-6 < changes[1] < changes[2]
