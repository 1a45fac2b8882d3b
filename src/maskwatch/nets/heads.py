"""Box decoding, written once for training and for every exported graph.

Each level's map holds, for each anchor, the channels x, y, w, h, objectness and one a class.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

OBJECTNESS = 4
"""The objectness channel: box channels come before it, class channels after."""

# Keeps exp() finite early in training; no real box is this many times its prior.
MAX_LOG_SCALE = 8.0


@dataclass(frozen=True)
class Level:
    """One output map."""

    stride: int
    anchors: tuple[tuple[float, float], ...]
    """Prior widths and heights, in input pixels."""
    scale_xy: float = 1.0
    """Darknet's `scale_x_y`: how far past its cell a centre may reach."""


class Priors(NamedTuple):
    """Where each of N predictions stands."""

    cell: Tensor  # (N, 2) column and row
    anchor: Tensor  # (N, 2) width and height in pixels
    stride: Tensor  # (N, 1)
    scale_xy: Tensor  # (N, 1)


class Predictions(NamedTuple):
    xyxy: Tensor  # (..., N, 4) input pixels
    objectness: Tensor  # (..., N)
    class_probabilities: Tensor  # (..., N, C)


class Head(ABC):
    """Reads a network's output maps. It has no weights."""

    def __init__(self, levels: Sequence[Level], classes: int) -> None:
        self.levels = tuple(levels)
        self.classes = classes
        self.channels = OBJECTNESS + 1 + classes

    @abstractmethod
    def centre_offset(self, raw_xy: Tensor, priors: Priors) -> Tensor:
        """A box's centre in cells, from its cell's top left corner."""

    @abstractmethod
    def class_probabilities(self, logits: Tensor) -> Tensor: ...

    def priors(self, level: Level, positions: Tensor) -> Priors:
        """The priors at (N, 3) positions of row, column and anchor index."""
        row, column, anchor = positions.unbind(1)
        cell = torch.stack([column, row], 1).float()
        ones = torch.ones_like(cell[:, :1])
        anchors = torch.tensor(level.anchors, dtype=torch.float32, device=positions.device)
        return Priors(cell, anchors[anchor], ones * level.stride, ones * level.scale_xy)

    def flatten(self, maps: Sequence[Tensor]) -> tuple[Tensor, Priors]:
        """Maps (B, A * K, H, W) as raw values (B, N, K), ordered by level, row, column, anchor."""
        raw, priors = [], []
        for level, level_map in zip(self.levels, maps, strict=True):
            batch, _, rows, columns = level_map.shape
            raw.append(level_map.permute(0, 2, 3, 1).reshape(batch, -1, self.channels))
            counts = (rows, columns, len(level.anchors))
            axes = [torch.arange(count, device=level_map.device) for count in counts]
            positions = torch.stack(torch.meshgrid(*axes, indexing="ij"), -1).reshape(-1, 3)
            priors.append(self.priors(level, positions))
        return torch.cat(raw, 1).float(), join(priors)

    def decode(self, raw: Tensor, priors: Priors) -> Predictions:
        """Raw values (..., N, K) as boxes and probabilities (YOLOv3-M3, equations 1 to 4)."""
        centre = (priors.cell + self.centre_offset(raw[..., :2], priors)) * priors.stride
        half = priors.anchor * raw[..., 2:4].clamp(max=MAX_LOG_SCALE).exp() / 2
        return Predictions(
            torch.cat([centre - half, centre + half], -1),
            raw[..., OBJECTNESS].sigmoid(),
            self.class_probabilities(raw[..., OBJECTNESS + 1 :]),
        )


class PointHead(Head):
    """One prediction a cell, whose centre may leave the cell, and exactly one class for each."""

    def __init__(self, strides: Sequence[int], classes: int) -> None:
        super().__init__([Level(s, ((3.0 * s, 3.0 * s),)) for s in strides], classes)

    def centre_offset(self, raw_xy: Tensor, priors: Priors) -> Tensor:
        return raw_xy + 0.5

    def class_probabilities(self, logits: Tensor) -> Tensor:
        return logits.softmax(-1)


class AnchorHead(Head):
    """YOLOv3's head: several anchors a cell, and an independent probability for each class."""

    def centre_offset(self, raw_xy: Tensor, priors: Priors) -> Tensor:
        return (raw_xy.sigmoid() - 0.5) * priors.scale_xy + 0.5

    def class_probabilities(self, logits: Tensor) -> Tensor:
        return logits.sigmoid()


def join(levels: Sequence[Priors]) -> Priors:
    return Priors(*(torch.cat(parts) for parts in zip(*levels, strict=True)))
