"""Loss and mAP on held-back photos, seen as `Detector` would see them."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import torch
from torch import Tensor

from maskwatch.datasets import Dataset, hold_out
from maskwatch.detections import Detections
from maskwatch.inference.placement import Placement
from maskwatch.inference.runtimes import Candidates
from maskwatch.inference.selection import select
from maskwatch.media.images import open_image
from maskwatch.metrics import SCORE_FLOOR, Evaluation
from maskwatch.nets.weights import Model
from maskwatch.training.labels import Labels, tabulate
from maskwatch.training.stages import for_inference
from maskwatch.training.targets import Loss, Targets

MOST_CANDIDATES = 1000
"""A young network sees something everywhere, and suppressing all of that is slow."""


class Validator:
    """Scores a model's weights as they are when called, on at most `limit` photos."""

    def __init__(
        self, model: Model, datasets: Sequence[Dataset], loss: Loss | None, limit: int | None = None
    ) -> None:
        self.network, self.info, self.loss = for_inference(model.network), model.info, loss
        self.device = next(self.network.parameters()).device
        share = limit / sum(map(len, datasets)) if limit and datasets else 1
        self.datasets = [hold_out(d, share)[1] if share < 1 < len(d) else d for d in datasets]
        self.labels = [tabulate([d], self.info.names) if loss else None for d in self.datasets]

    def __call__(self) -> dict[str, float]:
        sums: Counter[str] = Counter()
        evaluations = [
            self._evaluate(*pair, sums) for pair in zip(self.datasets, self.labels, strict=True)
        ]
        if not evaluations:
            return {}
        photos = sum(map(len, self.datasets))
        terms = {f"val_{name}": total / photos for name, total in sums.items()}
        return (
            ({"val_loss": sum(terms.values())} if terms else {}) | terms | mean_scores(evaluations)
        )

    @torch.no_grad()
    def _evaluate(self, dataset: Dataset, labels: Labels | None, sums: Counter[str]) -> Evaluation:
        detections = []
        for index, sample in enumerate(dataset):
            frame = open_image(sample.image)
            placement = Placement.of(frame, self.info, self.info.imgsz)
            pixels = torch.tensor(placement.fill(frame), device=self.device)
            maps = self.network(pixels[None].permute(0, 3, 1, 2) / 255)
            detections.append(self._detections(maps, placement))
            if self.loss and labels:
                targets = Targets(*(t.to(self.device) for t in _targets(labels, index, placement)))
                sums.update({name: term.item() for name, term in self.loss(maps, targets).items()})
        return Evaluation(dataset, detections, self.info.suppression == "by_class")

    def _detections(self, maps: Sequence[Tensor], placement: Placement) -> Detections:
        head = self.network.head
        found = head.decode(*head.flatten(maps))
        best = found.objectness[0].topk(min(MOST_CANDIDATES, found.objectness.numel())).indices
        xyxy, objectness, probabilities = (field[0, best].cpu().numpy() for field in found)
        candidates = Candidates(placement.to_source(xyxy), objectness, probabilities)
        return select(candidates, self.info, SCORE_FLOOR, self.info.iou)


def mean_scores(evaluations: Sequence[Evaluation]) -> dict[str, float]:
    """Each set counts alike, as each has its own classes."""
    return {
        "map50": fmean(evaluation.map50 for evaluation in evaluations),
        "map75": fmean(evaluation.map75 for evaluation in evaluations),
    }


def _targets(labels: Labels, photo: int, placement: Placement) -> Targets:
    first, boxes, objects = (int(n[photo]) for n in (labels.first, labels.boxes, labels.objects))
    rank = torch.arange(max(boxes, 1))[None]
    scale = torch.tensor(placement.scaled * 2) / torch.tensor(placement.source * 2)
    xyxy = labels.xyxy[first + rank] * scale + torch.tensor(placement.offset * 2)
    is_object = rank < objects
    return Targets(xyxy, is_object, (rank < boxes) & ~is_object, labels.classes[first + rank])
