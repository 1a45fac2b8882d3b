"""Which of an anchor head's predictions answer for which box."""

from collections.abc import Sequence

import torch
from torch import Tensor

from maskwatch.nets.heads import Head
from maskwatch.training import geometry
from maskwatch.training.targets import Targets

NOBODY = -1
_FIT_STEPS = 1000


class AnchorAssigner:
    """Gives each box the anchor that best fits its shape, in the cell that holds its centre.

    Any other anchor that fits better than `anchor_iou` answers for the box too. So do the two
    nearest cells, on levels whose `scale_xy` lets a centre reach that far.
    """

    def __init__(self, head: Head, anchor_iou: float = 1.0) -> None:
        self.anchor_iou = anchor_iou
        self.levels = head.levels
        self.anchors = torch.tensor([size for level in head.levels for size in level.anchors])

    def __call__(self, grids: Sequence[Sequence[int]], targets: Targets) -> Tensor:
        """(B, N) rows of `targets`, or NOBODY, for maps of these heights and widths.

        Where boxes compete, an object beats an ignored region, and then the better fit wins.
        """
        self.anchors = self.anchors.to(targets.xyxy)
        fit = shape_iou(geometry.sizes(targets.xyxy)[..., None, :], self.anchors)
        indices = torch.arange(len(self.anchors), device=fit.device)
        chosen = (indices == fit.argmax(-1, keepdim=True)) | (fit > self.anchor_iou)
        chosen &= (targets.is_object | targets.is_ignored)[..., None]

        # One integer holds a claim's strength and its row, so that a single maximum settles both.
        batch, boxes = targets.is_object.shape
        strength = ((fit + 2 * targets.is_object[..., None]) * _FIT_STEPS).long()
        rows = torch.arange(boxes, device=fit.device)[:, None]
        claims = torch.where(chosen, strength * boxes + rows, NOBODY)

        centres = geometry.centres(targets.xyxy)
        by_level = claims.split([len(level.anchors) for level in self.levels], -1)
        winners = []
        for level, (height, width), claim in zip(self.levels, grids, by_level, strict=True):
            count = len(level.anchors)
            cells, reached = _cells(centres / level.stride, height, width, level.scale_xy)
            places = cells[..., None] * count + indices[:count]
            offers = torch.where(reached[..., None], claim[..., None, :], NOBODY)
            winner = claims.new_full((batch, height * width * count), NOBODY)
            winners.append(winner.scatter_reduce(1, places.flatten(1), offers.flatten(1), "amax"))
        winner = torch.cat(winners, 1)
        return torch.where(winner == NOBODY, NOBODY, winner % boxes)


def shape_iou(a: Tensor, b: Tensor) -> Tensor:
    """IoU of (..., 2) widths and heights, as if the boxes had one centre."""
    common = torch.minimum(a, b).clamp(min=0).prod(-1)
    return common / (a.prod(-1).abs() + b.prod(-1) - common)


def _cells(centres: Tensor, height: int, width: int, scale_xy: float) -> tuple[Tensor, Tensor]:
    """(..., 3) indices of a centre's cell and the two nearest, and whether each can reach it."""
    x, y = centres.unbind(-1)
    column, row = x.floor().clamp(0, width - 1), y.floor().clamp(0, height - 1)
    beside = column + torch.where(x - column < 0.5, -1, 1)
    across = row + torch.where(y - row < 0.5, -1, 1)
    reached = [torch.ones_like(x, dtype=torch.bool)]
    for centre, cell, limit in ((x, beside, width), (y, across, height)):
        reached.append((cell >= 0) & (cell < limit) & ((centre - cell - 0.5).abs() < scale_xy / 2))
    cells = torch.stack([row * width + column, row * width + beside, across * width + column], -1)
    return cells.long().clamp(0, height * width - 1), torch.stack(reached, -1)
