"""The shape that every detector has: a body, an output layer for each level, and a head."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from maskwatch.nets.heads import OBJECTNESS, Head, Predictions

# Nearly every cell is background; starting there keeps the first steps' loss in range.
INITIAL_OBJECTNESS = 0.01


class Network(nn.Module):
    """`body` turns images into one feature map for each of the head's levels."""

    def __init__(self, body: nn.Module, widths: Sequence[int], head: Head) -> None:
        super().__init__()
        self.body = body
        self.head = head
        self.outputs = nn.ModuleList(
            _output_layer(width, len(level.anchors), head.channels)
            for width, level in zip(widths, head.levels, strict=True)
        )

    def forward(self, images: Tensor) -> list[Tensor]:
        """RGB images (B, 3, H, W) in 0..1 to raw maps (B, anchors * channels, H / s, W / s)."""
        return [layer(level) for layer, level in zip(self.outputs, self.body(images), strict=True)]

    def predict(self, images: Tensor) -> Predictions:
        """Every cell's decoded prediction."""
        return self.head.decode(*self.head.flatten(self(images)))


def _output_layer(width: int, anchors: int, channels: int) -> nn.Conv2d:
    layer = nn.Conv2d(width, anchors * channels, 1)
    nn.init.normal_(layer.weight, std=0.01)
    bias = torch.zeros(anchors, channels)
    bias[:, OBJECTNESS] = math.log(INITIAL_OBJECTNESS / (1 - INITIAL_OBJECTNESS))
    layer.bias = nn.Parameter(bias.flatten())
    return layer
