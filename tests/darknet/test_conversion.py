"""Darknet files in and out, against OpenCV 4's reader."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from maskwatch import Detector, MaskwatchError
from maskwatch.darknet.reader import parse_cfg, read_cfg
from maskwatch.darknet.weights import write_weights
from maskwatch.darknet.writer import write_cfg
from maskwatch.export.darknet import export_darknet, import_darknet
from maskwatch.export.onnx import export_onnx
from maskwatch.inference.placement import Placement
from maskwatch.media.images import open_image
from maskwatch.nets.weights import load_weights


@pytest.fixture
def pair(cfg, random_weights, tmp_path):
    write_cfg(cfg, tmp_path / "net.cfg")
    write_weights(random_weights(cfg), tmp_path / "net.weights")
    return tmp_path / "net.cfg", tmp_path / "net.weights"


def assert_every_cell_agrees(model, cfg, portrait, opencv4):
    size, photo = model.info.input_size(model.info.imgsz), cfg.with_suffix(".png")
    (image := Image.open(portrait).resize(size)).save(photo)
    with torch.no_grad():
        ours = model.network.predict(torch.tensor(np.array(image)).permute(2, 0, 1)[None] / 255)
    theirs = opencv4(cfg, photo, *size)
    likely = theirs["objectness"] > 0.05  # background may have any size, and we cap ours
    np.testing.assert_allclose(ours.xyxy[0, likely], theirs["xyxy"][likely], atol=0.5)
    np.testing.assert_allclose(ours.objectness[0], theirs["objectness"], atol=1e-3)
    scored = theirs["score"] > 0  # it zeroes the low ones
    scores = (ours.objectness[0] * ours.class_probabilities[0].amax(1)).numpy()
    assert scores[scored].std() > 0.02
    np.testing.assert_allclose(scores[scored], theirs["score"][scored], atol=1e-3)


def test_opencv_agrees_on_every_kind_of_layer(pair, portrait, opencv4):
    assert_every_cell_agrees(import_darknet(*pair), pair[0], portrait, opencv4)


@pytest.mark.parametrize("name", ["2m-yolo", "33m-yolo"])
def test_opencv_reads_the_bundled_models_as_we_write_them(name, portrait, opencv4, tmp_path):
    model = load_weights(name)
    export_darknet(model, tmp_path / "out.cfg")
    assert_every_cell_agrees(model, tmp_path / "out.cfg", portrait, opencv4)


def test_a_real_pair_detects_what_opencv_does(real, opencv4, run_cli, tmp_path):
    cfg, photo = real / "yolo-fastest-1.1.cfg", real / "dog.jpg"
    done = run_cli(
        "export", cfg, "--weights", cfg.with_suffix(".weights"), "-o", tmp_path / "m.onnx"
    )
    assert done.returncode == 0, done.stderr
    theirs, ours = opencv4(cfg, photo, 320, 320), Detector(tmp_path / "m.onnx")(photo)
    assert set(ours.class_id) == set(theirs["class_id"][theirs["score"] > 0.25])
    for found in ours:
        distance = np.abs(theirs["xyxy"] - found.xyxy).max(1)
        assert distance.min() < 1
        assert theirs["score"][distance.argmin()] == pytest.approx(found.confidence, abs=0.01)


def test_a_model_writes_back_the_values_that_it_read(pair, tmp_path):
    (tmp_path / "net.names").write_text("face\nface_mask\n")
    export_darknet(import_darknet(*pair, tmp_path / "net.names"), tmp_path / "again.cfg")
    for suffix in (".cfg", ".weights", ".names"):
        again, first = (tmp_path / f"{stem}{suffix}" for stem in ("again", "net"))
        assert again.read_bytes() == first.read_bytes()


def test_classes_are_numbered_and_suppressed_apart(pair):
    info = import_darknet(*pair).info
    assert (info.names, info.suppression) == (("0", "1"), "by_class")


def test_the_resize_mode_is_the_cfgs_unless_given(pair, text, tmp_path):
    assert import_darknet(*pair).info.resize == "stretch"
    export_darknet(import_darknet(*pair, resize="letterbox"), tmp_path / "out.cfg")
    assert read_cfg(tmp_path / "out.cfg") == replace(parse_cfg(text), letterbox=True)
    assert import_darknet(tmp_path / "out.cfg", pair[1]).info.resize == "letterbox"


def test_letterbox_is_stretch_on_a_photo_padded_with_grey(pair, portrait, tmp_path):
    for resize in ("stretch", "letterbox"):
        export_onnx(import_darknet(*pair, resize=resize), tmp_path / f"{resize}.onnx")
    square = np.array(Image.open(portrait).resize((64, 64)))
    padded = np.pad(square, ((0, 0), (16, 16), (0, 0)), constant_values=127)
    stretch, letterbox = (Detector(tmp_path / f"{r}.onnx", iou=1) for r in ("stretch", "letterbox"))
    found = letterbox(square)
    assert len(found)
    assert np.isin(found.confidence, stretch(padded).confidence).all()
    assert not np.isin(found.confidence, stretch(square).confidence).all()


def test_other_families_have_no_darknet_form(tmp_path):
    with pytest.raises(MaskwatchError, match="only a network made from a cfg"):
        export_darknet(load_weights("small"), tmp_path / "small.cfg")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("size", [(320, 320), (96, 64), (416, 256)])
def test_an_imported_model_sees_the_pixels_that_opencv_would_give_it(pair, portrait, size):
    cv2 = pytest.importorskip("cv2")
    frame, info = open_image(portrait), import_darknet(*pair).info
    pixels = Placement.of(frame, info, max(size), size).fill(frame)
    np.testing.assert_array_equal(pixels, cv2.resize(frame.image, size))
