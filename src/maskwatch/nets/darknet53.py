"""Darknet-53 without its classifier: the backbone of the original YOLOv3."""

from functools import partial

from torch import Tensor, nn

from maskwatch.nets.blocks import ConvBlock

LEAKY_RELU = partial(nn.LeakyReLU, 0.1, inplace=True)
RESIDUAL_UNITS = {64: 1, 128: 2, 256: 8, 512: 8, 1024: 4}
"""How many units each stage has, by its width."""

_block = partial(ConvBlock, activation=LEAKY_RELU)


class ResidualUnit(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.reduce = _block(width, width // 2, 1)
        self.expand = _block(width // 2, width, 3)

    def forward(self, features: Tensor) -> Tensor:
        residual: Tensor = self.expand(self.reduce(features))
        return features + residual


def stages() -> list[nn.Sequential]:
    """The layers that end at strides 2, 4, 8, 16 and 32."""
    result = [
        nn.Sequential(_block(width // 2, width, 3, 2), *(ResidualUnit(width) for _ in range(units)))
        for width, units in RESIDUAL_UNITS.items()
    ]
    result[0].insert(0, _block(3, 32, 3))
    return result
