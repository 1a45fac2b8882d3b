"""Every expected value is worked out here in plain arithmetic, from the papers' equations."""

from math import atan, log, pi, sqrt

import pytest
import torch

from maskwatch.errors import SettingsError
from maskwatch.nets.heads import AnchorHead, Level
from maskwatch.training import anchor_loss
from maskwatch.training.anchor_assignment import NOBODY, AnchorAssigner
from maskwatch.training.recipe import Recipe
from maskwatch.training.targets import Targets

BARE, MASKED, UNKNOWN = (1.0, 0.0), (0.0, 1.0), (1.0, 1.0)


def targets(*rows):
    """Rows of a box, a role (object, ignored or padding) and classes, as a batch of one."""
    boxes, roles, classes = zip(*rows, strict=True)
    return Targets(
        torch.tensor([boxes], dtype=torch.float32),
        torch.tensor([[role == "object" for role in roles]]),
        torch.tensor([[role == "ignored" for role in roles]]),
        torch.tensor([classes]),
    )


def owners(*rows, anchor_iou=1.0, scale_xy=1.0):
    """{(stride, row, column, anchor): box} on a 64 x 32 image."""
    levels = [Level(8, ((8, 8), (16, 16)), scale_xy), Level(16, ((32, 32),), scale_xy)]
    assign = AnchorAssigner(AnchorHead(levels, 2), anchor_iou)
    places = [(8, r, c, a) for r in range(4) for c in range(8) for a in range(2)]
    places += [(16, r, c, 0) for r in range(2) for c in range(4)]
    found = assign([(4, 8), (2, 4)], targets(*rows))[0].tolist()
    return {place: box for place, box in zip(places, found, strict=True) if box != NOBODY}


FACE = ((32, 4, 52, 24), "object", BARE)  # centre 42, 14; fits the anchors 0.16, 0.64 and 0.39


def test_a_box_goes_to_its_best_anchor_in_the_cell_of_its_centre():
    large = ((2, 2, 32, 32), "object", BARE)
    assert owners(FACE, large) == {(8, 1, 5, 1): 0, (16, 1, 1, 0): 1}


def test_anchors_that_fit_well_enough_join_the_best():
    assert set(owners(FACE, anchor_iou=0.3)) == {(8, 1, 5, 1), (16, 0, 2, 0)}


def test_the_nearest_cells_join_if_they_can_reach_the_centre():
    assert set(owners(FACE, scale_xy=2.0)) == {(8, 1, 5, 1), (8, 1, 4, 1), (8, 2, 5, 1)}


def test_cells_past_the_edge_do_not_wrap_round():
    corner = ((60, 28, 64, 32), "object", BARE)
    assert set(owners(corner, scale_xy=2.0)) == {(8, 3, 7, 0)}


def test_the_better_fit_wins_a_place_but_an_ignored_region_never_does():
    exact = (34, 6, 50, 22)
    assert owners((exact, "object", BARE), FACE) == {(8, 1, 5, 1): 0}
    assert owners((exact, "ignored", BARE), FACE) == {(8, 1, 5, 1): 1}
    assert owners((exact, "padding", BARE)) == {}


# Two cells of stride 16. The first predicts the box (2, 0, 18, 16), objectness 0.8 and classes
# 0.25 and 0.75. The second predicts (16, 0, 32, 16) with objectness 0.1.
HEAD = AnchorHead([Level(16, ((16, 16),))], 2)
CELLS = [[log(5 / 3), 0, 0, 0, log(4), log(1 / 3), log(3)], [0, 0, 0, 0, log(1 / 9), 0, 0]]
TRUTH = ((4, 2, 13, 18), "object", MASKED)  # 9 x 16 at 8.5, 10
IOU = 9 * 14 / (16 * 16 + 9 * 16 - 9 * 14)
ASPECT = 4 / pi**2 * (atan(9 / 16) - atan(1)) ** 2
DISTANCE = (1.5**2 + 2**2) / (16**2 + 18**2)
COORDINATES = (1.5 / 16) ** 2 + (2 / 16) ** 2 + (1 - sqrt(9 / 16)) ** 2


def terms(*rows, box_loss="original", **settings):
    maps = torch.tensor(CELLS).T.reshape(1, 7, 1, 2).requires_grad_()
    loss = anchor_loss.build(HEAD, Recipe(box_loss=box_loss, loss=settings))
    result = loss([maps], targets(*rows))
    sum(result.values()).backward()
    assert maps.grad.isfinite().all()
    return {name: value.item() for name, value in result.items()}


def test_equations_6_to_9():
    objectness = -log(0.8) - 0.5 * log(0.9)
    expected = {"box": 5 * COORDINATES, "objectness": objectness, "class": -2 * log(0.75)}
    assert terms(TRUTH) == pytest.approx(expected, rel=1e-4)


def test_equation_1_of_the_edge_paper():
    expected = {"box": 5 * COORDINATES, "objectness": 0.2**2 + 0.5 * 0.1**2, "class": 2 * 0.25**2}
    assert terms(TRUTH, scores="squared") == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("box_loss", "expected"),
    [("iou", 1 - IOU), ("ciou", 1 - IOU + DISTANCE + ASPECT**2 / (1 - IOU + ASPECT))],
)
def test_overlap_losses(box_loss, expected):
    box = terms(TRUTH, box_loss=box_loss, box_weight=1)["box"]
    assert box == pytest.approx(expected, rel=1e-4)


def test_quality_trains_objectness_towards_the_iou():
    entropy = -IOU * log(0.8) - (1 - IOU) * log(0.2)
    expected = entropy * (0.8 - IOU) ** 2 - 0.5 * log(0.9) * 0.1**2
    objectness = terms(TRUTH, scores="quality")["objectness"]
    assert objectness == pytest.approx(expected, rel=1e-4)


def test_an_unknown_state_trains_no_class():
    assert terms((TRUTH[0], "object", UNKNOWN))["class"] == 0


def test_ignored_and_tiny_boxes_are_neither_object_nor_background():
    expected = {"box": 0, "objectness": -0.5 * log(0.9), "class": 0}
    assert terms((TRUTH[0], "ignored", MASKED)) == pytest.approx(expected, rel=1e-4)
    assert terms(TRUTH, min_size=13) == pytest.approx(expected, rel=1e-4)


def test_a_prediction_that_overlaps_a_box_can_be_spared():
    wide = ((2, 0, 28, 16), "object", MASKED)  # the second cell's box overlaps it by 12 / 30
    for ignore_iou, background in ((0.35, 0), (0.45, -0.5 * log(0.9))):
        objectness = terms(wide, ignore_iou=ignore_iou)["objectness"]
        assert objectness == pytest.approx(-log(0.8) + background, rel=1e-4)


@pytest.mark.parametrize("box_loss", anchor_loss.BOX_LOSSES)
def test_a_crop_with_no_objects_is_all_background(box_loss):
    expected = {"box": 0, "objectness": -0.5 * (log(0.2) + log(0.9)), "class": 0}
    assert terms(((0, 0, 0, 0), "padding", UNKNOWN), box_loss=box_loss) == pytest.approx(
        expected, rel=1e-4
    )


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"box_loss": "giou"}, "giou"),
        ({"lambda_": 1}, "lambda_"),
        ({"anchor_iou": 2}, "anchor_iou"),
    ],
)
def test_a_bad_setting_is_named(settings, named):
    with pytest.raises(SettingsError, match=named):
        terms(TRUTH, **settings)
