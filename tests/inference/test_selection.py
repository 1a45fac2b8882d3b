import numpy as np
import pytest

from maskwatch.inference.modelfile import ModelInfo
from maskwatch.inference.placement import Placement
from maskwatch.inference.runtimes import Candidates
from maskwatch.inference.selection import select
from maskwatch.media.images import open_image

RIVALS = Candidates(
    np.array([[0, 0, 50, 50], [1, 1, 51, 51], [90, 0, 90, 50]], np.float32),
    np.array([0.7, 0.8, 0.9], np.float32),
    np.array([[0.49, 0.51], [0.6, 0.4], [1, 0]], np.float32),
)


def info(**fields):
    return ModelInfo("test", ("face", "face_mask"), {}, **fields)


def test_rival_classes_on_one_face_give_one_box():
    """Pitfall 12. Doubt about the mask does not hide the face, and an empty box is dropped."""
    (face,) = select(RIVALS, info(), conf=0.6, iou=0.4)
    assert (face.label, face.confidence) == ("face", pytest.approx(0.8))
    assert face.class_scores == pytest.approx((0.48, 0.32))


def test_a_darknet_model_scores_and_suppresses_by_class():
    darknet = info(suppression="by_class", confidence="class_score")
    assert select(RIVALS, darknet, 0.3, 0.4).confidence == pytest.approx([0.48, 0.357])
    assert select(RIVALS, darknet, 0.4, 0.4).labels == ["face"]


@pytest.mark.parametrize(
    ("resize", "canvas", "picture"),
    [
        ("pad", (64, 32), [0, 0, 64, 16]),
        ("letterbox", (64, 64), [0, 24, 64, 40]),
        ("stretch", (64, 64), [0, 0, 64, 64]),
    ],
)
def test_each_resize_mode_leads_back_to_the_source(resize, canvas, picture):
    frame = open_image(np.full((100, 400, 3), 255, np.uint8))
    placement = Placement.of(frame, info(resize=resize), 64)
    pixels = placement.fill(frame)
    rows, columns = np.nonzero(pixels[..., 0] == 255)
    assert pixels.shape[1::-1] == canvas
    assert [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] == picture
    boxes = np.array([picture, [-9, -9, 99, 99]], np.float32)
    assert placement.to_source(boxes).tolist() == [[0, 0, 400, 100]] * 2
