import subprocess
import sys

import numpy as np
import pytest

from maskwatch.datasets import Kind, load_dataset
from maskwatch.errors import DataError
from tests.labelled import BOXES, LAYOUTS, YOLO_TEXT, lay_out, photo, problems, voc_text, write

SAVED = {
    "clean": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "trailing spaces": lambda text: text.replace("\n", " \n"),
    "no last newline": str.rstrip,
    "capitals": lambda text: text.replace("mask", "MASK").replace("face", "Face"),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_reads_the_same_however_it_was_saved(tmp_path, layout, saved):
    dataset = load_dataset(lay_out(tmp_path, layout, SAVED[saved]))
    (sample,) = dataset
    faces_only = layout in ("wider", "fddb")
    assert dataset.kind is (Kind.FACES if faces_only else Kind.TWO_STATE)
    assert (sample.width, sample.height, dataset.defects) == (200, 100, ())
    assert sample.image == tmp_path / LAYOUTS[layout][0]
    np.testing.assert_allclose(sample.xyxy, BOXES, atol=1e-3)
    assert sample.class_id.tolist() == [0, 0 if faces_only else 1]
    assert not sample.ignore.any()


@pytest.mark.parametrize(
    ("layout", "part"),
    [
        ("voc devkit", "JPEGImages"),
        ("voc devkit", "Annotations"),
        ("yolo yaml", "data.yaml"),
        ("yolo yaml", "images"),
        ("yolo yaml", "labels"),
        ("darknet", "obj.data"),
        ("darknet", "list.txt"),
        ("coco", "annotations/all.json"),
        ("jsonl", "set.jsonl"),
        ("wider", "WIDER_val"),
        ("wider", "WIDER_val/images/0--Day"),
        ("wider", "wider_face_split/wider_face_val_bbx_gt.txt"),
        ("fddb", "FDDB-folds/FDDB-fold-01-ellipseList.txt"),
    ],
)
def test_a_part_of_a_set_leads_to_the_rest(tmp_path, monkeypatch, layout, part):
    monkeypatch.chdir(lay_out(tmp_path, layout))
    (sample,) = load_dataset(part)
    np.testing.assert_allclose(sample.xyxy, BOXES, atol=1e-3)


def test_names_of_files_may_be_in_any_case_or_script(tmp_path):
    photo(tmp_path / "口罩" / "IMAGES" / "É.v2.JPG")
    write(tmp_path / "口罩" / "Labels" / "e\u0301.v2.XML", voc_text())
    assert len(load_dataset(tmp_path)[0].xyxy) == 2


def test_splits_come_from_folders_and_equal_names_stay_apart(tmp_path):
    for index, split in enumerate(("train", "valid", "test")):
        photo(tmp_path / split / "images" / "a.jpg")
        write(tmp_path / split / "labels" / "a.xml", voc_text(["mask"] * index))
    counts = {name: len(part[0].xyxy) for name, part in load_dataset(tmp_path).splits.items()}
    assert counts == {"train": 0, "val": 1, "test": 2}


def test_labels_of_a_deleted_image_do_not_go_to_its_namesake(tmp_path):
    for name in ("door/2.jpg", "hall/1.jpg"):
        photo(tmp_path / name)
    for name in ("door/1.xml", "door/2.xml"):
        write(tmp_path / name, voc_text(filename="1.jpg"))
    dataset = load_dataset(tmp_path)
    assert [sample.image.name for sample in dataset] == ["2.jpg"]
    assert problems(dataset) == ["image not found, labels left out", "no label file, left out"]


def test_hidden_files_and_a_link_in_a_circle_are_passed_over(tmp_path):
    lay_out(tmp_path, "voc beside")
    write(tmp_path / "._a.xml", b"\0\5\x16\7")
    write(tmp_path / "__MACOSX" / "a.jpg", b"\0\5\x16\7")
    (tmp_path / "again").symlink_to(tmp_path)
    dataset = load_dataset(tmp_path)
    assert (len(dataset), dataset.defects) == (1, ())


def test_a_second_format_in_the_folder_is_reported(tmp_path):
    write(lay_out(tmp_path, "voc beside") / "a.txt", YOLO_TEXT)
    assert problems(load_dataset(tmp_path)) == ["also holds YOLO labels, not read"]


def test_an_unlabelled_set_is_refused_unless_wanted_as_background(tmp_path):
    photo(tmp_path / "a.jpg")
    with pytest.raises(DataError, match="no labelled boxes"):
        load_dataset(tmp_path)
    assert load_dataset(tmp_path, allow_unlabelled=True)[0].xyxy.shape == (0, 4)


@pytest.mark.parametrize("name", ["a.json", "boxes.csv", "b.txt", "b.xml"])
def test_photos_with_labels_that_went_unread_are_never_background(tmp_path, name):
    photo(tmp_path / "a.jpg")
    write(tmp_path / name, "{}")
    with pytest.raises(DataError, match=name):
        load_dataset(tmp_path, allow_unlabelled=True)


@pytest.mark.parametrize(
    ("part", "message"), [("absent", "No such file"), (".", "no images"), ("a.zip", "not a data")]
)
def test_a_path_that_is_no_set(tmp_path, part, message):
    write(tmp_path / "a.zip", "PK")
    with pytest.raises(DataError, match=message):
        load_dataset(tmp_path / part)


def test_the_real_sample_loads_whole(sample):
    dataset = load_dataset(sample / "aizoo")
    assert {name: len(part) for name, part in dataset.splits.items()} == {"train": 116, "val": 161}
    objects = sum(file.read_text().count("<object>") for file in sample.glob("aizoo/*/*.xml"))
    assert sum(len(sample.xyxy) for sample in dataset) == objects


def test_loading_and_scoring_need_only_the_base_install():
    heavy = {"torch", "scipy", "matplotlib", "faster_coco_eval", "cv2"}
    code = "import sys, maskwatch.datasets.convert, maskwatch.metrics.report; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not heavy & set(loaded.decode().split())
