"""The libraries that run a model file."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple, Protocol

from maskwatch.arrays import Floats, Pixels
from maskwatch.errors import ModelError, SettingsError
from maskwatch.inference.modelfile import ModelInfo

MODULE_OF_BACKEND = {
    "onnxruntime": "onnxruntime",
    "cuda": "onnxruntime",
    "coreml": "onnxruntime",
    "openvino": "openvino",
    "ncnn": "ncnn",
}
"""Each module has a `load(path, backend, threads) -> Runtime`."""

BACKEND_OF_SUFFIX = {".onnx": "onnxruntime", ".xml": "openvino", ".param": "ncnn"}


class Candidates(NamedTuple):
    """Predictions before suppression. The field names are those of the ONNX outputs."""

    boxes: Floats  # (N, 4) x1, y1, x2, y2 in input pixels
    objectness: Floats  # (N,)
    class_probabilities: Floats  # (N, C)


class Runtime(Protocol):
    info: ModelInfo
    input_size: tuple[int, int] | None
    """Width and height, if the model takes only one size."""

    def run(self, pixels: Pixels, conf: float) -> Candidates:
        """The predictions whose objectness reaches `conf`. Threads may call this at once."""


def load_runtime(path: Path, backend: str | None, threads: int) -> Runtime:
    if path.suffix.lower() not in BACKEND_OF_SUFFIX:
        raise ModelError(f"{path}: not a runnable model; make one with `maskwatch export`")
    backend = backend or BACKEND_OF_SUFFIX[path.suffix.lower()]
    if backend not in MODULE_OF_BACKEND:
        raise SettingsError(f"backend must be one of {', '.join(MODULE_OF_BACKEND)}, not {backend}")
    try:
        module = import_module(f"{__name__}.{MODULE_OF_BACKEND[backend]}")
    except ModuleNotFoundError as error:
        raise ModelError(f'the {backend} backend needs pip install ".[{backend}]"') from error
    runtime: Runtime = module.load(path, backend, threads)
    return runtime
