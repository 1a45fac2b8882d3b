import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from maskwatch.darknet.reader import parse_cfg
from maskwatch.darknet.weights import Filters, Weights

# Every supported kind of layer, as a user might type them. Comments give the layers' numbers.
EVERYTHING = """\
[net]
batch=64
width=96
height=64
channels=3

[convolutional] # 0
batch_normalize=1
filters=8
size=3
stride=2
pad=1
activation=leaky

[maxpool] # 1
size=2
stride=2

[convolutional] # 2
batch_normalize=1
filters=16
size=3
pad=1
activation=mish

[convolutional] # 3
batch_normalize=1
filters=16
groups=16
size=3
pad=1
activation=swish

[convolutional] # 4
filters=16
size=1
activation=logistic

[dropout] # 5
probability=.15

[shortcut] # 6
from=-4
activation=linear

[route] # 7
layers=-1
groups=2
group_id=1

[convolutional] # 8
batch_normalize=1
filters=12
groups=2
size=3
stride=2
pad=1
activation=relu

[maxpool] # 9
size=2
stride=1

[maxpool] # 10
size=5
stride=1

[convolutional] # 11
filters=14
size=1
activation=linear

[yolo] # 12
mask = 1,2
anchors = 6,8,  14.5,20,  30,24
classes=2
num=3
scale_x_y=1.1
jitter=.3

[route] # 13
layers = -4

[upsample] # 14
stride=2

[route] # 15
layers = -1, 6

[convolutional] # 16
batch_normalize=1
filters=8
size=3
pad=1
activation=leaky

[convolutional] # 17
filters=7
size=1
activation=linear

[yolo] # 18
mask = 0
anchors = 6,8,  14.5,20,  30,24
classes=2
num=3
"""


@pytest.fixture(scope="session")
def text():
    return EVERYTHING


@pytest.fixture(scope="session")
def cfg():
    return parse_cfg(EVERYTHING)


@pytest.fixture(scope="session")
def random_weights():
    """Weights for a cfg in which no value is neutral, so that none can be mixed up unseen."""

    def make(cfg):
        random = np.random.default_rng(1)
        weights = {}
        for index, layer in cfg.convolutions.items():
            shape = cfg.kernel_shape(index)
            norm = random.uniform([0.7, -0.2, 0.7], [1.3, 0.2, 1.3], (layer.filters, 3)).T
            weights[index] = Filters(
                random.normal(0, 0.2, layer.filters).astype(np.float32),
                norm[: 3 * layer.batch_normalize].astype(np.float32),
                random.normal(0, np.sqrt(2 / np.prod(shape[1:])), shape).astype(np.float32),
            )
        return Weights(weights)

    return make


@pytest.fixture(scope="session")
def real():
    """yolov3-tiny.cfg, and a third party's cfg and weights with a photo."""
    folder = Path(os.environ.get("MASKWATCH_DATA", "missing"), "darknet")
    if not folder.is_dir():
        pytest.skip("needs MASKWATCH_DATA to name the full data folder, which is not ours to ship")
    return folder


@pytest.fixture(scope="session")
def opencv4():
    """Every cell that OpenCV 4's Darknet reader predicts, as arrays by name."""
    if not (python := os.environ.get("MASKWATCH_OPENCV4_PYTHON")):
        pytest.skip("needs MASKWATCH_OPENCV4_PYTHON to name a Python that has OpenCV 4")

    def detect(cfg, photo, width, height):
        script = Path(__file__).with_name("opencv4_detect.py")
        arguments = [script, cfg, cfg.with_suffix(".weights"), photo, width, height]
        rows = json.loads(subprocess.check_output([python, *map(str, arguments)]))
        return {key: np.array([row[key] for row in rows]) for key in rows[0]}

    return detect
