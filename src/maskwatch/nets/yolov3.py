"""YOLOv3 on a choice of backbones, with a plain or a depthwise separable neck."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from maskwatch.nets import darknet53, mobilenet
from maskwatch.nets.blocks import ConvBlock
from maskwatch.nets.heads import AnchorHead, Level
from maskwatch.nets.network import Network

STRIDES = (8, 16, 32)
ANCHORS_PER_LEVEL = 3

BACKBONES: dict[str, Callable[[], list[nn.Sequential]]] = {
    "mobilenetv3-large": partial(mobilenet.stages, mobilenet.LARGE),
    "mobilenetv3-small": partial(mobilenet.stages, mobilenet.SMALL),
    "darknet53": darknet53.stages,
}


@dataclass(frozen=True)
class Neck:
    widths: Sequence[int]
    """Channels of the 1x1 convolutions at strides 8, 16 and 32; a 3x3 has twice as many."""
    pairs: int
    """How many times a 3x3 and a 1x1 follow the 1x1 that opens a convolution set."""
    separable: bool


NECKS = {
    "darknet53": Neck((128, 256, 512), pairs=2, separable=False),
    # The paper gives file sizes and no widths. A weight costs least at stride 32, so most go there.
    "mobilenetv3-large": Neck((64, 128, 752), pairs=1, separable=True),
    "mobilenetv3-small": Neck((24, 32, 96), pairs=1, separable=True),
}


class Backbone(nn.Sequential):
    """Five stages, each of which halves the resolution."""

    def forward(self, images: Tensor) -> list[Tensor]:
        """The maps at strides 8, 16 and 32."""
        features = [images]
        for stage in self:
            features.append(stage(features[-1]))
        return features[-3:]

    def widths(self) -> list[int]:
        norms = ([m for m in stage.modules() if isinstance(m, nn.BatchNorm2d)] for stage in self)
        return [stage[-1].num_features for stage in norms][-3:]


class YoloBody(nn.Module):
    """From the top down: concatenate the level above, a convolution set, a prediction branch."""

    def __init__(self, backbone: Backbone, neck: Neck) -> None:
        super().__init__()
        activation = mobilenet.RELU if neck.separable else darknet53.LEAKY_RELU
        block = partial(ConvBlock, activation=activation)

        def widen(width: int) -> nn.Module:
            if neck.separable:
                depthwise = block(width, width, 3, groups=width)
                return nn.Sequential(depthwise, block(width, 2 * width, 1))
            return block(width, 2 * width, 3)

        def convolution_set(inputs: int, width: int) -> nn.Sequential:
            layers = nn.Sequential(block(inputs, width, 1))
            for _ in range(neck.pairs):
                layers.extend([widen(width), block(2 * width, width, 1)])
            return layers

        widths = neck.widths
        carried = (*widths[:2], 0)
        self.backbone = backbone
        self.from_above = nn.ModuleList(block(widths[i + 1], widths[i], 1) for i in range(2))
        self.sets = nn.ModuleList(
            convolution_set(inputs + above, width)
            for inputs, above, width in zip(backbone.widths(), carried, widths, strict=True)
        )
        self.branches = nn.ModuleList(widen(width) for width in widths)

    def forward(self, images: Tensor) -> list[Tensor]:
        features = self.backbone(images)
        levels = [self.sets[2](features[2])]
        for index in (1, 0):
            above = F.interpolate(self.from_above[index](levels[0]), scale_factor=2.0)
            levels.insert(0, self.sets[index](torch.cat([above, features[index]], 1)))
        return [branch(level) for branch, level in zip(self.branches, levels, strict=True)]


def build(architecture: Mapping[str, Any], classes: int) -> Network:
    """`anchors` are nine widths and heights, smallest first."""
    neck = Neck(**architecture["neck"])
    body = YoloBody(Backbone(*BACKBONES[architecture["backbone"]]()), neck)
    anchors = iter(architecture["anchors"])
    levels = [
        Level(
            stride,
            tuple(tuple(next(anchors)) for _ in range(ANCHORS_PER_LEVEL)),
            architecture["scale_xy"],
        )
        for stride in STRIDES
    ]
    return Network(body, [2 * width for width in neck.widths], AnchorHead(levels, classes))
