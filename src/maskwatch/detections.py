"""What a detector returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self, overload

import numpy as np

from maskwatch.arrays import Flags, Floats, Indices


@dataclass(frozen=True, slots=True)
class Face:
    """One row of `Detections`, as plain Python values."""

    xyxy: tuple[float, float, float, float]
    confidence: float
    class_id: int
    label: str
    class_scores: tuple[float, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Detections:
    """The faces in one image, best first, as parallel arrays."""

    xyxy: Floats
    """(N, 4) pixels of the upright source image, clipped to it."""
    confidence: Floats
    """(N,) the score that `conf` thresholds."""
    class_id: Indices
    """(N,) index into `names`."""
    class_scores: Floats
    """(N, C) objectness times class probability."""
    names: tuple[str, ...]

    def __post_init__(self) -> None:
        count = len(self.xyxy)
        arrays = (self.xyxy, self.confidence, self.class_id, self.class_scores)
        shapes = [array.shape for array in arrays]
        if shapes != [(count, 4), (count,), (count,), (count, len(self.names))]:
            raise ValueError(f"shapes {shapes} are not (N, 4), (N,), (N,), (N, {len(self.names)})")

    @classmethod
    def empty(cls, names: tuple[str, ...]) -> Self:
        scores = np.empty((0, len(names)), np.float32)
        return cls(np.empty((0, 4), np.float32), scores[:, 0], np.empty(0, np.int64), scores, names)

    @property
    def labels(self) -> list[str]:
        return [self.names[index] for index in self.class_id.tolist()]

    def __len__(self) -> int:
        return len(self.xyxy)

    def __iter__(self) -> Iterator[Face]:
        arrays = (self.xyxy, self.confidence, self.class_id, self.class_scores)
        for xyxy, confidence, class_id, scores in zip(*(a.tolist() for a in arrays), strict=True):
            yield Face(tuple(xyxy), confidence, class_id, self.names[class_id], tuple(scores))

    @overload
    def __getitem__(self, index: int | np.integer[Any]) -> Face: ...
    @overload
    def __getitem__(self, index: slice | Sequence[int] | Indices | Flags) -> "Detections": ...
    def __getitem__(self, index: Any) -> "Face | Detections":
        if isinstance(index, int | np.integer):
            return next(iter(self[[int(index)]]))
        return Detections(
            self.xyxy[index],
            self.confidence[index],
            self.class_id[index],
            self.class_scores[index],
            self.names,
        )

    def to_list(self) -> list[dict[str, Any]]:
        """The `faces` of the JSON output, rounded to the digits that mean something."""
        return [
            {
                "xyxy": [round(value, 1) for value in face.xyxy],
                "confidence": round(face.confidence, 4),
                "label": face.label,
            }
            for face in self
        ]
