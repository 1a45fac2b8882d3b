from dataclasses import asdict
from math import log

import pytest
import torch

from maskwatch import Detector
from maskwatch.nets import yolov3
from maskwatch.nets.heads import AnchorHead, Level
from maskwatch.nets.weights import load_weights

ANCHORS = [(size, size + 1) for size in range(10, 100, 10)]


def build(backbone, classes=2):
    neck = asdict(yolov3.NECKS[backbone])
    with torch.device("meta"):
        return yolov3.build(
            {"backbone": backbone, "neck": neck, "anchors": ANCHORS, "scale_xy": 1}, classes
        )


def count(module):
    return sum(weight.numel() for weight in module.parameters())


def test_yolov3_has_its_published_number_of_weights():
    network = build("darknet53", classes=80)
    assert count(network.body.backbone) == 40_584_928
    assert count(network) == 61_949_149


@pytest.mark.parametrize(
    ("backbone", "classifier_total", "last", "wide", "hidden"),
    [
        ("mobilenetv3-large", 5_483_032, 160, 960, 1280),
        ("mobilenetv3-small", 2_542_856, 96, 576, 1024),
    ],
)
def test_a_backbone_is_the_classifier_less_rows_17_to_20(
    backbone, classifier_total, last, wide, hidden
):
    dropped = (last + 2) * wide + (wide + 1) * hidden + (hidden + 1) * 1000
    assert count(build(backbone).body.backbone) == classifier_total - dropped


@pytest.mark.parametrize(
    ("backbone", "megabytes"), [("mobilenetv3-large", 26.5), ("mobilenetv3-small", 3.8)]
)
def test_the_float_weights_are_within_5_percent_of_table_v(backbone, megabytes):
    assert 4 * count(build(backbone)) / 1e6 == pytest.approx(megabytes, rel=0.05)


def test_shapes_are_those_of_table_i_and_section_ii_d():
    network, images = build("mobilenetv3-large"), torch.empty(1, 3, 416, 416, device="meta")
    features = [level.shape[1:] for level in network.body.backbone(images)]
    assert features == [(40, 52, 52), (112, 26, 26), (160, 13, 13)]
    assert [level.shape[1:] for level in network(images)] == [(21, n, n) for n in (52, 26, 13)]


def test_the_smallest_anchors_go_to_the_finest_map():
    levels = build("mobilenetv3-small").head.levels
    assert [(level.stride, list(level.anchors)) for level in levels] == [
        (8, ANCHORS[:3]),
        (16, ANCHORS[3:6]),
        (32, ANCHORS[6:]),
    ]


@pytest.mark.parametrize(("scale_xy", "x", "y"), [(1, 3.75, 1.2), (2, 4.0, 0.9)])
def test_equations_1_to_4_and_22(scale_xy, x, y):
    head = AnchorHead([Level(16, ((10, 20), (30, 40)), scale_xy)], classes=2)
    level = torch.full((1, 14, 2, 5), -20.0)
    # The second anchor of row 1, column 3. The sigmoids are 0.75, 0.2, then 0.8, 0.25 and 0.9.
    logs = [log(3), log(1 / 4), log(2), log(1 / 2), log(4), log(1 / 3), log(9)]
    level[0, 7:, 1, 3] = torch.tensor(logs)
    xyxy, objectness, classes = (field[0] for field in head.decode(*head.flatten([level])))
    best = objectness.argmax()
    assert xyxy[best].tolist() == pytest.approx(
        [16 * x - 30, 16 * y - 10, 16 * x + 30, 16 * y + 10], abs=1e-4
    )
    assert (objectness[best] * classes[best]).tolist() == pytest.approx([0.2, 0.72])


def test_the_bundled_model_finds_the_bare_face_and_rebuilds_for_training(portrait):
    (face,) = Detector("yolov3-m3")(portrait)
    left, top, right, bottom = face.xyxy
    assert face.label == "face"
    assert ((left + right) / 2, (top + bottom) / 2) == pytest.approx((223, 117), abs=10)
    assert count(load_weights("yolov3-m3").network) == count(build("mobilenetv3-large"))
