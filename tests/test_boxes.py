import numpy as np
import pytest

from maskwatch.boxes import iou, suppress


def test_iou_matches_cases_worked_on_paper():
    square = np.array([[0, 0, 10, 10]], np.float32)
    others = np.array([[0, 0, 10, 10], [5, 0, 15, 10], [10, 0, 20, 10], [3, 3, 3, 3]], np.float32)
    assert iou(square, others)[0] == pytest.approx([1, 50 / 150, 0, 0])


@pytest.mark.parametrize("count", [0, 1, 95, 96, 97, 700])
def test_suppression_by_blocks_equals_the_textbook_loop(count):
    random = np.random.default_rng(count)
    corners = random.uniform(0, 200, (count, 2))
    xyxy = np.c_[corners, corners + random.uniform(10, 50, (count, 2))].astype(np.float32)
    scores = random.random(count, np.float32)
    overlaps, expected = iou(xyxy, xyxy), []
    for index in np.argsort(-scores):
        if all(overlaps[index, kept] <= 0.4 for kept in expected):
            expected.append(index)
    assert suppress(xyxy, scores, 0.4)[0].tolist() == expected


@pytest.mark.parametrize("block", [1, 96])
def test_a_kept_box_is_the_mean_of_those_that_it_covers(block):
    xyxy = np.array([[0, 0, 20, 20], [50, 0, 60, 10], [5, 0, 25, 20]], np.float32)
    scores = np.array([0.8, 0.6, 0.4], np.float32)
    # Weights of 0.64 and 0.16: a fifth of the way.
    assert suppress(xyxy, scores, 0.4, block)[1] == pytest.approx(
        np.array([[1, 0, 21, 20], xyxy[1]])
    )
    assert suppress(xyxy, scores, 1.0, block)[1] == pytest.approx(xyxy)
