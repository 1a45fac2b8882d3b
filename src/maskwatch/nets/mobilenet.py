"""MobileNetV3 as a detector's backbone: rows 1 to 16 of Table I of the YOLOv3-M3 paper."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch.nn.functional as F
from torch import Tensor, nn

from maskwatch.nets.blocks import ConvBlock

RELU = partial(nn.ReLU, inplace=True)
HARD_SWISH = nn.Hardswish
STEM_WIDTH = 16


class Row(NamedTuple):
    """One basic block."""

    kernel: int
    expanded: int
    outputs: int
    squeezed: int
    """Channels inside the squeeze-and-excitation; 0 for a block without one."""
    activation: Callable[[], nn.Module]
    stride: int


LARGE = (
    Row(3, 16, 16, 0, RELU, 1),
    Row(3, 64, 24, 0, RELU, 2),
    Row(3, 72, 24, 0, RELU, 1),
    Row(5, 72, 40, 24, RELU, 2),
    Row(5, 120, 40, 32, RELU, 1),
    Row(5, 120, 40, 32, RELU, 1),
    Row(3, 240, 80, 0, HARD_SWISH, 2),
    Row(3, 200, 80, 0, HARD_SWISH, 1),
    Row(3, 184, 80, 0, HARD_SWISH, 1),
    Row(3, 184, 80, 0, HARD_SWISH, 1),
    Row(3, 480, 112, 120, HARD_SWISH, 1),
    Row(3, 672, 112, 168, HARD_SWISH, 1),
    Row(5, 672, 160, 168, HARD_SWISH, 2),
    Row(5, 960, 160, 240, HARD_SWISH, 1),
    Row(5, 960, 160, 240, HARD_SWISH, 1),
)
SMALL = (
    Row(3, 16, 16, 8, RELU, 2),
    Row(3, 72, 24, 0, RELU, 2),
    Row(3, 88, 24, 0, RELU, 1),
    Row(5, 96, 40, 24, HARD_SWISH, 2),
    Row(5, 240, 40, 64, HARD_SWISH, 1),
    Row(5, 240, 40, 64, HARD_SWISH, 1),
    Row(5, 120, 48, 32, HARD_SWISH, 1),
    Row(5, 144, 48, 40, HARD_SWISH, 1),
    Row(5, 288, 96, 72, HARD_SWISH, 2),
    Row(5, 576, 96, 144, HARD_SWISH, 1),
    Row(5, 576, 96, 144, HARD_SWISH, 1),
)


class SqueezeExcite(nn.Module):
    """Weighs each channel by a gate that has seen the whole map."""

    def __init__(self, width: int, squeezed: int) -> None:
        super().__init__()
        self.reduce = nn.Conv2d(width, squeezed, 1)
        self.expand = nn.Conv2d(squeezed, width, 1)

    def forward(self, features: Tensor) -> Tensor:
        pooled = F.adaptive_avg_pool2d(features, 1)
        return features * F.hardsigmoid(self.expand(F.relu(self.reduce(pooled))))


class BasicBlock(nn.Module):
    """Figure 7: expand, filter each channel, gate, project; a shortcut if the shape stays."""

    def __init__(self, inputs: int, row: Row) -> None:
        super().__init__()
        width = row.expanded
        block = partial(ConvBlock, activation=row.activation)
        self.expand = block(inputs, width, 1) if width != inputs else nn.Identity()
        self.depthwise = block(width, width, row.kernel, row.stride, groups=width)
        self.gate = SqueezeExcite(width, row.squeezed) if row.squeezed else nn.Identity()
        self.project = ConvBlock(width, row.outputs, 1, activation=nn.Identity)
        self.shortcut = row.stride == 1 and inputs == row.outputs

    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = self.project(self.gate(self.depthwise(self.expand(features))))
        return result + features if self.shortcut else result


def stages(rows: tuple[Row, ...]) -> list[nn.Sequential]:
    """The layers that end at strides 2, 4, 8, 16 and 32."""
    result = [nn.Sequential(ConvBlock(3, STEM_WIDTH, 3, 2, activation=HARD_SWISH))]
    inputs = STEM_WIDTH
    for row in rows:
        if row.stride == 2:
            result.append(nn.Sequential())
        result[-1].append(BasicBlock(inputs, row))
        inputs = row.outputs
    return result
