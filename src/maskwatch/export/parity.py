"""Checking an exported model against PyTorch on real photos."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from maskwatch.arrays import Pixels
from maskwatch.boxes import iou
from maskwatch.errors import ModelError
from maskwatch.inference.modelfile import ModelInfo
from maskwatch.inference.placement import Placement
from maskwatch.inference.runtimes import Candidates, Runtime
from maskwatch.media.images import PORTRAIT, open_image
from maskwatch.nets.folding import fold
from maskwatch.nets.weights import Model

MAX_PHOTOS = 8

# Each photo's likeliest cells are compared, so that even an untrained network is really checked.
CELLS_PER_PHOTO = 16

# By precision: the least mean IoU, and the most mean error in a score.
TOLERANCES = {"float32": (0.999, 0.001), "float16": (0.98, 0.01), "int8": (0.85, 0.05)}


@dataclass(frozen=True)
class ParityReport:
    images: int
    mean_iou: float
    mean_score_error: float

    def __str__(self) -> str:
        return (
            f"mean IoU {self.mean_iou:.4f} and mean score error {self.mean_score_error:.4f} "
            f"against PyTorch on {self.images} images"
        )


def spread(photos: Sequence[Path], count: int) -> Sequence[Path]:
    """At most `count` photos, from all along the list."""
    return photos[:: max(1, -(-len(photos) // count))]


def network_inputs(
    photos: Sequence[Path], info: ModelInfo, fixed: tuple[int, int] | None = None
) -> Iterator[Pixels]:
    for frame in map(open_image, photos):
        yield Placement.of(frame, info, info.imgsz, fixed).fill(frame)


def check_parity(model: Model, runtime: Runtime, photos: Sequence[Path]) -> ParityReport:
    """Raise `ModelError` unless `runtime` agrees with `model`, on the bundled portrait if need be.

    At a threshold of zero a runtime must give every cell, in the order of `Network.predict`.
    """
    name, network = model.info.name, fold(model.network)
    inputs = [
        *network_inputs(spread(photos, MAX_PHOTOS) or [PORTRAIT], model.info, runtime.input_size)
    ]
    if not runtime.input_size:  # another shape, in case tracing fixed one
        inputs.append(inputs[0][: model.info.padded(len(inputs[0]) // 2)])
    overlaps, errors = [], []
    for pixels in inputs:
        predicted = network.predict(torch.tensor(pixels).permute(2, 0, 1)[None] / 255)
        expected = Candidates(*(tensor[0].numpy() for tensor in predicted))
        found = runtime.run(pixels, 0.0)
        if [array.shape for array in found] != [array.shape for array in expected]:
            raise ModelError(f"{name}: the export gives other cells than PyTorch does")
        for conf in (float(np.median(found.objectness)), 2.0):  # some cells, then none
            if len(runtime.run(pixels, conf).boxes) != (found.objectness >= conf).sum():
                raise ModelError(f"{name}: the export does not apply its threshold")
        likeliest = np.maximum(expected.objectness, found.objectness)
        cells = np.argsort(-likeliest)[:CELLS_PER_PHOTO]
        overlaps.append(iou(expected.boxes[cells], found.boxes[cells]).diagonal().mean())
        scores = [
            np.c_[c.objectness, c.objectness[:, None] * c.class_probabilities][cells]
            for c in (expected, found)
        ]
        errors.append(np.abs(scores[0] - scores[1]).max(1).mean())
    report = ParityReport(len(inputs), float(np.mean(overlaps)), float(np.mean(errors)))
    least_iou, most_error = TOLERANCES[runtime.info.precision]
    if not (report.mean_iou >= least_iou and report.mean_score_error <= most_error):
        raise ModelError(f"{name}: the {runtime.info.precision} export is wrong: {report}")
    return report
