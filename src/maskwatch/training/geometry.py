"""Differentiable overlap of boxes held as (..., 4) tensors of x1, y1, x2, y2.

The two arguments broadcast: `iou(a[:, None], b)` compares every pair.
"""

import math

import torch
from torch import Tensor

_TINY = 1e-7


def sizes(xyxy: Tensor) -> Tensor:
    return xyxy[..., 2:] - xyxy[..., :2]


def centres(xyxy: Tensor) -> Tensor:
    return (xyxy[..., :2] + xyxy[..., 2:]) / 2


def areas(xyxy: Tensor) -> Tensor:
    """Zero for a box that is inside out."""
    width, height = sizes(xyxy).clamp(min=0).unbind(-1)
    return width * height


def intersection(a: Tensor, b: Tensor) -> Tensor:
    width = torch.minimum(a[..., 2], b[..., 2]) - torch.maximum(a[..., 0], b[..., 0])
    height = torch.minimum(a[..., 3], b[..., 3]) - torch.maximum(a[..., 1], b[..., 1])
    return width.clamp(min=0) * height.clamp(min=0)


def iou(a: Tensor, b: Tensor) -> Tensor:
    common = intersection(a, b)
    return common / (areas(a) + areas(b) - common + _TINY)


def diou(a: Tensor, b: Tensor) -> Tensor:
    """IoU less the squared distance between centres, over the squared diagonal of the hull."""
    return iou(a, b) - _centre_penalty(a, b)


def ciou(a: Tensor, b: Tensor) -> Tensor:
    """DIoU less a penalty for a different aspect (YOLOv3-M3, equations 16 to 18).

    The loss is 1 - CIoU. Equation 19 prints the aspect term with the wrong sign.
    """
    overlap = iou(a, b)
    aspect = 4 / math.pi**2 * (_diagonal_angle(a) - _diagonal_angle(b)).square()
    alpha = (aspect / (1 - overlap + aspect + _TINY)).detach()
    return overlap - _centre_penalty(a, b) - alpha * aspect


OVERLAPS = {"iou": iou, "diou": diou, "ciou": ciou}


def _centre_penalty(a: Tensor, b: Tensor) -> Tensor:
    hull = torch.maximum(a[..., 2:], b[..., 2:]) - torch.minimum(a[..., :2], b[..., :2])
    return (centres(a) - centres(b)).square().sum(-1) / (hull.square().sum(-1) + _TINY)


def _diagonal_angle(xyxy: Tensor) -> Tensor:
    width, height = sizes(xyxy).unbind(-1)
    return torch.atan2(width, height + _TINY)
