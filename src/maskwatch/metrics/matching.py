"""A set's labels and a model's detections as flat arrays over the classes that both can tell."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from maskwatch.arrays import Flags, Floats, Indices
from maskwatch.boxes import iou
from maskwatch.datasets import UNKNOWN, Dataset, Kind
from maskwatch.detections import Detections
from maskwatch.errors import SettingsError
from maskwatch.metrics.alignment import align

# A crowd's IoU matrix is made this many cells at a time.
_CELLS = 1 << 20


class Truths(NamedTuple):
    image: Indices
    xyxy: Floats
    class_id: Indices
    """Among the scored classes, or `UNKNOWN`."""
    ignore: Flags
    given: Indices
    """Among the set's own names."""


class Guesses(NamedTuple):
    image: Indices
    xyxy: Floats
    confidence: Floats
    scores: Floats
    """(N, scored classes); zero where a box makes no claim to a class."""
    class_id: Indices
    """Among the scored classes, or `UNKNOWN` for one that the set does not label."""
    given: Indices
    """Among the model's own names."""


class Nearest(NamedTuple):
    """For each detection, the label that it overlaps most; -1 and 0 if its image has none."""

    truth: Indices
    iou: Floats


@dataclass(frozen=True, eq=False)
class Comparison:
    """What every metric reads. `detections` has one entry for each of the set's samples."""

    dataset: Dataset
    detections: Sequence[Detections]
    own_class_only: bool = False
    """For a model that suppresses by class, whose rival claims are already separate boxes."""

    def __post_init__(self) -> None:
        if len(self.detections) != len(self.dataset) or not self.dataset:
            counts = f"{len(self.detections)} results for {len(self.dataset)} images"
            raise SettingsError(f"scoring needs images and one result for each, not {counts}")

    @property
    def model_names(self) -> tuple[str, ...]:
        return self.detections[0].names

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The classes that are scored."""
        return align(self.dataset, self.model_names).names

    @cached_property
    def truths(self) -> Truths:
        samples = self.dataset.samples
        given = np.concatenate([sample.class_id for sample in samples])
        return Truths(
            np.repeat(np.arange(len(samples)), [len(sample.xyxy) for sample in samples]),
            np.concatenate([sample.xyxy for sample in samples]),
            align(self.dataset, self.model_names).of_label[given],
            np.concatenate([sample.ignore for sample in samples]),
            given,
        )

    @cached_property
    def guesses(self) -> Guesses:
        found = self.detections
        image = np.repeat(np.arange(len(found)), [len(faces) for faces in found])
        confidence = np.concatenate([faces.confidence for faces in found])
        given = np.concatenate([faces.class_id for faces in found])
        own_scores = np.concatenate([faces.class_scores for faces in found])
        if self.own_class_only:
            own_scores = own_scores * (given[:, None] == np.arange(own_scores.shape[1]))

        alignment = align(self.dataset, self.model_names)
        class_id = alignment.of_model[given]
        if alignment.any_face:
            scores = confidence[:, None]
        else:
            merging = alignment.of_model[:, None] == np.arange(len(self.names))
            scores = own_scores @ merging.astype(np.float32)
        if alignment.kind is Kind.THREE_STATE:  # some of its groups may know only two
            kinds = [self.dataset.kind_of(sample) is Kind.TWO_STATE for sample in self.dataset]
            coarse = np.array(kinds)[image]
            scores[coarse] = scores[coarse] @ np.eye(3, dtype=np.float32)[[0, 1, 1]]
            class_id[coarse] = np.minimum(class_id[coarse], 1)
        xyxy = np.concatenate([faces.xyxy for faces in found])
        return Guesses(image, xyxy, confidence, scores, class_id, given)

    @cached_property
    def nearest(self) -> list[Nearest]:
        """Among the labels of each scored class and those of none; last, among all labels."""
        labels = self.truths.class_id
        pools = [(labels == index) | (labels == UNKNOWN) for index in range(len(self.names))]
        pools = [*pools, np.ones(len(labels), bool)]
        truth, overlap = nearest_labels(
            [faces.xyxy for faces in self.detections],
            [sample.xyxy for sample in self.dataset],
            np.stack(pools if len(self.names) > 1 else pools[:1]),
        )
        found = [Nearest(*pair) for pair in zip(truth, overlap, strict=True)]
        return found if len(self.names) > 1 else found * 2


def nearest_labels(
    guesses: Sequence[Floats], truths: Sequence[Floats], pools: Flags
) -> tuple[Indices, Floats]:
    """In each pool (a row of flags over all the labels), each guess's nearest and its IoU."""
    shape = len(pools), sum(map(len, guesses))
    truth, overlap = np.full(shape, -1, np.int64), np.zeros(shape, np.float32)
    row = column = 0
    for boxes, labels in zip(guesses, truths, strict=True):
        if len(labels):
            step = max(_CELLS // (len(labels) * len(pools)), 1)
            in_pool = pools[:, None, column : column + len(labels)]
            for start in range(0, len(boxes), step):
                table = iou(boxes[start : start + step], labels) * in_pool
                rows = slice(row + start, row + start + table.shape[1])
                truth[:, rows], overlap[:, rows] = table.argmax(2) + column, table.max(2)
        row, column = row + len(boxes), column + len(labels)
    return truth, overlap


class Verdicts(NamedTuple):
    """The detections that count, best first, and whether each is the first to find its label."""

    rows: Indices
    correct: Flags


def judge(scores: Floats, nearest: Nearest, wanted: Flags, threshold: float) -> Verdicts:
    """VOC's rule: a detection goes to its nearest label alone, and a second one there is false.

    A detection on a label that is not `wanted` is neither true nor false.
    """
    order = np.argsort(-scores, kind="stable")
    order = order[scores[order] > 0]
    hit = nearest.iou[order] >= threshold
    excused = hit & ~np.append(wanted, False)[nearest.truth[order]]
    order, hits = order[~excused], np.flatnonzero(hit[~excused])
    correct = np.zeros(len(order), bool)
    correct[hits[np.unique(nearest.truth[order[hits]], return_index=True)[1]]] = True
    return Verdicts(order, correct)
