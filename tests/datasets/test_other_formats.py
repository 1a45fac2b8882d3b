import json
import math

import numpy as np
import pytest

from maskwatch.datasets import UNKNOWN, Kind, load_dataset
from maskwatch.datasets.fddb import box_round_ellipse
from maskwatch.errors import DataError
from tests.labelled import BOXES, WIDER_TEXT, coco_document, photo, problems, write

ZEROS = "0 0 0 0 0 0 0 0 0 0\n"


def load_wider(folder, text):
    for name in ("a.jpg", "b.jpg"):
        photo(folder / "0--Day" / name)
    return load_dataset(write(folder / "labels.txt", text))


@pytest.mark.parametrize("nobody", ["0\n" + ZEROS, "0\n", "1\n" + ZEROS])
def test_wider_keeps_its_place_after_an_image_with_no_faces(tmp_path, nobody):
    dataset = load_wider(tmp_path, "0--Day/b.jpg\n" + nobody + WIDER_TEXT)
    assert [sample.xyxy.tolist() for sample in dataset] == [[], BOXES]


def test_wider_invalid_and_empty_boxes_are_ignored(tmp_path):
    rows = [
        "9 9 9 9 0 0 0 1 0 0",
        "9 9 0 5 0 0 0 0 0 0",
        "9 9 -2 5 0 0 0 0 0 0",
        "9 9 9 9 2 1 1 0 2 1",
    ]
    dataset = load_wider(tmp_path, "\n".join(["0--Day/a.jpg", "4", *rows, "gone.jpg", "0"]))
    assert dataset[0].ignore.tolist() == [True, True, True, False]
    assert (dataset[0].xyxy[:, 2:] >= dataset[0].xyxy[:, :2]).all()
    assert problems(dataset) == ["box is empty, ignored"] * 2 + ["image not found, labels left out"]


@pytest.mark.parametrize(
    ("count", "cause"), [("1", "line 5: expected the number"), ("3", "line 5")]
)
def test_wider_with_a_wrong_count_is_refused(tmp_path, count, cause):
    with pytest.raises(DataError, match=cause):
        load_wider(tmp_path, WIDER_TEXT.replace("\n2\n", f"\n{count}\n") + WIDER_TEXT)


def test_an_fddb_box_touches_its_ellipse_on_all_sides():
    turn = np.linspace(0, 2 * math.pi, 10_000)
    outline = (50 * np.cos(turn) + 20j * np.sin(turn)) * np.exp(1.1j) + (100 + 200j)
    extremes = outline.real.min(), outline.imag.min(), outline.real.max(), outline.imag.max()
    assert box_round_ellipse(50, 20, 1.1, 100, 200) == pytest.approx(extremes, abs=1e-3)


def test_coco_splits_whose_images_have_the_same_names(tmp_path):
    for split in ("train2017", "val2017"):
        photo(tmp_path / split / "a.jpg")
        write(tmp_path / f"annotations/instances_{split}.json", json.dumps(coco_document()))
    places = [(sample.split, sample.image.parent.name) for sample in load_dataset(tmp_path)]
    assert places == [("train", "train2017"), ("val", "val2017")]


def test_coco_crowds_text_ids_and_strays(tmp_path):
    document = coco_document("photos\\a.jpg")
    document["annotations"][0] |= {"iscrowd": 1, "image_id": "7"}
    document["annotations"].append({"image_id": 8, "category_id": 3, "bbox": [1, 1, 9, 9]})
    document["categories"].append({"id": 0, "name": "my-project"})
    photo(tmp_path / "a.jpg")
    dataset = load_dataset(write(tmp_path / "set.json", json.dumps(document)))
    assert (dataset.kind, dataset[0].ignore.tolist()) == (Kind.TWO_STATE, [True, False])
    assert problems(dataset) == ["boxes of an unlisted image, left out"]


def test_a_coco_file_cut_short_is_not_passed_over(tmp_path):
    photo(tmp_path / "a.jpg")
    write(tmp_path / "train.json", json.dumps(coco_document()))
    write(tmp_path / "val.json", json.dumps(coco_document())[:60])
    with pytest.raises(DataError, match=r"val\.json"):
        load_dataset(tmp_path)


def test_json_lines_groups_and_states(tmp_path):
    rows = [
        {"set": "door", "state": ["mask_incorrect", "unknown"], "split": "valid"},
        {"set": "web", "state": ["face_mask", "ignore"]},
        {"state": ["face"]},
        {"state": ["face", "face"], "sett": "web"},
    ]
    for index, row in enumerate(rows):
        row |= {"image": photo(tmp_path / f"{index}.jpg").name, "xyxy": BOXES}
    dataset = load_dataset(write(tmp_path / "set.jsonl", "\n".join(map(json.dumps, rows))))
    door, web = dataset
    assert (door.class_id.tolist(), door.ignore.any(), door.split) == ([2, UNKNOWN], False, "val")
    assert (web.group, web.ignore.tolist()) == ("web", [False, True])
    assert [dataset.kind_of(sample) for sample in dataset] == [Kind.THREE_STATE, Kind.TWO_STATE]
    assert [defect.detail[:15] for defect in dataset.defects] == [
        "line 3: state m",
        "line 4: unknown",
    ]
