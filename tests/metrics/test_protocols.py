"""WIDER FACE, Darknet and FDDB, each on a case worked out on paper."""

from dataclasses import asdict, replace

import numpy as np
import pytest
from scipy.io import savemat

from maskwatch.datasets import Kind
from maskwatch.errors import DataError
from maskwatch.metrics import Evaluation
from tests.labelled import found, in_memory

A, B, C, D = ([x, 0, x + 100, 100] for x in (0, 200, 400, 600))
FACES = {"names": ("face",), "kind": Kind.FACES}


def faces(*boxes):
    return found(*((xyxy, [score]) for xyxy, score in boxes), names=("face",))


def cells(items):
    """A MATLAB cell array of one column."""
    array = np.empty((len(items), 1), object)
    for row, item in enumerate(items):
        array[row, 0] = item
    return array


@pytest.fixture
def wider(tmp_path):
    """Image 0 has an easy, a medium and an unlisted face; image 1 has a hard one of 3 pixels."""
    xywh = [[[0, 0, 100, 100], [200, 0, 100, 100], [400, 0, 100, 100]], [[10, 10, 3, 3]]]
    levels = {"easy": [[1], []], "medium": [[1, 2], []], "hard": [[1, 2], [1]]}
    folder = tmp_path / "eval_tools/ground_truth"
    folder.mkdir(parents=True)
    for level, numbers in levels.items():
        columns = {
            "file_list": ["0", "1"],
            "face_bbx_list": [np.array(boxes) for boxes in xywh],
            "gt_list": [np.array(row, np.uint8).reshape(-1, 1) for row in numbers],
        }
        savemat(
            folder / f"wider_{level}_val.mat", {k: cells([cells(v)]) for k, v in columns.items()}
        )
    return replace(in_memory([], [], **FACES), path=tmp_path / "WIDER_val")


def test_wider_levels(wider):
    # The last box's IoU is 9/16 of whole pixels, both ends counted, but only 4/9 of the area.
    tiny = faces(([10, 10, 12, 12], 0.5))
    detections = [faces((C, 0.95), (B, 0.9), (D, 0.8), (A, 0.7)), tiny]
    scores = {level: curve.ap for level, curve in Evaluation(wider, detections).wider().items()}
    assert scores == pytest.approx({"easy": 1 / 2, "medium": 5 / 6, "hard": (1 + 3 / 4 * 2) / 3})


def test_wider_samples_its_curve_at_a_thousand_thresholds(wider):
    detections = [faces((C, 1.0), (A, 0.55025), (D, 0.5502), (C, 0.1)), faces()]
    assert Evaluation(wider, detections).wider()["easy"].ap == pytest.approx(1 / 2)


def test_wider_with_no_detections_a_stray_image_or_no_lists(wider, tmp_path):
    assert Evaluation(wider, [faces(), faces()]).wider()["hard"].ap == 0
    stray = wider.having([replace(wider[0], image=tmp_path / "other.jpg")])
    with pytest.raises(DataError, match=r"other\.jpg: not an image of WIDER"):
        Evaluation(stray, [faces()]).wider()
    (tmp_path / "eval_tools/ground_truth/wider_easy_val.mat").unlink()
    with pytest.raises(DataError, match="no eval_tools"):
        Evaluation(wider, [faces(), faces()]).wider()


def test_darknet_counts_every_labelled_face_and_averages_iou_over_false_boxes_too():
    dataset = in_memory([(A, 0), (B, 0, True), (C, 0), (D, 0)], **FACES)
    detections = faces(([0, 0, 100, 80], 0.9), (A, 0.8), (B, 0.7), (C, 0.3))
    assert asdict(Evaluation(dataset, [detections]).darknet()) == pytest.approx(
        {"conf": 0.5, "tp": 2, "fp": 1, "fn": 2, "mean_iou": 1.8 / 3}
        | {"precision": 2 / 3, "recall": 1 / 2, "f1": 4 / 7, "map": (1 + 3 / 4 * 2) / 4}
    )


def test_fddb_rates():
    dataset = in_memory([(A, 0), (B, 0)], [(A, 0), (B, 0)], **FACES)
    detections = [faces((A, 0.9), (C, 0.8), (B, 0.5)), faces((A, 0.7), (C, 0.5))]
    assert Evaluation(dataset, detections).fddb([0, 1, 2, 9]) == {0: 0.25, 1: 0.5, 2: 0.75, 9: 0.75}
