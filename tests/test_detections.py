import numpy as np
import pytest

from maskwatch import Detections, Face

NAMES = ("face", "face_mask")
FACES = Detections(
    np.array([[0, 0, 10, 10], [20, 20, 40, 50.04]], np.float32),
    np.array([0.75, 0.5], np.float32),
    np.array([1, 0]),
    np.array([[0.25, 0.5], [0.5, 0]], np.float32),
    NAMES,
)


def test_rows_have_named_fields():
    assert FACES[0] == Face((0, 0, 10, 10), 0.75, 1, "face_mask", (0.25, 0.5))
    assert [face.label for face in FACES] == FACES.labels == ["face_mask", "face"]
    assert FACES[-1].confidence == 0.5


@pytest.mark.parametrize("index", [slice(1, None), [1], FACES.confidence < 0.6, [False, True]])
def test_indexing_keeps_the_arrays_in_step(index):
    expected = {"xyxy": [20, 20, 40, 50], "confidence": 0.5, "label": "face"}
    assert FACES[index].to_list() == [expected]


def test_empty_has_every_shape():
    empty = Detections.empty(NAMES)
    assert (len(empty), empty.xyxy.shape, empty.class_scores.shape) == (0, (0, 4), (0, 2))
    assert not empty


def test_arrays_of_unequal_length_are_refused():
    with pytest.raises(ValueError, match="shapes"):
        Detections(FACES.xyxy, FACES.confidence[:1], FACES.class_id, FACES.class_scores, NAMES)
