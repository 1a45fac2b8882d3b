from dataclasses import replace

import numpy as np
import pytest

from maskwatch.datasets.anchors import METHODS, box_sizes, cluster, mean_iou
from maskwatch.errors import DataError
from tests.labelled import in_memory

CENTRES = np.array([[10, 12], [40, 90], [90, 40], [300, 320]], np.float32)
BOXES = (CENTRES.repeat(200, 0) * np.random.default_rng(0).normal(1, 0.02, (800, 2))).astype("f4")


def test_planted_sizes_are_found_smallest_first():
    anchors = cluster(BOXES, 4)
    np.testing.assert_allclose(sorted(anchors.tolist()), CENTRES, rtol=0.01)
    assert (np.diff(anchors.prod(1)) >= 0).all()


def test_plus_plus_falls_into_fewer_local_optima():
    plain, spread = (
        np.mean([mean_iou(BOXES, cluster(BOXES, 4, method, seed)) for seed in range(20)])
        for method in METHODS
    )
    assert spread > plain + 0.02


def test_mean_iou_worked_on_paper():
    boxes, anchors = np.float32([[10, 10], [10, 40]]), np.float32([[10, 20], [20, 40]])
    assert mean_iou(boxes, anchors) == pytest.approx(0.5)


@pytest.mark.parametrize("method", METHODS)
def test_repeated_sizes_give_distinct_anchors(method):
    boxes = CENTRES.repeat([500, 1, 1, 1], 0)
    assert sorted(cluster(boxes, 4, method).tolist()) == CENTRES.tolist()
    with pytest.raises(DataError, match="there are 4"):
        cluster(boxes, 5, method)


def test_sizes_are_as_the_network_sees_them():
    dataset = in_memory([([0, 0, 100, 200], 0), ([0, 0, 9, 9], 0, True)], [])
    wide = dataset.having([replace(dataset[0], height=500)])
    assert box_sizes(wide, 500).tolist() == [[50, 100]]
    assert box_sizes(wide, 500, stretch=True).tolist() == [[50, 200]]
