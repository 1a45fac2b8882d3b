import csv
import json
import os
import shutil
import signal
import subprocess
import sys

import av
import numpy as np
import pytest
from PIL import Image

from maskwatch.boxes import iou
from maskwatch.datasets import load_dataset
from tests.clips import frame_times, portrait_pixels, write_clip


@pytest.fixture
def photos(portrait, tmp_path, monkeypatch):
    """Two photos of one name in two folders, below the working folder."""
    for name in ("in/a/1.jpg", "in/口罩/1.jpg"):
        (tmp_path / name).parent.mkdir(parents=True)
        shutil.copy(portrait, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.*"))


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_summary_and_json(run_cli, photos):
    assert run_cli("detect", "in/a/1.jpg").stdout == "in/a/1.jpg: 1 face (no mask: 1)\n"
    first, second = records(run_cli("detect", "in/*/*.jpg", "in/a", "--json"))
    (face,) = first.pop("faces")
    assert first == {"source": "in/a/1.jpg", "frame": 0, "time": 0, "width": 512, "height": 512}
    assert face == {
        "xyxy": pytest.approx([181, 60, 270, 180], abs=6),
        "confidence": pytest.approx(0.9, abs=0.08),
        "label": "face",
    }
    assert second["source"] == "in/口罩/1.jpg"


def test_a_photo_loads_no_heavy_library(portrait):
    command = [sys.executable, "-X", "importtime", "-m", "maskwatch", "detect", portrait]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "onnxruntime" in loaded
    assert not loaded & {"torch", "av", "fastapi", "pydantic", "rich", "cv2", "scipy", "onnx"}


def test_the_runtimes_telemetry_is_off(run_cli, portrait, tmp_path):
    """Switched on, it stores a device identifier under the home folder before it reports."""
    environment = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    assert run_cli("detect", portrait, env=environment).returncode == 0
    assert not list(tmp_path.iterdir())


def test_a_name_stays_text_in_a_spreadsheet(run_cli, photos):
    shutil.copy("in/a/1.jpg", '=cmd("a,b").jpg')
    printed = run_cli("detect", '=cmd("a,b").jpg', "--csv").stdout
    (row,) = csv.DictReader(printed.splitlines())
    assert (row["source"], row["label"]) == ('\'=cmd("a,b").jpg', "face")
    run_cli("detect", '=cmd("a,b").jpg', "-o", "faces.csv")
    assert (photos / "faces.csv").read_text("utf-8-sig") == printed


def test_no_output_overwrites_an_input_or_another_output(run_cli, photos, portrait):
    run_cli("detect", "in/a/1.jpg", "in/口罩/1.jpg", "-o", "out", "--crops")
    expected = ["a/1.jpg", "crops/face/a/1_1.jpg", "crops/face/口罩/1_1.jpg", "口罩/1.jpg"]
    assert files_in(photos / "out") == expected
    assert Image.open("out/crops/face/a/1_1.jpg").size == pytest.approx((90, 120), abs=8)
    assert run_cli("detect", "in/a", "-o", "in/a").stdout.endswith("-> in/a/1-2.jpg\n")
    refused = run_cli("detect", "in/a/1.jpg", "-o", "in/a/1.jpg")
    assert (refused.returncode, "exists" in refused.stderr) == (1, True)
    assert (photos / "in/a/1.jpg").read_bytes() == portrait.read_bytes()


def test_one_named_file(run_cli, photos):
    run_cli("detect", "in/a/1.jpg", "-o", "new/seen.png")
    seen = Image.open("new/seen.png")
    assert seen.format == "PNG"
    assert (np.asarray(seen) == (213, 94, 0)).all(2).sum() > 400


@pytest.mark.parametrize("label_format", ["yolo", "voc"])
def test_label_files_load_as_a_data_set(run_cli, photos, portrait, label_format):
    exif = Image.Exif()
    exif[0x0112] = 8
    Image.open(portrait).rotate(-90).save("in/a/1.png", exif=exif)
    result = run_cli(
        "detect", "in", "-o", "out", "--labels", label_format, "--no-annotate", "--json"
    )
    dataset = load_dataset(photos / "out")
    assert len(dataset.samples) == 3
    for sample in dataset.samples:
        assert dataset.names[sample.class_id[0]] == "face"
        assert iou(sample.xyxy, np.float32([records(result)[0]["faces"][0]["xyxy"]])) > 0.97
        assert 0x0112 not in Image.open(sample.image).getexif()


def test_each_bad_file_gets_one_line_and_the_rest_go_on(run_cli, photos, portrait):
    bad = {
        "cut.jpg": portrait.read_bytes()[:9000],
        "empty.png": b"",
        "text.gif": b"no",
        "x.mp4": b"no",
    }
    for name, content in bad.items():
        (photos / "in" / name).write_bytes(content)
    result = run_cli("detect", "gone.jpg", "in", "--json", "-o", "out")
    assert result.returncode == 1
    assert len(records(result)) == 2
    named = [line.split(": ")[1] for line in result.stderr.splitlines()]
    assert named == ["gone.jpg", *(f"in/{name}" for name in bad)]
    assert files_in(photos / "out") == ["a/1.jpg", "口罩/1.jpg"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--crops"], "add -o"),
        (["--json", "--csv"], "choose one"),
        (["-o", "one.jpg"], "several sources"),
        (["--conf", "7"], "conf must be"),
    ],
)
def test_senseless_options_get_one_line(run_cli, photos, options, message):
    result = run_cli("detect", "in", *options)
    assert (result.returncode, result.stderr.count("\n"), message in result.stderr) == (1, 1, True)


def test_videos_and_animated_gifs_become_mp4(run_cli, photos, portrait):
    picture = portrait_pixels(portrait)
    write_clip(photos / "a.mov", [picture] * 4, audio="aac")
    frames = [Image.fromarray(np.roll(picture, shift, 1)) for shift in (0, 9, 18)]
    frames[0].save("a.gif", save_all=True, append_images=frames[1:], duration=250)
    result = run_cli("detect", "a.mov", "a.gif", "-o", "out", "--imgsz", 320)
    assert result.stdout.splitlines() == [
        "a.mov: faces in 4 of 4 frames, at most 1 at once (no mask: 100%) -> out/a.mp4",
        "a.gif: faces in 3 of 3 frames, at most 1 at once (no mask: 100%) -> out/a-2.mp4",
    ]
    assert frame_times("out/a-2.mp4") == pytest.approx([0, 0.25, 0.5])


def test_a_video_is_playable_after_ctrl_c(photos, portrait):
    """Pitfall 17."""
    write_clip(photos / "long.mp4", [portrait_pixels(portrait)] * 1200, audio="aac")
    command = [sys.executable, "-m", "maskwatch", "detect", "long.mp4", "-o", "seen.mp4", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        lines = [process.stdout.readline() for _ in range(10)]
        process.send_signal(signal.SIGINT)
        lines += process.stdout.readlines()
    assert process.returncode == 130
    assert len(frame_times("seen.mp4")) == len(lines) < 1200
    with av.open("seen.mp4") as result:
        sound = result.streams.audio[0]
        assert float(sound.duration * sound.time_base) == pytest.approx(len(lines) / 10, abs=0.2)
