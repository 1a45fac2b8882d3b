import json
import sys

import pytest
from PIL import Image
from typer.testing import CliRunner

from maskwatch.cli.app import build_app
from maskwatch.datasets import load_dataset
from maskwatch.errors import MaskwatchError
from tests.labelled import YOLO_TEXT, photo, voc_text, write

FACE = [178, 66, 270, 176]


def run(*args):
    return CliRunner().invoke(build_app(), list(map(str, args)), catch_exceptions=False)


@pytest.fixture
def unnamed(tmp_path):
    for seed in range(10):
        photo(tmp_path / f"set/{seed}.jpg", seed=seed)
        write(tmp_path / f"set/{seed}.txt", YOLO_TEXT)
    return tmp_path / "set"


@pytest.fixture
def portraits(tmp_path, portrait):
    """The same bare face three times; in val, once labelled as masked."""
    for place, name in {"train/a": "no_mask", "val/b": "no_mask", "val/wrong": "mask"}.items():
        write(tmp_path / f"set/{place}.jpg", portrait.read_bytes())
        write(tmp_path / f"set/{place}.xml", voc_text([name], [FACE], (512, 512)))
    return tmp_path / "set"


def test_check_asks_for_names_then_reports(run_cli, unnamed, tmp_path):
    refused = run_cli("data", "check", unnamed)
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    assert "--names" in refused.stderr

    write(unnamed / "3.txt", "0 40 30 40 40")
    result = run("data", "check", unnamed, "--names", "Mask, no-mask", "-o", tmp_path / "s.jpg")
    assert result.exit_code == 0
    assert "Mask -> face_mask, no-mask -> face" in result.stdout
    assert f"{unnamed / '3.txt'}: unreadable labels" in result.stdout
    assert Image.open(tmp_path / "s.jpg").width > 1000

    names = write(tmp_path / "names.txt", "mask\r\nface\r\n")
    strict = run("data", "check", unnamed, "--names", names, "--json", "--strict", "--quick")
    assert (strict.exit_code, json.loads(strict.stdout)["counts"]["all"]["images"]) == (1, 9)


@pytest.mark.parametrize(("split", "held"), [(["--val", "0.1"], 1), (["--fold", "2/5"], 2)])
def test_convert_and_split(unnamed, tmp_path, split, held):
    options = ["--names", "a,b", "--rename", "a=mask", "--rename", "b=drop", *split]
    run("data", "convert", unnamed, "--format", "COCO", "-o", tmp_path / "out", *options)
    dataset = load_dataset(tmp_path / "out")
    assert (len(dataset), len(dataset.split("val"))) == (10, held)
    assert dataset[0].class_id.tolist() == [1]


@pytest.mark.parametrize("labels", ["yolo", "voc"])
def test_what_detect_writes_is_a_data_set(portrait, tmp_path, labels):
    run("detect", portrait, "--labels", labels, "--threads", 1, "-o", tmp_path / "out")
    dataset = load_dataset(tmp_path / "out")
    assert (dataset.kind, [sample.class_id.tolist() for sample in dataset]) == (
        "three-state",
        [[0]],
    )
    assert dataset[0].xyxy[0] == pytest.approx(FACE, abs=15)


def test_anchors(unnamed, tmp_path):
    options = ["--names", "a,b", "-k", 2, "--imgsz", 400, "--json", "-o", tmp_path / "a.png"]
    rows = [json.loads(line) for line in run("anchors", unnamed, *options).stdout.splitlines()]
    assert [row["anchors"] for row in rows] == [[[80, 80], [160, 120]]] * 2
    assert [row["mean_iou"] for row in rows] == pytest.approx([1, 1])
    assert Image.open(tmp_path / "a.png").format == "PNG"


def test_eval_scores_val_and_draws(portraits, tmp_path):
    result = run("eval", portraits, "--json", "--threads", 1, "-o", tmp_path / "out")
    scores = json.loads(result.stdout)
    assert scores == json.loads((tmp_path / "out/scores.json").read_text())
    assert (scores["images"], scores["classes"]["face"]["ap50"]) == (2, 1)
    assert scores["rates"]["masked_not_called_masked"] == {"rate": 1, "count": 1, "of": 1}
    assert "no_mask -> face" in result.stderr
    pictures = {file.stem for file in (tmp_path / "out").glob("*g") if Image.open(file).width}
    assert pictures == {"worst_errors", "precision_recall", "recall_by_size", "confusion"}


def test_conf_changes_the_counts_but_not_ap(portraits):
    options = ["--split", "all", "--match", "[ab].jpg", "--conf", 0.999, "--threads", 1]
    scores = json.loads(run("eval", portraits, "--json", *options).stdout)
    assert (scores["map50"], scores["confusion"]["counts"][0]) == (1, [0, 0, 0, 2])


def test_eval_on_the_base_install_says_what_it_left_out(portraits, tmp_path, monkeypatch):
    for module in ("faster_coco_eval", "matplotlib", "scipy"):
        monkeypatch.setitem(sys.modules, module, None)
    result = run("eval", portraits, "--threads", 1, "-o", tmp_path / "out")
    assert "Pascal VOC" in result.stdout
    assert result.stderr.count('pip install ".[train]"') == 2
    assert (tmp_path / "out/worst_errors.jpg").is_file()


def test_small_scores_well_on_real_photos(sample):
    scores = json.loads(run("eval", sample / "aizoo", "--json", "--threads", 1).stdout)
    assert scores["images"] == 161
    assert scores["map50"] > 0.9
    assert scores["coco"]["map50"] == pytest.approx(scores["map50"], abs=0.01)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("eval SET --split test", "no split called test; it has train, val"),
        ("eval SET --match nothing*", "no image matches"),
        ("eval SET --rename mask", "OLD=NEW"),
        ("eval SET --rename mask=dog --rename no_mask=cat", "not the model's"),
        ("anchors SET", "9 anchors need"),
        ("data check SET -o SET/val/b.jpg", "one of the set's images"),
        ("data check SET -o sheet.doc", r"\.jpg or \.png"),
        ("data convert SET --format voc -o SET/out --fold 6/5", "I/K"),
    ],
)
def test_mistakes_get_a_clear_message(portraits, args, message):
    with pytest.raises(MaskwatchError, match=message):
        run(*(arg.replace("SET", str(portraits)) for arg in args.split()))
