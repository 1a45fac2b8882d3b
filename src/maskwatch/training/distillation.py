"""Learning from a teacher: its maps where the heads are alike, and otherwise its detections."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from maskwatch.datasets.dataset import Kind
from maskwatch.inference.modelfile import ModelInfo
from maskwatch.nets.heads import OBJECTNESS, Head, PointHead, Predictions
from maskwatch.states import BARE
from maskwatch.training.geometry import areas, diou, intersection, iou
from maskwatch.training.labels import agreement
from maskwatch.training.point_loss import quality_focal
from maskwatch.training.targets import Targets

LEAST_TAUGHT = 0.15
"""Below this objectness, the teacher's box and class mean nothing."""

# The teacher's detections that no label covers become objects if sure, and ignored if doubtful.
CANDIDATES, DOUBTFUL, SURE, SURE_OF_CLASS = 32, 0.35, 0.6, 0.9


def heads_alike(a: Head, b: Head) -> bool:
    return type(a) is type(b) and a.levels == b.levels


def match_maps(
    head: Head, maps: Sequence[Tensor], teacher: Head, taught: Sequence[Tensor], classes: bool
) -> Tensor:
    """The detection loss with the teacher's every cell as the label, and its classes if asked."""
    raw, priors = head.flatten(maps)
    wanted = teacher.decode(*teacher.flatten(taught))
    weight = wanted.objectness * (wanted.objectness > LEAST_TAUGHT)
    per_cell = 2 * (1 - diou(head.decode(raw, priors).xyxy, wanted.xyxy))
    if classes:
        logits, soft = raw[..., OBJECTNESS + 1 :], wanted.class_probabilities
        if isinstance(head, PointHead):
            divergence = F.kl_div(logits.log_softmax(-1), soft, reduction="none")
        else:
            divergence = F.binary_cross_entropy_with_logits(logits, soft, reduction="none")
        per_cell = per_cell + divergence.sum(-1)
    objectness = 2 * quality_focal(raw[..., OBJECTNESS], wanted.objectness)
    return (objectness + per_cell * weight).sum() / weight.sum().clamp(min=1)


def class_table(teacher: ModelInfo, student: ModelInfo) -> Tensor:
    """`agreement` of the student's classes with the teacher's."""
    kind = Kind.FACES if teacher.names == (BARE,) else Kind.OTHER
    if teacher.tells_mask_state:
        kind = Kind.THREE_STATE if len(teacher.names) == 3 else Kind.TWO_STATE
    return torch.from_numpy(agreement(teacher.names, kind, student.names))


def add_detections(targets: Targets, seen: Predictions, table: Tensor, least: float) -> Targets:
    """Fill in what the labels lack: missed objects, and unknown classes from `least` pixels up."""
    crop = torch.arange(len(seen.xyxy), device=table.device)[:, None]
    score, cell = seen.objectness.topk(min(8 * CANDIDATES, seen.objectness.shape[1]))
    xyxy = seen.xyxy[crop, cell]
    # Suppression in one pass: any better box strikes a box out, even if it is struck out itself.
    struck = iou(xyxy[:, :, None], xyxy[:, None]).triu(1).amax(1) > 0.3
    score, kept = (score * ~struck).topk(min(CANDIDATES, score.shape[1]))
    xyxy = xyxy[crop, kept]
    sureness, class_id = seen.class_probabilities[crop, cell[crop, kept]].max(-1)
    legible = (score > SURE) & (sureness > SURE_OF_CLASS) & (areas(xyxy) >= least**2)
    classes = table[torch.where(legible, class_id, len(table) - 1)]

    pair = targets.xyxy[:, :, None], xyxy[:, None]
    overlap, nearest = (iou(*pair) * legible[:, None]).max(2)
    learns_class = targets.is_object & ~targets.class_known & (overlap > 0.5)
    own_classes = torch.where(learns_class[..., None], classes[crop, nearest], targets.classes)

    covered = intersection(*pair) > 0.3 * torch.minimum(areas(pair[0]), areas(pair[1]))
    is_new = ~(covered & (targets.is_object | targets.is_ignored)[..., None]).any(1)
    is_object = is_new & (score > SURE)
    found = Targets(xyxy, is_object, is_new & (score > DOUBTFUL) & ~is_object, classes)
    own = Targets(targets.xyxy, targets.is_object, targets.is_ignored, own_classes)
    return Targets(*[torch.cat(fields, 1) for fields in zip(own, found, strict=True)])
