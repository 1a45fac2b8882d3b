"""Layers that several networks share."""

from collections import OrderedDict
from collections.abc import Callable

from torch import nn


class ConvBlock(nn.Sequential):
    """Convolution, batch norm and activation. By default, padding keeps size / stride."""

    conv: nn.Conv2d
    norm: nn.BatchNorm2d

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int = 3,
        stride: int = 1,
        *,
        groups: int = 1,
        dilation: int = 1,
        padding: int | None = None,
        activation: Callable[[], nn.Module] = lambda: nn.ReLU(inplace=True),
    ) -> None:
        if padding is None:
            padding = dilation * (kernel // 2)
        conv = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, groups, bias=False)
        norm = nn.BatchNorm2d(outputs, momentum=0.03)
        super().__init__(OrderedDict(conv=conv, norm=norm, activation=activation()))
