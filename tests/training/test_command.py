"""`maskwatch train`, as a user runs it."""

import csv
import json
import subprocess
import sys
import time

import pytest
from PIL import Image

from maskwatch import Detector
from maskwatch.datasets import load_dataset
from maskwatch.nets.weights import save_weights
from maskwatch.states import STATES
from maskwatch.training.checkpoint import CHECKPOINT, load_checkpoint


def test_the_default_fine_tunes_small_and_ends_with_an_int8_model(sample, run_cli, tmp_path):
    photos = load_dataset(sample / "aizoo" / "train").samples[:10]
    (data := tmp_path / "photos").mkdir()
    for path in (
        path for photo in photos for path in (photo.image, photo.image.with_suffix(".xml"))
    ):
        (data / path.name).write_bytes(path.read_bytes())
    done = run_cli("train", data, "--steps", 2, "--batch", 4, "--json", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert result["before"]["map50"] > 0.4 and result["after"]["map50"] > 0.4

    folder = tmp_path / result["folder"]
    detector = Detector(folder)
    assert (detector.info.precision, detector.names) == ("int8", STATES)
    assert str(tmp_path) not in json.dumps(detector.info.provenance)
    (row,) = csv.DictReader((folder / "metrics.csv").read_text().splitlines())
    assert float(row["train_teacher"]) > 0 and float(row["val_loss"]) > 0
    for picture in ("curves.png", "batch.jpg"):
        assert min(Image.open(folder / picture).size) > 300


def test_resumes_after_sigkill(shapes, tiny, run_cli, tmp_path):
    save_weights(tiny(), tmp_path / "tiny.safetensors")
    folder = tmp_path / "run"
    arguments = ["train", shapes.path, "-m", tmp_path / "tiny.safetensors", "-o", folder]
    arguments += ["--crop", "64", "--batch", "54", "--resume", "--float"]
    command = [sys.executable, "-m", "maskwatch", *arguments, "--epochs", "1000000"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            while not (folder / CHECKPOINT).exists():
                assert process.poll() is None
                time.sleep(0.05)
        finally:
            process.kill()
    _, killed = load_checkpoint(folder)

    done = run_cli(*arguments, "--steps", killed.step + 2)
    assert done.returncode == 0, done.stderr
    assert "before" in done.stdout and "after" in done.stdout
    parts, finished = load_checkpoint(folder)
    assert finished.history[: len(killed.history)] == killed.history
    assert parts["optimiser"]["outputs.0.bias/step"] == finished.step == killed.step + 2
    assert Detector(folder).names == shapes.names


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "give DATA"), (["--resume"], "run's folder"), (["x", "--set", "rate"], "key=value")],
)
def test_mistakes_get_one_line(arguments, message, run_cli):
    done = run_cli("train", *arguments)
    assert done.returncode == 1
    assert message in done.stderr and len(done.stderr.splitlines()) == 1
