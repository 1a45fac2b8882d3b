from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw

from maskwatch.datasets import Dataset, Kind, Sample, voc
from maskwatch.inference.modelfile import ModelInfo
from maskwatch.nets.weights import Model, build_network

SHAPES = ("disc", "square")
SIZE = (96, 64)


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    """Tiny tensors gain nothing from threads, which spin when the machine is busy."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def draw_shapes(path, random):
    """One or two bright shapes on a dark ground, each in its own half of the picture."""
    image = Image.new("RGB", SIZE, tuple(random.integers(0, 70, 3).tolist()))
    pen, boxes, classes = ImageDraw.Draw(image), [], []
    for half in random.permutation(2)[: random.integers(1, 3)]:
        width, height = random.integers(20, 34) + random.integers(0, 8, 2)
        x, y = 48 * half + random.integers(0, 48 - width), random.integers(0, 64 - height)
        class_id = random.integers(2)
        colour = random.integers(70, 140, 3)
        colour[2 * class_id] = 240
        draw = pen.rectangle if class_id else pen.ellipse
        draw((x, y, x + width - 1, y + height - 1), tuple(colour.tolist()))
        boxes.append((x, y, x + width, y + height))
        classes.append(class_id)
    image.save(path)
    return Sample(path, *SIZE, np.float32(boxes), np.array(classes), np.zeros(len(boxes), bool))


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    """Red discs and blue squares. Its folder is also a Pascal VOC set."""
    folder, random = tmp_path_factory.mktemp("shapes"), np.random.default_rng(0)
    samples = tuple(draw_shapes(folder / f"{index:03}.png", random) for index in range(120))
    for sample in samples:
        sample.image.with_suffix(".xml").write_text(voc.label_text(sample, SHAPES))
    return Dataset(samples, SHAPES, Kind.OTHER, folder)


@pytest.fixture(scope="session")
def few_shapes(shapes):
    return replace(shapes, samples=shapes.samples[:18])


@pytest.fixture(scope="session")
def tiny():
    """Makes a narrow `small` with random weights."""

    def make(names=SHAPES, seed=0):
        torch.manual_seed(seed)
        layout = {"widths": [16] * 4, "depths": [1] * 4, "neck": [16] * 3}
        info = ModelInfo("tiny", names, {"family": "dense", **layout}, imgsz=96)
        return Model(build_network(info), info)

    return make
