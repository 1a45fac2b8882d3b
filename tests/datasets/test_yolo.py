import pytest

from maskwatch.datasets import load_dataset
from maskwatch.errors import DataError
from tests.labelled import YOLO_TEXT, lay_out, photo, problems, write

NAMES = ["face", "mask"]


def test_labels_with_no_names_are_ambiguous(tmp_path):
    (lay_out(tmp_path, "yolo beside") / "classes.txt").unlink()
    with pytest.raises(DataError, match=r"ambiguous.*--names"):
        load_dataset(tmp_path)
    assert load_dataset(tmp_path, names=["mask", "face"])[0].class_id.tolist() == [1, 0]


def test_a_sets_own_names_win_unless_they_are_numbers(tmp_path):
    lay_out(tmp_path, "yolo beside")
    assert load_dataset(tmp_path, names=["mask", "face"])[0].class_id.tolist() == [0, 1]
    write(tmp_path / "classes.txt", "0\n1\n")
    assert load_dataset(tmp_path, names=["mask", "face"])[0].class_id.tolist() == [1, 0]


def test_names_files_that_disagree_are_refused(tmp_path):
    write(lay_out(tmp_path, "yolo beside") / "obj.names", "mask\nno-mask\n")
    with pytest.raises(DataError, match="names the classes differently"):
        load_dataset(tmp_path)


@pytest.mark.parametrize(
    ("images", "labels"), [("image", "labels"), ("imgs", "label"), ("frames", "boxes")]
)
def test_folders_need_not_be_called_images_and_labels(tmp_path, images, labels):
    photo(tmp_path / images / "a.jpg")
    write(tmp_path / labels / "a.txt", YOLO_TEXT)
    assert len(load_dataset(tmp_path, names=NAMES)[0].xyxy) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 40 30 40 40", "line 1: coordinates are in pixels"),
        ("\n2 0.5 0.5 0.1 0.1", "line 2: class 2 is not one of the 2"),
        ("-1 0.5 0.5 0.1 0.1", "class -1"),
        ("0 0,5 0,5 0,1 0,1", "'0,5' is not a number"),
        ("0 0.5 0.5 0.1", "not 4 numbers"),
        ("0" + " 0.5" * 14, "not 15 numbers"),
        (YOLO_TEXT.encode("utf-16"), "not UTF-8"),
    ],
)
def test_labels_that_cannot_be_meant_are_refused_with_the_cause(tmp_path, text, cause):
    write(lay_out(tmp_path, "yolo beside") / "a.txt", text)
    with pytest.raises(DataError, match=rf"a\.txt.*{cause}"):
        load_dataset(tmp_path)


def test_an_image_with_an_empty_file_or_none_is_background(tmp_path):
    for name in ("b.jpg", "c.jpg"):
        photo(lay_out(tmp_path, "yolo beside") / name)
    write(tmp_path / "b.txt", "")
    dataset = load_dataset(tmp_path)
    assert [len(sample.xyxy) for sample in dataset] == [2, 0, 0]
    assert problems(dataset) == ["no label file, taken as background"]


def test_a_whole_folder_without_labels_is_not_background(tmp_path):
    photo(lay_out(tmp_path / "dataset", "yolo beside").parent / "a.jpg")
    dataset = load_dataset(tmp_path)
    assert (len(dataset), problems(dataset)) == (1, ["no labels for its whole folder, left out"])


def test_two_images_with_one_stem_need_their_own_files(tmp_path):
    photo(lay_out(tmp_path, "yolo beside") / "a.png")
    write(tmp_path / "a.png.txt", YOLO_TEXT)
    dataset = load_dataset(tmp_path)
    assert [sample.image.name for sample in dataset] == ["a.png"]
    assert problems(dataset) == ["unclear which labels it has, left out"]


@pytest.fixture
def two_splits(tmp_path):
    for split in ("train", "valid"):
        photo(tmp_path / split / "images/a.jpg")
        write(tmp_path / split / "labels/a.txt", YOLO_TEXT)
    write(tmp_path / "val.txt", "./valid/images/a.jpg\n")
    return tmp_path


@pytest.mark.parametrize(
    "paths",
    [
        "train: ../train/images\nval: ../valid/images",
        "path: /content/masks\ntrain: train/images\nval: [valid/images/]\ntest:",
        "Train: D:\\masks\\train\nValid: val.txt",
        "",
    ],
)
def test_yaml_paths_as_other_tools_and_machines_write_them(two_splits, paths):
    write(two_splits / "data.yaml", paths + "\nnames:\n  1: yes\n  0: no\n")
    dataset = load_dataset(two_splits)
    assert (dataset.names, dataset.defects) == (("no", "yes"), ())
    assert [(sample.split, len(sample.xyxy)) for sample in dataset] == [("train", 2), ("val", 2)]


def test_val_that_is_train_again_is_not_a_split(two_splits):
    write(two_splits / "data.yaml", "train: train\nval: train\nnames: [a, b]")
    dataset = load_dataset(two_splits)
    assert (list(dataset.splits), dataset.defects[0].detail) == (["train"], "in train and val")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("nc: 3\nnames: [a, b]", "3 classes"),
        ("names: {0: a, 2: b}", "no gap"),
        ("names: [", "line"),
        pytest.param(f"a: &a {'x' * 9000}\nnames: [{'*a,' * 30}]", "aliases", id="aliases"),
    ],
)
def test_bad_yaml(two_splits, text, cause):
    write(two_splits / "data.yaml", text)
    with pytest.raises(DataError, match=rf"data\.yaml.*{cause}"):
        load_dataset(two_splits)


def test_a_yaml_over_the_limit_is_refused_if_named_and_otherwise_not_the_sets(two_splits):
    write(two_splits / "other.yaml", "names:\n" + "- c\n" * 70_000)
    assert load_dataset(two_splits, names=["a", "b"]).names == ("a", "b")
    with pytest.raises(DataError, match=r"other\.yaml: larger than 256 KB"):
        load_dataset(two_splits / "other.yaml")


def test_a_list_beside_the_labels_gives_the_split(tmp_path):
    write(lay_out(tmp_path, "yolo beside") / "test.txt", "data/obj/a.jpg\n")
    assert load_dataset(tmp_path)[0].split == "test"
