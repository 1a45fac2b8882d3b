"""Find faces and tell whether each wears a mask, in real time on a CPU, offline."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from maskwatch.errors import MaskwatchError

if TYPE_CHECKING:
    from maskwatch.detections import Detections, Face
    from maskwatch.inference.detector import Detector
    from maskwatch.media.frames import Frame

__version__ = "0.1.0"
__all__ = ["Detections", "Detector", "Face", "Frame", "MaskwatchError"]

# ONNX Runtime otherwise reports each model that it loads to its maker, from the moment of import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

_HOMES = {
    "Detections": "detections",
    "Detector": "inference.detector",
    "Face": "detections",
    "Frame": "media.frames",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that commands which run no model start without the runtime."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
