"""Other detectors, each given every advantage: no landmarks, reused buffers, OpenCV's resize, and
only the cells that pass the threshold decoded. They take OpenCV's BGR arrays.
"""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import onnx
from onnx.utils import Extractor

from maskwatch import Detections
from maskwatch.arrays import Floats, Pixels
from maskwatch.inference.runtimes.onnxruntime import open_session

STRIDES = (8, 16, 32)
RUNTIMES = ("onnxruntime", "openvino")

Run = Callable[[Floats], Sequence[Floats]]


def _load(path: Path, outputs: list[str], runtime: str) -> Run:
    """One thread, any input size, and only the layers that `outputs` need."""
    whole = onnx.shape_inference.infer_shapes(onnx.load(path))
    name = whole.graph.input[0].name
    model = Extractor(whole).extract_model([name], outputs)
    del model.graph.value_info[:]
    for axis in (2, 3):
        model.graph.input[0].type.tensor_type.shape.dim[axis].dim_param = f"side_{axis}"
    for output in model.graph.output:
        output.type.tensor_type.shape.dim[1].dim_param = output.name
    if runtime == "onnxruntime":
        session = open_session(model.SerializeToString(), threads=1)
        return lambda blob: session.run(None, {name: blob})
    return _openvino(model.SerializeToString())


def _openvino(model: bytes | Path) -> Run:
    import openvino

    core = openvino.Core()

    @cache
    def request(shape: tuple[int, ...]) -> openvino.InferRequest:  # fixed shapes run faster
        network = core.read_model(model)
        network.reshape(list(shape))
        return core.compile_model(
            network, "CPU", {"INFERENCE_NUM_THREADS": 1}
        ).create_infer_request()

    return lambda blob: request(blob.shape).infer([blob], True, True).to_tuple()


def _detections(
    xywh: Floats, scores: Floats, iou: float, names: tuple[str, ...] = ("face",)
) -> Detections:
    confidence = scores.max(1)
    kept = np.array(cv2.dnn.NMSBoxes(xywh, confidence, 0, iou), np.int64)
    xyxy = xywh[kept].astype(np.float32)
    xyxy[:, 2:] += xyxy[:, :2]
    return Detections(xyxy, confidence[kept], scores[kept].argmax(1), scores[kept], names)


def fit(image: Pixels, long_side: int = 640) -> tuple[Pixels, float]:
    scale = long_side / max(image.shape[:2])
    size = round(image.shape[1] * scale), round(image.shape[0] * scale)
    return (image if scale == 1 else cv2.resize(image, size)), scale


class _Padded:
    """Channels-first floats, padded to the stride, in a buffer that is kept while the size is."""

    def __init__(self) -> None:
        self._size, self._blob = (0, 0), np.empty(0, np.float32)

    def __call__(self, planes: Sequence[Pixels]) -> Floats:
        height, width = planes[0].shape
        if self._size != (height, width):
            self._size = height, width
            self._blob = np.zeros((1, 3, height + -height % 32, width + -width % 32), np.float32)
        for target, plane in zip(self._blob[0], planes, strict=True):
            target[:height, :width] = plane
        return self._blob


class YuNet:
    def __init__(
        self, path: Path, runtime: str = "onnxruntime", conf: float = 0.6, imgsz: int = 640
    ) -> None:
        outputs = [f"{kind}_{stride}" for stride in STRIDES for kind in ("cls", "obj", "bbox")]
        self._imgsz = imgsz
        self._run, self._pad, self._conf = _load(path, outputs, runtime), _Padded(), conf

    def __call__(self, image: Pixels) -> Detections:
        image, scale = fit(image, self._imgsz)
        blob = self._pad(cv2.split(image))
        maps, boxes, scores = self._run(blob), [], []
        for level, stride in enumerate(STRIDES):
            face, objectness, offsets = maps[3 * level : 3 * level + 3]
            squared = (face * objectness).ravel()
            cells = np.flatnonzero(squared >= self._conf**2)
            if len(cells):
                raw, (row, column) = offsets[0, cells], np.divmod(cells, blob.shape[3] // stride)
                size = np.exp(raw[:, 2:])
                corner = np.stack([column, row], 1) + raw[:, :2] - size / 2
                boxes.append(np.concatenate([corner, size], 1) * (stride / scale))
                scores.append(np.sqrt(squared[cells, None]))
        if not boxes:
            return Detections.empty(("face",))
        return _detections(np.concatenate(boxes), np.concatenate(scores), 0.45)


class Scrfd:
    def __init__(self, path: Path, runtime: str = "onnxruntime", conf: float = 0.5) -> None:
        outputs = [f"out{index}" for index in range(6)]
        self._run, self._pad, self._conf = _load(path, outputs, runtime), _Padded(), conf

    def __call__(self, image: Pixels) -> Detections:
        image, scale = fit(image)
        blob = self._pad(cv2.split(image)[::-1])
        maps, boxes, scores = self._run((blob - 127.5) * (1 / 128)), [], []
        for level, stride in enumerate(STRIDES):
            anchors = np.flatnonzero(maps[level].ravel() >= self._conf)
            reach = maps[3 + level][0, anchors]
            row, column = np.divmod(anchors // 2, blob.shape[3] // stride)
            corner = np.stack([column, row], 1) - reach[:, :2]
            size = reach[:, :2] + reach[:, 2:]
            boxes.append(np.concatenate([corner, size], 1) * (stride / scale))
            scores.append(maps[level][0, anchors])
        return _detections(np.concatenate(boxes), np.concatenate(scores), 0.45)


class Aizoo:
    """AIZOO's mask detector: SSD on a 260x260 input, from its TensorFlow Lite file."""

    def __init__(self, path: Path, runtime: str = "openvino", conf: float = 0.5) -> None:
        self._run, self._conf = _openvino(path), conf
        sides = {
            33: (0.04, 0.056),
            17: (0.08, 0.11),
            9: (0.16, 0.22),
            5: (0.32, 0.45),
            3: (0.64, 0.72),
        }
        self._anchors = np.array(
            [
                ((x + 0.5) / cells, (y + 0.5) / cells, side * ratio**0.5, side / ratio**0.5)
                for cells, (first, second) in sides.items()
                for y, x in np.ndindex(cells, cells)
                for side, ratio in ((first, 1), (second, 1), (first, 0.62), (first, 0.42))
            ]
        )

    def __call__(self, image: Pixels) -> Detections:
        rgb = cv2.cvtColor(cv2.resize(image, (260, 260)), cv2.COLOR_BGR2RGB)
        (offsets,), (scores,) = self._run(rgb[None].astype(np.float32) / 255)
        chosen = np.flatnonzero(np.maximum(scores[:, 0], scores[:, 1]) >= self._conf)
        raw, anchors = offsets[chosen], self._anchors[chosen]
        size = anchors[:, 2:] * np.exp(0.2 * raw[:, 2:])
        corner = anchors[:, :2] + 0.1 * raw[:, :2] * anchors[:, 2:] - size / 2
        xywh = np.concatenate([corner, size], 1) * (image.shape[1::-1] * 2)
        return _detections(xywh, scores[chosen, ::-1], 0.4, ("face", "face_mask"))


PEERS = {
    "YuNet-s": (YuNet, "yunet_s_dynamic.onnx", RUNTIMES),
    "YuNet-n": (YuNet, "yunet_n_dynamic.onnx", RUNTIMES),
    "SCRFD-500M": (Scrfd, "scrfd_500m_kps.onnx", RUNTIMES),
    "SCRFD-2.5G": (Scrfd, "scrfd_2.5g_kps.onnx", RUNTIMES),
    "AIZOO": (Aizoo, "aizoo_260.tflite", ("openvino",)),
}
"""By name: the wrapper, its file under DATA/peers, and the runtimes that can run it."""
