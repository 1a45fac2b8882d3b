import copy
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from PIL import Image

from maskwatch import Detector
from maskwatch.boxes import iou
from maskwatch.errors import ModelError, SettingsError
from maskwatch.export import onnx as exporter
from maskwatch.export.calibration import Patches
from maskwatch.export.parity import check_parity
from maskwatch.export.rounding import round_weights
from maskwatch.inference.modelfile import find_model
from maskwatch.inference.runtimes import load_runtime
from maskwatch.nets.weights import Model, load_weights


@pytest.fixture(scope="module")
def small():
    model = load_weights("small")
    return Model(model.network, replace(model.info, imgsz=256))


@pytest.fixture(scope="module", params=["float32", "float16", "int8"])
def exported(request, small, portrait, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "small.onnx"
    exporter.export_onnx(small, path, [portrait], precision=request.param)
    return path


@torch.no_grad()
def test_agrees_with_pytorch_on_a_shape_that_export_never_saw(small, exported, portrait):
    """Pitfalls 31 and 32."""
    pixels = np.array(Image.open(portrait))[32:224, 64:416]
    expected = small.network.predict(torch.tensor(pixels).permute(2, 0, 1)[None] / 255)
    best = expected.objectness[0].argmax()
    detector = Detector(exported, imgsz=352)
    faces, exact = detector(pixels), detector.info.precision == "float32"
    assert faces.confidence == pytest.approx(
        [float(expected.objectness[0, best])], abs=1e-4 if exact else 0.04
    )
    weights = expected.objectness[0] ** 2 * (expected.objectness[0] >= detector.conf)
    mean_box = weights[None] @ expected.xyxy[0] / weights.sum()
    assert iou(faces.xyxy, mean_box.numpy()) > (0.999 if exact else 0.9)


def test_the_contract_holds_for_any_reader(exported, portrait):
    session = onnxruntime.InferenceSession(exported)
    assert [(value.name, value.type) for value in session.get_inputs() + session.get_outputs()] == [
        ("image", "tensor(uint8)"),
        *[(n, "tensor(float)") for n in ("conf", "boxes", "objectness", "class_probabilities")],
    ]
    image = np.array(Image.open(portrait))[None]
    every, likely = (
        session.run(None, {"image": image, "conf": np.array(c, "f")}) for c in (0, 0.3)
    )
    assert len(every[0]) == 64**2 + 32**2 + 16**2
    assert np.array_equal(likely[0], every[0][every[1] >= 0.3])


def test_an_export_rebuilds_into_a_trainable_network(small, exported, portrait):
    restored = load_weights(exported)
    assert check_parity(restored, load_runtime(exported, None, 1), [portrait]).mean_iou > 0.95
    for key, value in small.network.state_dict().items():
        if "running" in key:
            assert torch.equal(restored.network.state_dict()[key], value)


@pytest.mark.parametrize("precision", ["float32", "int8"])
@pytest.mark.parametrize("channel", [0, 4, 6], ids=["box", "objectness", "class"])
def test_a_mismatch_fails_and_writes_nothing(
    small, portrait, tmp_path, monkeypatch, precision, channel
):
    broken, build = copy.deepcopy(small), exporter.build_onnx
    for layer in broken.network.outputs:
        layer.bias.data[channel] += 5
    monkeypatch.setattr(exporter, "build_onnx", lambda _, *rest: build(broken, *rest))
    with pytest.raises(ModelError, match="export is wrong"):
        exporter.export_onnx(small, tmp_path / "m.onnx", [portrait], precision=precision)
    assert not list(tmp_path.iterdir())


def test_int8_is_chosen_only_for_networks_that_keep_their_accuracy(small):
    assert exporter.best_precision(small) == "int8"
    assert exporter.best_precision(load_weights("yolov3-m3")) == "float16"


def test_int8_needs_photos(small, tmp_path):
    with pytest.raises(SettingsError, match="--data"):
        exporter.export_onnx(small, tmp_path / "m.onnx", precision="int8")


@pytest.mark.parametrize("name", ["small", "large"])
def test_bundled_int8_matches_its_weights_and_runs_on_integer_kernels(name, tmp_path):
    assert (
        check_parity(load_weights(name), load_runtime(find_model(name), None, 1), []).mean_iou
        > 0.95
    )
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = str(tmp_path / "run.onnx"), 3
    onnxruntime.InferenceSession(find_model(name), options)
    operators = {node.op_type for node in onnx.load(tmp_path / "run.onnx").graph.node}
    assert "QLinearConv" in operators
    assert not operators & {"Conv", "QuantizeLinear", "DequantizeLinear", "Resize"}


def test_rounding_with_feedback_beats_plain_rounding_on_correlated_inputs():
    random = np.random.default_rng(0)
    inputs = (3 + random.normal(size=(4000, 4)) @ random.normal(size=(4, 36))).astype(np.float32)
    weight, patches = random.normal(size=(8, 4, 3, 3)).astype(np.float32), Patches()
    patches.add(inputs[None])
    rounded = round_weights(weight, np.zeros(8, np.float32), patches, input_scale=0.1)
    exact, scale = weight.reshape(8, -1), rounded.scale[:, None]
    ours = inputs @ (rounded.weight.reshape(8, -1) * scale - exact).T + rounded.bias
    plain = inputs @ (np.round(exact / scale) * scale - exact).T
    assert np.abs(rounded.weight).max() <= 64
    assert np.square(ours).mean() < np.square(plain).mean() / 10
