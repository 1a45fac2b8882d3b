"""Losses for YOLOv3's anchor head. The defaults are equations 6 to 9 of the YOLOv3-M3 paper."""

from collections.abc import Sequence
from typing import Literal

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat
from pydantic.dataclasses import dataclass
from torch import Tensor

from maskwatch.errors import SettingsError
from maskwatch.nets.heads import OBJECTNESS, Head
from maskwatch.training import geometry
from maskwatch.training.anchor_assignment import NOBODY, AnchorAssigner
from maskwatch.training.recipe import STRICT, Recipe, Share, checked
from maskwatch.training.targets import Loss, Targets, Terms

BOX_LOSSES = ("original", *geometry.OVERLAPS)


@dataclass(frozen=True, config=STRICT)
class Settings:
    """The keys of `Recipe.loss`."""

    scores: Literal["cross_entropy", "squared", "quality"] = "cross_entropy"
    """The loss of objectness and classes. `cross_entropy` is equations 8 and 9, and `squared` is
    equation 1 of the edge paper; both are summed over a crop. `quality` is a focal loss that trains
    objectness towards the box's IoU; it is averaged over the positives."""
    anchor_iou: Share = 1.0
    """Besides the best anchor, those whose shape fits a box better than this are positives."""
    ignore_iou: Share = 1.0
    """A prediction that overlaps a box by more than this is not background (`ignore_thresh`)."""
    min_size: NonNegativeFloat = 0.0
    """An object of fewer pixels a side is ignored."""
    box_weight: NonNegativeFloat = 5.0
    """The papers' lambda coord. Neither gives a value, so this and the next are YOLOv1's."""
    background_weight: NonNegativeFloat = 0.5
    """The papers' lambda noobj."""
    class_weight: NonNegativeFloat = 1.0


QUICK = {
    "scores": "quality",
    "anchor_iou": 0.3,
    "box_weight": 1.5,
    "background_weight": 1.0,
    "class_weight": 0.4,
}
"""Settings for a short schedule: several positives a face, and scores that rank boxes by fit."""


class AnchorLoss:
    def __init__(self, head: Head, box_loss: str, settings: Settings) -> None:
        self.head = head
        self.box_loss = box_loss
        self.settings = settings
        self.assign = AnchorAssigner(head, settings.anchor_iou)

    def __call__(self, maps: Sequence[Tensor], targets: Targets) -> Terms:
        settings = self.settings
        raw, priors = self.head.flatten(maps)
        boxes = self.head.decode(raw, priors).xyxy
        with torch.no_grad():
            targets = _ignoring_small(targets, settings.min_size)
            owner = self.assign([level.shape[2:] for level in maps], targets)
            matched = targets.take(owner.clamp(min=0))
            positive = (owner != NOBODY) & matched.is_object
            background = (owner == NOBODY) & ~self._overlaps_a_box(boxes, targets)
            wanted = positive.float()
            if settings.scores == "quality":
                wanted = wanted * geometry.iou(boxes, matched.xyxy)
            is_class, decided = matched.independent_classes()

        if self.box_loss == "original":
            box = _coordinate_error(boxes / priors.stride, matched.xyxy / priors.stride)
        else:
            box = 1 - geometry.OVERLAPS[self.box_loss](boxes, matched.xyxy)
        objectness = self._score_error(raw[..., OBJECTNESS], wanted)
        if settings.scores == "quality":
            objectness = objectness * (raw[..., OBJECTNESS].sigmoid() - wanted).square()
        classes = (self._score_error(raw[..., OBJECTNESS + 1 :], is_class) * decided).sum(-1)

        count = positive.sum().clamp(min=1) if settings.scores == "quality" else len(raw)
        terms = {
            "box": settings.box_weight * box * positive,
            "objectness": objectness * (positive + settings.background_weight * background),
            "class": settings.class_weight * classes * positive,
        }
        return {name: term.sum() / count for name, term in terms.items()}

    def _score_error(self, logits: Tensor, wanted: Tensor) -> Tensor:
        if self.settings.scores == "squared":
            return (logits.sigmoid() - wanted).square()
        return F.binary_cross_entropy_with_logits(logits, wanted, reduction="none")

    def _overlaps_a_box(self, boxes: Tensor, targets: Targets) -> Tensor:
        if self.settings.ignore_iou == 1:
            return torch.zeros_like(boxes[..., 0], dtype=torch.bool)
        labelled = targets.is_object | targets.is_ignored
        crops = zip(boxes, targets.xyxy, labelled, strict=True)  # one at a time, to bound memory
        best = [(geometry.iou(own[:, None], xyxy) * real).amax(-1) for own, xyxy, real in crops]
        return torch.stack(best) > self.settings.ignore_iou


def _coordinate_error(predicted: Tensor, true: Tensor) -> Tensor:
    """Equation 7, on boxes measured in cells as equations 1 to 4 measure them."""
    roots = [geometry.sizes(xyxy).clamp(min=1e-6).sqrt() for xyxy in (predicted, true)]
    shift = geometry.centres(predicted) - geometry.centres(true)
    return (shift.square() + (roots[0] - roots[1]).square()).sum(-1)


def _ignoring_small(targets: Targets, min_size: float) -> Targets:
    small = targets.is_object & (geometry.areas(targets.xyxy) < min_size**2)
    return targets._replace(
        is_object=targets.is_object & ~small, is_ignored=targets.is_ignored | small
    )


def build(head: Head, recipe: Recipe) -> Loss:
    if recipe.box_loss not in BOX_LOSSES:
        raise SettingsError(f"box_loss: {recipe.box_loss!r} is not one of {', '.join(BOX_LOSSES)}")
    return AnchorLoss(head, recipe.box_loss, checked(Settings, recipe.loss, "loss."))
