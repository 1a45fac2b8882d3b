"""One face in one frame, and how much its mask state can be believed."""

from dataclasses import dataclass, field

import numpy as np

from maskwatch.arrays import Floats
from maskwatch.detections import Detections, Face
from maskwatch.states import STATES
from maskwatch.station.motion import Luma

Box = tuple[float, float, float, float]
Shares = tuple[float, ...]
"""Probabilities in the order of `STATES`."""

DOUBTFUL, CLEAR = 0.3, 0.7
"""Confidence predicts the box's fit, so it falls for blurred, turned and covered faces."""
ILLEGIBLE, LEGIBLE = 10.0, 24.0
"""A face's size in the pixels that the network was given."""
CUT_OFF_WEIGHT = 0.25
_SAMPLES = (np.arange(32) + 0.5) / 32


@dataclass(slots=True, eq=False)
class Sighting:
    box: Box
    """In frame widths, on both axes, so that tracks outlast a change of resolution."""
    confidence: float
    shares: Shares
    weight: float
    """From 0, for a face that cannot be judged, to 1 for one in plain view."""
    is_cut_off: bool
    luma: Luma = field(repr=False)
    x: float = field(init=False)
    y: float = field(init=False)
    size: float = field(init=False)

    def __post_init__(self) -> None:
        x1, y1, x2, y2 = self.box
        self.x, self.y, self.size = (x1 + x2) / 2, (y1 + y2) / 2, max(x2 - x1, y2 - y1, 1e-6)

    def head_and_shoulders(self) -> Floats:
        x, y, size = self.x, self.y, self.size
        return thumbnail(
            self.luma, (x - 0.7 * size, y - 0.8 * size, x + 0.7 * size, y + 1.2 * size)
        )


def sightings_of(
    faces: Detections, luma: Luma, width: int, height: int, scale: float, min_face: int
) -> list[Sighting]:
    """`scale` takes the frame's pixels to the network's."""
    found = []
    for face in faces:
        x1, y1, x2, y2 = face.xyxy
        size = max(x2 - x1, y2 - y1)
        is_cut_off = min(x1, y1, width - x2, height - y2) < 0.03 * size
        weight = visibility(face.confidence, size * scale, is_cut_off) if size >= min_face else 0.0
        box = (x1 / width, y1 / width, x2 / width, y2 / width)
        shares = shares_of(face, faces.names)
        found.append(Sighting(box, face.confidence, shares, weight, is_cut_off, luma))
    return found


def shares_of(face: Face, names: tuple[str, ...]) -> Shares:
    scores = dict(zip(names, face.class_scores, strict=True))
    total = sum(face.class_scores) or 1.0
    return tuple(scores.get(state, 0.0) / total for state in STATES)


def visibility(confidence: float, pixels: float, is_cut_off: bool) -> float:
    weight = _ramp(confidence, DOUBTFUL, CLEAR) * _ramp(pixels, ILLEGIBLE, LEGIBLE)
    return weight * CUT_OFF_WEIGHT if is_cut_off else weight


def thumbnail(luma: Luma, box: Box) -> Floats:
    """(8, 8) brightness: enough to say "still the same thing here", and far too little for who."""
    height, width = luma.shape
    x1, y1, x2, y2 = (value * width for value in box)
    columns = (x1 + _SAMPLES * (x2 - x1)).astype(np.intp).clip(0, width - 1)
    rows = (y1 + _SAMPLES * (y2 - y1)).astype(np.intp).clip(0, height - 1)
    cells: Floats = luma[rows[:, None], columns].reshape(8, 4, 8, 4).mean((1, 3), dtype=np.float32)
    return cells


def likeness(a: Floats, b: Floats) -> float:
    """Correlation, which ignores exposure. Two blank patches are alike."""
    a, b = a - a.mean(), b - b.mean()
    noise = 4.0 * a.size
    return float(
        ((a * b).sum() + noise) / np.sqrt(((a * a).sum() + noise) * ((b * b).sum() + noise))
    )


def _ramp(value: float, low: float, high: float) -> float:
    return min(1.0, max(0.0, (value - low) / (high - low)))
