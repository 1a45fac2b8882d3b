"""What a model file says about itself, and how a model's name leads to its file."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, Self, get_args

from maskwatch.errors import ModelError, cause
from maskwatch.states import tells_mask_state

FORMAT_VERSION = 1
METADATA_KEY = "maskwatch"
BUNDLED = Path(__file__).parent.parent / "models"

# What a training run's folder holds.
RUN_MODEL = "model.onnx"
RUN_WEIGHTS = "model.safetensors"

ModelRef = str | os.PathLike[str]
"""A bundled name, a model file or a training run's folder."""

Resize = Literal["pad", "letterbox", "stretch"]
Suppression = Literal["across_classes", "by_class"]
Confidence = Literal["objectness", "class_score"]


@dataclass(frozen=True)
class ModelInfo:
    """The metadata of an ONNX or safetensors file; docs/models.md describes each field."""

    name: str
    names: tuple[str, ...]
    architecture: dict[str, Any]
    """A `family`, and whatever that family needs to build the network again."""
    imgsz: int = 640
    stride: int = 32
    resize: Resize = "pad"
    """`pad` keeps the aspect and pads right and below to the stride. `letterbox` centres the image
    in the full input and `stretch` fills it, as the two Darknets do."""
    aspect: float = 1.0
    """Width over height of the input, for `letterbox` and `stretch`."""
    exact_scaling: bool = False
    """Scale the full image to the bit as OpenCV does, which is slower, for results equal to its."""
    suppression: Suppression = "across_classes"
    confidence: Confidence = "objectness"
    conf: float = 0.4
    iou: float = 0.4
    precision: str = "float32"
    parameters: int = 0
    bflops: float = 0.0
    """Billions of operations for one full input, two to a multiply-add."""
    provenance: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        modes = {"resize": Resize, "suppression": Suppression, "confidence": Confidence}
        for key, allowed in modes.items():
            if getattr(self, key) not in get_args(allowed):
                raise ValueError(f"{key} must be one of {', '.join(get_args(allowed))}")

    @property
    def tells_mask_state(self) -> bool:
        return tells_mask_state(self.names)

    def input_size(self, imgsz: int) -> tuple[int, int]:
        """Width and height of the full input whose long side is `imgsz`."""
        width, height = imgsz * min(self.aspect, 1), imgsz / max(self.aspect, 1)
        return self.padded(round(width)), self.padded(round(height))

    def padded(self, length: int) -> int:
        return -(-length // self.stride) * self.stride

    def to_dict(self) -> dict[str, Any]:
        derived = {"tells_mask_state": self.tells_mask_state, "format_version": FORMAT_VERSION}
        return asdict(self) | derived

    def to_metadata(self) -> dict[str, str]:
        return {METADATA_KEY: json.dumps(self.to_dict())}

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str] | None, path: Path) -> Self:
        if not metadata or METADATA_KEY not in metadata:
            raise ModelError(f"{path}: not a maskwatch model; make one with `maskwatch export`")
        try:
            fields = dict(json.loads(metadata[METADATA_KEY]))
            if (version := fields.pop("format_version")) > FORMAT_VERSION:
                raise ModelError(f"{path}: model format {version} needs a newer maskwatch")
            del fields["tells_mask_state"]
            fields["names"] = tuple(fields["names"])
            return cls(**fields)
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{path}: damaged metadata ({cause(error)})") from error


def bundled_names() -> list[str]:
    """The default model first, then by name."""
    names = (path.stem for path in BUNDLED.glob("*.onnx"))
    return sorted(names, key=lambda name: (name != "small", name != "large", name))


def find_model(model: ModelRef) -> Path:
    """The file that a runtime should load for `model`. A bundled name wins over a folder's."""
    if model in bundled_names():
        return BUNDLED / f"{model}.onnx"
    path = Path(model)
    if path.is_dir():
        if not (path / RUN_MODEL).is_file():
            raise ModelError(f"{path}: holds no {RUN_MODEL}; is it a finished training run?")
        return path / RUN_MODEL
    if not path.is_file():
        raise ModelError(f"{path}: no such model file; bundled are {', '.join(bundled_names())}")
    return path
