"""WIDER FACE's own protocol: average precision on its easy, medium and hard lists of faces."""

from pathlib import Path

import numpy as np

from maskwatch.arrays import Flags, Floats
from maskwatch.datasets import Dataset
from maskwatch.datasets.entries import reading
from maskwatch.errors import DataError
from maskwatch.metrics.matching import Comparison, Nearest, judge, nearest_labels
from maskwatch.metrics.voc import Curve

LEVELS = ("easy", "medium", "hard")

_THRESHOLDS = 1000
# The official code counts both end pixels of a box.
_INCLUSIVE = np.array([0, 0, 1, 1], np.float32)


def find_lists(dataset: Dataset) -> Path | None:
    """The `ground_truth` folder of the official `eval_tools`, in or above the set's folder."""
    path = dataset.path.absolute()
    for folder in (path, *path.parents[:3]):
        for place in ("eval_tools/ground_truth", "ground_truth", "wider_face_split", "."):
            if (folder / place / "wider_easy_val.mat").is_file():
                return folder / place
    return None


def wider_curves(comparison: Comparison, lists: Path | None = None) -> dict[str, Curve]:
    """The curve of each level, over the set's images, which must all be from WIDER FACE val."""
    dataset = comparison.dataset
    if not (lists := lists or find_lists(dataset)):
        raise DataError(f"{dataset.path}: found no eval_tools/ground_truth in or above it")
    official = _read_lists(lists)
    if stray := next((s.image for s in dataset if s.image.stem not in official), None):
        raise DataError(f"{stray}: not an image of WIDER FACE val")
    boxes, levels = zip(*(official[sample.image.stem] for sample in dataset), strict=True)
    wanted_at = np.concatenate(levels, axis=1)

    truth, overlap = nearest_labels(
        [faces.xyxy + _INCLUSIVE for faces in comparison.detections],
        [xyxy + _INCLUSIVE for xyxy in boxes],
        np.ones((1, wanted_at.shape[1]), bool),
    )
    # The protocol spreads the scores from 0 to 1 and samples the curve at even steps.
    confidence = comparison.guesses.confidence
    low, high = float(confidence.min(initial=1)), float(confidence.max(initial=0))
    steps = low + (high - low) * (1 - np.arange(1, _THRESHOLDS + 1) / _THRESHOLDS)

    curves = {}
    for level, wanted in zip(LEVELS, wanted_at, strict=True):
        if wanted.any():
            counted, correct = judge(confidence, Nearest(truth[0], overlap[0]), wanted, 0.5)
            full = Curve.of(confidence[counted], correct, int(wanted.sum()))
            at = np.searchsorted(-full.scores.astype(float), -steps, side="right")
            at = at[at > 0] - 1
            curves[level] = Curve(
                full.scores[at], full.precision[at], full.recall[at], full.labelled
            )
    return curves


def _read_lists(folder: Path) -> dict[str, tuple[Floats, Flags]]:
    """By image stem: its (N, 4) boxes, unclipped, and (3, N) flags for the faces of each level."""
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    official: dict[str, tuple[Floats, Flags]] = {}
    for row, level in enumerate(LEVELS):
        file = folder / f"wider_{level}_val.mat"
        with reading(file, MatReadError), file.open("rb") as stream:
            keys = ("file_list", "face_bbx_list", "gt_list")
            table = loadmat(stream, variable_names=keys)
            columns = (np.concatenate(table[key].ravel()).ravel() for key in keys)
            for (stem,), xywh, numbers in zip(*columns, strict=True):
                if stem not in official:
                    xyxy = xywh.astype(np.float32).reshape(-1, 2, 2).cumsum(1).reshape(-1, 4)
                    official[stem] = xyxy, np.zeros((len(LEVELS), len(xyxy)), bool)
                official[stem][1][row, numbers.ravel().astype(int) - 1] = True
    return official
