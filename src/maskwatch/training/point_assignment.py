"""Which cells of a `PointHead` answer for which object: SimOTA (YOLOX), with fixed shapes.

Only the 3x3 cells round an object's centre compete for it, on the levels that suit its size.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from maskwatch.nets.heads import Predictions
from maskwatch.training.geometry import areas, centres, iou
from maskwatch.training.targets import Targets

SIDES_OF_STRIDE = {8: (0, 64), 16: (20, 160), 32: (56, float("inf"))}
"""The objects that a level may take, by the square root of their area. The ranges overlap."""

NEVER = 1e9
IGNORED_COST = 100.0  # an ignored box takes only the cells that no object wants


class Grid(NamedTuple):
    stride: int
    rows: int
    columns: int


class Assignment(NamedTuple):
    targets: Targets
    """(B, N) the box of each cell; it is neither object nor ignored at a background cell."""
    is_background: Tensor


@torch.no_grad()
def assign(predictions: Predictions, targets: Targets, grids: Sequence[Grid]) -> Assignment:
    cell, eligible, distance = _candidates(targets, grids)
    crop = torch.arange(len(cell), device=cell.device)[:, None, None]
    overlap = iou(predictions.xyxy[crop, cell], targets.xyxy[:, :, None]) * eligible
    cost = (
        distance
        - 0.5 * (predictions.objectness[crop, cell] + 1e-4).log()
        - 3 * (overlap + 1e-3).log()
        + IGNORED_COST * targets.is_ignored[..., None]
    )
    cost = torch.where(eligible, cost, NEVER)

    # An object that is already boxed well by many cells gets more of them.
    quota = (0.6 * overlap.sum(-1, keepdim=True)).floor().clamp(1, 9)
    rank = (cost[..., None, :] < cost[..., None]).sum(-1)
    claims = (eligible & (rank < quota)).flatten(1)

    # A cell that several objects claim goes to the cheapest.
    row = torch.arange(cell.shape[1], device=cell.device)[:, None].expand_as(cell).flatten(1)
    cell, cost = cell.flatten(1), torch.where(claims, cost.flatten(1), NEVER)
    cheapest = torch.full_like(predictions.objectness, NEVER).scatter_reduce(1, cell, cost, "amin")
    wins = claims & (cost <= cheapest.gather(1, cell) + 1e-3)
    winner = torch.full_like(cheapest, -1, dtype=torch.int64)
    winner = winner.scatter_reduce(1, cell, torch.where(wins, row, -1), "amax")

    taken, won = winner >= 0, targets.take(winner.clamp(min=0))
    won = Targets(won.xyxy, won.is_object & taken, won.is_ignored & taken, won.classes)
    return Assignment(won, ~taken & ~_inside_ignored(targets, grids))


def _candidates(targets: Targets, grids: Sequence[Grid]) -> tuple[Tensor, Tensor, Tensor]:
    """Each (B, G, 9 * levels): a cell, whether it may compete, its squared distance in cells."""
    neighbour = torch.arange(9, device=targets.xyxy.device)
    side = areas(targets.xyxy).sqrt()
    cells, eligible, distances, first = [], [], [], 0
    for stride, rows, columns in grids:
        x, y = (centres(targets.xyxy) / stride).split(1, -1)
        column, row = x.floor() + neighbour % 3 - 1, y.floor() + neighbour // 3 - 1
        least, most = SIDES_OF_STRIDE[stride]
        suits = (targets.is_object | targets.is_ignored) & (side >= least) & (side < most)
        exists = (column >= 0) & (column < columns) & (row >= 0) & (row < rows)
        eligible.append(exists & suits[..., None])
        cells.append(first + torch.where(exists, row * columns + column, 0).long())
        distances.append((column + 0.5 - x).square() + (row + 0.5 - y).square())
        first += rows * columns
    return torch.cat(cells, -1), torch.cat(eligible, -1), torch.cat(distances, -1)


def _inside_ignored(targets: Targets, grids: Sequence[Grid]) -> Tensor:
    """(B, N) cells whose centre is in an ignored region, which may hold a whole crowd."""
    left, top, right, bottom = targets.xyxy.split(1, -1)
    inside = []
    for stride, rows, columns in grids:
        x = (torch.arange(columns, device=left.device) + 0.5) * stride
        y = (torch.arange(rows, device=left.device) + 0.5) * stride
        across = (x > left) & (x < right) & targets.is_ignored[..., None]
        down = (y > top) & (y < bottom)
        inside.append((down.float().mT @ across.float()).flatten(1) > 0)
    return torch.cat(inside, 1)
