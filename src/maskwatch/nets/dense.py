"""`small` and `large`: nothing but dense convolutions, which int8 kernels run near their peak.

Depthwise layers would be bound by memory, and residual sums would each need a requantisation.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn

from maskwatch.nets.blocks import ConvBlock
from maskwatch.nets.heads import PointHead
from maskwatch.nets.network import Network

STRIDES = (8, 16, 32)


@dataclass(frozen=True)
class Layout:
    widths: tuple[int, ...]
    """Backbone channels at strides 4, 8, 16 and 32."""
    depths: tuple[int, ...]
    """3x3 convolutions after the one that enters each of those stages."""
    neck: tuple[int, ...]
    """Channels at strides 8, 16 and 32."""


LAYOUTS = {
    "small": Layout(widths=(16, 32, 64, 96), depths=(1, 2, 2, 2), neck=(32, 48, 64)),
    "large": Layout(widths=(32, 64, 96, 128), depths=(1, 3, 3, 3), neck=(64, 96, 128)),
}


class DenseBody(nn.Module):
    """A plain backbone and a top-down neck. Stride 32 is dilated, to see close-ups whole."""

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        widths, neck = layout.widths, layout.neck
        self.stages = nn.ModuleList()
        for index, (width, depth) in enumerate(zip(widths, layout.depths, strict=True)):
            if index == 0:
                entry = ConvBlock(3, width, 4, 4, padding=0)
            else:
                entry = ConvBlock(widths[index - 1], width, 3, 2)
            dilations = [1] * (depth - 1) + [2 if index == len(widths) - 1 else 1]
            layers = [ConvBlock(width, width, dilation=dilation) for dilation in dilations]
            self.stages.append(nn.Sequential(entry, *layers))
        self.laterals = nn.ModuleList(
            nn.Identity() if width == out else ConvBlock(width, out, 1)
            for width, out in zip(widths[1:], neck, strict=True)
        )
        self.from_above = nn.ModuleList(ConvBlock(neck[i + 1], neck[i], 1) for i in range(2))
        self.blends = nn.ModuleList(
            ConvBlock(width, width, dilation=2 if stride == 32 else 1)
            for width, stride in zip(neck, STRIDES, strict=True)
        )

    def forward(self, images: Tensor) -> list[Tensor]:
        features = [images]
        for stage in self.stages:
            features.append(stage(features[-1]))
        levels: list[Tensor] = []
        for index in (2, 1, 0):
            level = self.laterals[index](features[index + 2])
            if levels:
                level = level + F.interpolate(self.from_above[index](levels[0]), scale_factor=2.0)
            levels.insert(0, self.blends[index](level))
        return levels


def build(architecture: Mapping[str, Any], classes: int) -> Network:
    layout = Layout(*(tuple(architecture[key]) for key in ("widths", "depths", "neck")))
    return Network(DenseBody(layout), layout.neck, PointHead(STRIDES, classes))
