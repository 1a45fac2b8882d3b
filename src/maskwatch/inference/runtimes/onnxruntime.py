"""ONNX Runtime, on the CPU or through one of its other providers."""

from pathlib import Path

import numpy as np
import onnxruntime

from maskwatch.arrays import Pixels
from maskwatch.errors import ModelError, cause
from maskwatch.inference.modelfile import ModelInfo
from maskwatch.inference.runtimes import Candidates

CPU = "CPUExecutionProvider"
PROVIDERS = {
    "onnxruntime": CPU,
    "cuda": "CUDAExecutionProvider",
    "coreml": "CoreMLExecutionProvider",
}

# One image through networks this small gains nothing from more.
MAX_THREADS = 8

onnxruntime.disable_telemetry_events()  # for a program that imported it before maskwatch


def open_session(model: bytes, threads: int, provider: str = CPU) -> onnxruntime.InferenceSession:
    """From bytes, so that a model cannot name other files as its external data."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(threads, MAX_THREADS)
    options.log_severity_level = 4  # its errors reach the user as exceptions
    # Workers otherwise spin between frames, on cores that the decoder needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    providers = list(dict.fromkeys([provider, CPU]))
    return onnxruntime.InferenceSession(model, options, providers, enable_fallback=False)


class OnnxRuntime:
    input_size: tuple[int, int] | None = None

    def __init__(self, path: Path, backend: str, threads: int) -> None:
        provider = PROVIDERS[backend]
        if provider not in onnxruntime.get_available_providers():
            raise ModelError(f"the {backend} backend needs an ONNX Runtime built with {provider}")
        try:
            self._session = open_session(path.read_bytes(), threads, provider)
        except Exception as error:  # its exception types share no other base
            raise ModelError(f"{path}: cannot load the model ({cause(error)})") from error
        if provider not in self._session.get_providers():
            raise ModelError(f"the {backend} backend could not start {provider}")
        self.info = ModelInfo.from_metadata(self._session.get_modelmeta().custom_metadata_map, path)

    def run(self, pixels: Pixels, conf: float) -> Candidates:
        inputs = {"image": pixels[None], "conf": np.array(conf, np.float32)}
        return Candidates(*self._session.run(Candidates._fields, inputs))


load = OnnxRuntime
