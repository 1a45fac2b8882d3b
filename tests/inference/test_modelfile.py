import json
from pathlib import Path

import pytest

from maskwatch import Detector
from maskwatch.errors import ModelError
from maskwatch.inference.modelfile import ModelInfo, bundled_names, find_model

FORMAT_1 = """{"format_version": 1, "name": "site", "names": ["face", "face_mask"],
"architecture": {"family": "dense"}, "imgsz": 416, "stride": 32, "resize": "pad", "aspect": 1.0,
"suppression": "across_classes", "confidence": "objectness", "conf": 0.5, "iou": 0.4,
"precision": "int8", "parameters": 9, "bflops": 1.0, "provenance": {}, "tells_mask_state": true}"""


def read(**changes):
    return ModelInfo.from_metadata(
        {"maskwatch": json.dumps(json.loads(FORMAT_1) | changes)}, Path("m")
    )


def test_format_1_opens_whole():
    again = json.loads(read().to_metadata()["maskwatch"])
    assert again == json.loads(FORMAT_1) | {"exact_scaling": False}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 2}, "needs a newer"),
        ({"resize": "crop"}, "resize"),
        ({"x": 1}, "damaged"),
    ],
)
def test_metadata_that_is_not_understood_is_refused(changes, message):
    with pytest.raises(ModelError, match=message):
        read(**changes)


def test_a_truncated_model_is_named(tmp_path):
    (tmp_path / "model.onnx").write_bytes(find_model("small").read_bytes()[:9999])
    with pytest.raises(ModelError, match=r"model\.onnx: cannot load"):
        Detector(tmp_path)


def test_bundled_weights_stay_under_forty_megabytes():
    assert sum(file.stat().st_size for file in find_model("small").parent.iterdir()) < 40e6


@pytest.mark.parametrize("name", bundled_names())
def test_every_bundled_model_finds_the_portrait(name, portrait):
    detector = Detector(name)
    x1, y1, x2, y2 = detector(portrait).xyxy[0]
    assert detector.info.name == name
    assert 150 < x1 < 223 < x2 < 300
    assert 20 < y1 < 117 < y2 < 220
