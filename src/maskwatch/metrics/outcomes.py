"""What becomes of each face at one threshold: found or missed, and called by what name."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from maskwatch.arrays import Indices
from maskwatch.boxes import areas
from maskwatch.datasets import UNKNOWN, Kind
from maskwatch.datasets.check import SIZE_EDGES, size_bins
from maskwatch.datasets.classes import resolve_classes
from maskwatch.metrics.matching import Comparison, Verdicts, judge
from maskwatch.states import BARE, INCORRECT, MASKED


class Share(NamedTuple):
    part: int
    whole: int

    @property
    def rate(self) -> float | None:
        return self.part / self.whole if self.whole else None


class Mistake(NamedTuple):
    kind: Literal["wrong class", "missed", "false alarm"]
    truth: int | None
    guess: int | None
    """Rows of the comparison's `truths` and `guesses`."""


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Boxes meet labels by overlap alone, so a wrong class is not also a miss and a false alarm."""

    comparison: Comparison
    conf: float
    iou: float = 0.5

    @cached_property
    def _verdicts(self) -> Verdicts:
        guesses, wanted = self.comparison.guesses, ~self.comparison.truths.ignore
        shown = (guesses.confidence >= self.conf) & (guesses.class_id != UNKNOWN)
        return judge(guesses.confidence * shown, self.comparison.nearest[-1], wanted, self.iou)

    @cached_property
    def _pairs(self) -> tuple[Indices, Indices]:
        """The labels that were found, and the detections that found them, most confident first."""
        guess = self._verdicts.rows[self._verdicts.correct]
        return self.comparison.nearest[-1].truth[guess], guess

    @property
    def _false_alarms(self) -> Indices:
        return self._verdicts.rows[~self._verdicts.correct]

    @cached_property
    def _missed(self) -> Indices:
        return np.setdiff1d(np.flatnonzero(~self.comparison.truths.ignore), self._pairs[0])

    def confusion(self) -> Indices:
        """Rows are the set's names, then background; columns are the model's, then missed."""
        truths, guesses = self.comparison.truths, self.comparison.guesses
        rows, columns = len(self.comparison.dataset.names), len(self.comparison.model_names)
        label = np.where(truths.given == UNKNOWN, rows + 1, truths.given)
        table = np.zeros((rows + 2, columns + 1), np.int64)
        np.add.at(table, (label[self._pairs[0]], guesses.given[self._pairs[1]]), 1)
        np.add.at(table[:, columns], label[self._missed], 1)
        np.add.at(table[rows], guesses.given[self._false_alarms], 1)
        return table[:-1]

    def state_rates(self) -> dict[str, Share]:
        """Among the faces found. "Masked" is properly masked: any other state gets a reminder."""
        dataset = self.comparison.dataset
        model = resolve_classes(self.comparison.model_names, {})
        if not {dataset.kind, model.kind} <= {Kind.TWO_STATE, Kind.THREE_STATE}:
            return {}
        found = self.confusion()[:-1, :-1]
        is_masked = [model.mapping[name] == MASKED for name in self.comparison.model_names]
        totals = dict(zip(dataset.names, found.sum(1).tolist(), strict=True))
        masked = dict(zip(dataset.names, found[:, is_masked].sum(1).tolist(), strict=True))
        rates = {"bare_called_masked": Share(masked[BARE], totals[BARE])}
        for key, state in (("masked_not_called_masked", MASKED), ("incorrect_caught", INCORRECT)):
            if state in totals:
                rates[key] = Share(totals[state] - masked[state], totals[state])
        return rates

    def recall_by_size(self, edges: Sequence[int] = SIZE_EDGES) -> dict[str, Share]:
        """By size in pixels of the source image."""
        names, bins = size_bins(self.comparison.truths.xyxy, edges)
        found, missed = (
            np.bincount(bins[rows], minlength=len(names)).tolist()
            for rows in (self._pairs[0], self._missed)
        )
        return {name: Share(a, a + b) for name, a, b in zip(names, found, missed, strict=True)}

    def worst(self, count: int) -> list[Mistake]:
        """`count` of each kind: the surest wrong classes and false alarms, the largest misses."""
        truths, guesses = self.comparison.truths, self.comparison.guesses
        truth, guess = self._pairs
        label = truths.class_id[truth]
        wrong = np.flatnonzero((label != guesses.class_id[guess]) & (label != UNKNOWN))
        claims = guesses.scores[guess[wrong], guesses.class_id[guess[wrong]]]
        wrong = wrong[np.argsort(-claims, kind="stable")[:count]]
        frames = np.array([sample.width * sample.height for sample in self.comparison.dataset])
        shares = areas(truths.xyxy[self._missed]) / frames[truths.image[self._missed]]
        missed = self._missed[np.argsort(-shares, kind="stable")[:count]]
        return [
            *(Mistake("wrong class", int(truth[row]), int(guess[row])) for row in wrong),
            *(Mistake("missed", row, None) for row in missed.tolist()),
            *(Mistake("false alarm", None, row) for row in self._false_alarms[:count].tolist()),
        ]
