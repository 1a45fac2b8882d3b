import json

import numpy as np
import pytest
from pycocotools.coco import COCO

from maskwatch.datasets import Kind, load_dataset
from maskwatch.datasets.convert import write_dataset
from maskwatch.errors import DataError
from tests.labelled import BOXES, YOLO_TEXT, lay_out, photo, voc_text, write

FORMATS = ["voc", "yolo", "coco"]


def contents(dataset):
    rows = (
        (s.image.read_bytes(), s.split, s.xyxy.round(2).tolist(), s.class_id.tolist())
        for s in dataset
    )
    return dataset.names, sorted(rows)


@pytest.mark.parametrize("link", [False, True])
@pytest.mark.parametrize("to", FORMATS)
@pytest.mark.parametrize(
    "places", [["train/a", "train/x/A", "val/a", "val/a-2"], ["a", "x/a", "é&b.c"], ["a", "val/b"]]
)
def test_a_round_trip_keeps_everything(tmp_path, to, link, places):
    for index, place in enumerate(places):
        photo(tmp_path / f"in/{place}.jpg", seed=index)
        write(tmp_path / f"in/{place}.xml", voc_text(["未戴 &amp; #", "no"][: index + 1]))
    dataset = load_dataset(tmp_path / "in")
    assert write_dataset(dataset, tmp_path / "out", to, link) == []
    again = load_dataset(tmp_path / "out")
    assert (contents(again), again.defects) == (contents(dataset), ())


@pytest.mark.parametrize("to", FORMATS)
def test_bare_faces_stay_bare(tmp_path, to):
    write(lay_out(tmp_path / "in", "voc beside") / "a.xml", voc_text(["no_mask"]))
    write_dataset(load_dataset(tmp_path / "in"), tmp_path / "out", to)
    assert load_dataset(tmp_path / "out").kind is Kind.TWO_STATE


def test_other_tools_read_what_is_written(tmp_path):
    dataset = load_dataset(lay_out(tmp_path / "in", "voc beside"))
    for to in ("yolo", "coco"):
        write_dataset(dataset, tmp_path / to, to)
    expected = np.loadtxt(YOLO_TEXT.splitlines())
    np.testing.assert_allclose(np.loadtxt(tmp_path / "yolo/labels/a.txt"), expected)
    coco = COCO(tmp_path / "coco/annotations/instances.json")
    (mask,) = coco.loadAnns(coco.getAnnIds(catIds=coco.getCatIds(["face_mask"])))
    assert (mask["bbox"], mask["area"]) == ([100, 20, 80, 60], 4800)


@pytest.mark.parametrize("to", FORMATS)
def test_ignored_regions_and_unknown_states_are_kept_or_their_loss_is_told(tmp_path, to):
    rows = [
        {"image": photo(tmp_path / f"{state}.jpg").name, "xyxy": BOXES, "state": ["mask", state]}
        for state in ("ignore", "unknown")
    ]
    dataset = load_dataset(write(tmp_path / "set.jsonl", "\n".join(map(json.dumps, rows))))
    losses = write_dataset(dataset, tmp_path / "out", to)
    again = load_dataset(tmp_path / "out")
    if to == "yolo":
        assert (len(losses), [s.class_id.tolist() for s in again]) == (2, [[1]])
    else:
        assert (losses, contents(again)) == ([], contents(dataset))
        assert [s.ignore.tolist() for s in again] == [[False, True], [False, False]]


def test_nothing_is_overwritten_and_nothing_is_left_half_written(tmp_path):
    dataset = load_dataset(lay_out(tmp_path / "in", "voc beside"))
    with pytest.raises(DataError, match="already exists"):
        write_dataset(dataset, tmp_path / "in", "yolo")
    dataset[0].image.unlink()
    with pytest.raises(FileNotFoundError):
        write_dataset(dataset, tmp_path / "out", "yolo")
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
