from dataclasses import replace

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from maskwatch.datasets import UNKNOWN, Kind
from maskwatch.errors import DataError, SettingsError
from maskwatch.metrics import Evaluation, matching
from maskwatch.states import STATES
from tests.labelled import found, in_memory

A, B, C, D = ([x, 0, x + 100, 100] for x in (0, 200, 400, 600))


def aps(evaluation, iou=0.5):
    return {name: round(curve.ap, 6) for name, curve in evaluation.voc(iou).items()}


def test_a_curve_worked_on_paper():
    # True, repeated, false, true, true; one face of four is never found.
    dataset = in_memory([(A, 0), (B, 0)], [(A, 0), (B, 0)], [])
    detections = [
        found((A, [0.9, 0]), (A, [0.8, 0]), (B, [0.5, 0])),
        found(([0, 0, 100, 60], [0.6, 0])),
        found((A, [0.7, 0])),
    ]
    evaluation = Evaluation(dataset, detections)
    curve = evaluation.voc()["face"]
    assert curve.precision == pytest.approx([1, 1 / 2, 1 / 3, 2 / 4, 3 / 5])
    assert evaluation.map50 == pytest.approx((1 + 3 / 5 + 3 / 5) / 4)
    assert evaluation.map75 == pytest.approx((1 + 2 / 5) / 4)


def test_ignored_regions_and_unknown_states_count_neither_way():
    dataset = in_memory([(A, 0, True), (B, UNKNOWN), (C, 0), (D, 0, True)])
    detections = found((A, [0.9, 0]), (A, [0.9, 0]), (B, [0.8, 0]), (C, [0.1, 0]))
    assert aps(Evaluation(dataset, [detections])) == {"face": 1}


def test_no_detections_score_zero():
    evaluation = Evaluation(in_memory([(A, 0)]), [found()])
    assert (evaluation.map50, evaluation.coco()["map"], evaluation.darknet().fn) == (0, 0, 1)
    assert evaluation.fddb([10]) == {10: 0}


def test_three_states_against_two_add_the_mask_scores():
    # Apart, A's 0.35 and 0.35 would each rank below B's false 0.4.
    dataset = in_memory([(A, 1), (B, 0)])
    detections = [found((A, [0.2, 0.35, 0.35]), (B, [0.5, 0.4, 0]), names=STATES)]
    assert aps(Evaluation(dataset, detections)) == {"face": 1, "face_mask": 1}

    group = [replace(dataset[0], group="web")]
    merged = replace(dataset, names=STATES, kind=Kind.THREE_STATE).having(group)
    assert aps(Evaluation(merged, detections))["face_mask"] == 0.5
    merged = replace(merged, group_kinds={"web": Kind.TWO_STATE})
    assert aps(Evaluation(merged, detections))["face_mask"] == 1


def test_every_box_claims_every_class_unless_suppression_is_by_class():
    dataset, detections = in_memory([(A, 1)]), [found((A, [0.5, 0.4]))]
    assert Evaluation(dataset, detections).map50 == 1
    assert Evaluation(dataset, detections, own_class_only=True).map50 == 0


@pytest.mark.parametrize(
    ("names", "scores", "expected"),
    [
        (("With_Mask", "no-mask"), [[0, 1], [1, 0], [1, 0]], {"face": 1, "face_mask": 1}),
        (("face",), [[1], [1], [1]], {"face": 1}),
        (
            ("dog", "mask"),
            [[1, 0], [0, 1], [1, 0]],
            {"face": 0, "face_mask": 1, "mask_incorrect": 0},
        ),
    ],
)
def test_other_models_against_three_states(names, scores, expected):
    dataset = in_memory([(A, 0), (B, 1), (C, 2)], names=STATES, kind=Kind.THREE_STATE)
    detections = found(*zip((A, B, C), scores, strict=True), names=names)
    assert aps(Evaluation(dataset, [detections])) == expected


def test_any_state_is_a_face():
    dataset = in_memory([(A, 0)], names=("face",), kind=Kind.FACES)
    assert Evaluation(dataset, [found((A, [0, 0.9]), (B, [0.5, 0]))]).map50 == 1


def test_what_cannot_be_compared_is_refused():
    with pytest.raises(DataError, match="not the model's"):
        Evaluation(in_memory([(A, 0)], names=("dog",), kind=Kind.OTHER), [found()]).voc()
    with pytest.raises(SettingsError, match="0 results for 1 images"):
        Evaluation(in_memory([]), [])


@pytest.fixture(scope="module")
def noisy():
    """Labels far enough apart that VOC's matching and COCO's agree, and a detector that errs."""
    random = np.random.default_rng(0)
    images, detections = [], []
    for _ in range(80):
        xyxy = [
            [x, 9, x + side, 9 + side] for x in (9, 309, 609) for side in random.uniform(15, 200, 1)
        ]
        labels = [(box, int(random.integers(2))) for box in xyxy[: random.integers(4)]]
        guesses = [
            (
                box + random.normal(0, 0.07 * (box[3] - 9), 4),
                random.random(2) * (0.3 + np.eye(2)[c]) / 2,
            )
            for box, c in [*labels, *labels[:1], (xyxy[-1], 0)]
        ]
        images.append(labels)
        detections.append(found(*guesses))
    return Evaluation(in_memory(*images), detections)


@pytest.fixture(scope="module")
def reference(noisy):
    def row(image, class_id, xyxy):
        x1, y1, x2, y2 = map(float, xyxy)
        return {"image_id": image, "category_id": int(class_id), "bbox": [x1, y1, x2 - x1, y2 - y1]}

    labels = [
        row(image, class_id, xyxy)
        for image, sample in enumerate(noisy.dataset)
        for class_id, xyxy in zip(sample.class_id, sample.xyxy, strict=True)
    ]
    for number, label in enumerate(labels, 1):
        label |= {"id": number, "iscrowd": 0, "area": label["bbox"][2] * label["bbox"][3]}
    truth = COCO()
    truth.dataset = {"info": {}, "annotations": labels, "categories": [{"id": 0}, {"id": 1}]}
    truth.dataset["images"] = [{"id": image} for image in range(len(noisy.dataset))]
    truth.createIndex()
    claims = [
        row(image, class_id, face.xyxy) | {"score": score}
        for image, faces in enumerate(noisy.detections)
        for face in faces
        for class_id, score in enumerate(face.class_scores)
    ]

    def run(**parameters):
        scorer = COCOeval(truth, truth.loadRes(claims), "bbox")
        vars(scorer.params).update(parameters)
        scorer.evaluate()
        scorer.accumulate()
        return scorer

    return run


def test_coco_equals_pycocotools(noisy, reference):
    scorer = reference()
    scorer.summarize()
    assert 0.1 < scorer.stats[0] < 0.9
    assert list(noisy.coco().values()) == pytest.approx(scorer.stats[:6], abs=1e-6)


def test_voc_equals_pycocotools_sampled_finely(noisy, reference, monkeypatch):
    monkeypatch.setattr(matching, "_CELLS", 10)  # as for a crowd
    thresholds = {"iouThrs": np.array([0.5, 0.75]), "recThrs": np.linspace(0, 1, 10_001)}
    expected = reference(**thresholds).eval["precision"][..., 0, -1].mean(1)
    ours = [[curve.ap for curve in replace(noisy).voc(iou).values()] for iou in (0.5, 0.75)]
    np.testing.assert_allclose(ours, expected, atol=2e-4)
