"""The paper's commands, on a toy set and a schedule of two steps."""

import numpy as np
import pytest
from PIL import Image

from experiments import runs
from experiments.yolov3_m3 import ablations, anchors, comparison, curves, distant, folds, losses
from experiments.yolov3_m3 import study as studies
from maskwatch.datasets import Sample, voc

NAMES = ("face", "face_mask")
FACE = np.array([[178, 64, 270, 176]], np.float32)


@pytest.fixture(scope="module")
def study(tmp_path_factory, portrait):
    """The one bare face at many sizes, where only the run `m3` may be trained."""
    root = tmp_path_factory.mktemp("study")
    for split, sides in {"train": range(300, 500, 16), "val": (400, 512)}.items():
        (root / split).mkdir()
        for index, side in enumerate(sides):
            path = root / split / f"test_{side}.jpg"
            Image.open(portrait).crop((0, 0, side, side)).save(path)
            masked = np.array([split == "train" and index % 2], np.int64)
            sample = Sample(path, side, side, FACE, masked, np.zeros(1, bool))
            path.with_suffix(".xml").write_text(voc.label_text(sample, NAMES))
    changes = {"epochs": 2, "batch": 12, "crop": 64, "imgsz": 96, "pretrained": "none"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(studies.SCHEDULES, "toy", studies.PAPER.changed(changes))
        patch.setitem(studies.VARIANTS, "m3", ("yolov3-mobilenetv3-small", {}))
        yield studies.Study(root, root / "out", "toy", only=["m3"])


def table(path):
    rows = [line[2:-2].split(" | ") for line in path.read_text().splitlines() if line[:1] == "|"]
    return {row[0]: row[1:] for row in rows}


def test_anchors_stand_beside_the_papers(study):
    anchors.run(study)
    rows = table(study.out / "table-3.md")
    assert rows["kmeans++, paper"][0] == "8x13 17x29 33x40"
    assert float(rows["kmeans++"][3]) > 95  # nine anchors for thirteen sizes


def test_a_table_has_the_run_that_was_made_and_says_which_were_not(study):
    losses.run(study)
    rows = table(study.folder("table-4.md"))
    assert rows["YOLOv3-M3"][1] == f"{study.history('m3')[-1]['train_loss']:.2f} (5.76)"
    assert rows["YOLOv3"][0] == "not run (133.14)"
    assert "2 epochs of 64-pixel crops" in study.folder("table-4.md").read_text()

    folds.run(study)
    assert table(study.folder("table-6.md"))["mAP50"] == ["not run"] * 6


def test_a_finished_run_is_not_trained_again(study, monkeypatch):
    model = study.model("m3")
    monkeypatch.setattr(runs, "run", None)
    assert study.model("m3") == model


def test_an_interrupted_run_resumes(study):
    history = study.history("m3")
    (study.folder("m3") / runs.FINISHED).unlink()
    assert study.history("m3") == history  # with its seconds, which a new run would not repeat


def test_figures(study):
    ablations.run(study)
    curves.run(study)
    distant.run(study)
    assert Image.open(study.folder("figures-10-11.png")).size == (1000, 400)
    assert Image.open(study.folder("figures-12-13.png")).size == (1000, 400)
    rows = table(study.folder("figures-15-16.md"))
    size = rows["Model"].index("64-128")
    assert (rows["Faces"][size], rows["`yolov3-m3`, bundled"][size]) == ("2", "100.0")


def test_table_v_has_every_detector(study, monkeypatch):
    monkeypatch.setattr(comparison, "speed_of", lambda study, name: {"megabytes": len(name)})
    comparison.run(study)
    rows = table(study.folder("table-5.md"))
    assert len(rows) == 2 + 10 + 3
    assert rows["YOLOv3-tiny"][0] == "11.0 (35.3)"
    assert rows["SSD, VGG16"][3] == "not run (87.3)"
    assert rows["`small`, bundled"][3] == "100.0"
