"""The layers of a Darknet network. Layers are numbered from 0, as Darknet prints them."""

from dataclasses import dataclass, field
from typing import ClassVar

from maskwatch.darknet.sections import Options

IMAGE = -1
"""The number of the layer before the first."""

ACTIVATIONS = ("linear", "leaky", "relu", "relu6", "logistic", "swish", "mish", "tanh", "elu")

Anchors = tuple[tuple[float, float], ...]


@dataclass(frozen=True, kw_only=True)
class Layer:
    section: ClassVar[str]
    training_options: Options = ()
    """Options that only Darknet's trainer reads, kept so that they can be written back."""
    line: int = field(default=0, compare=False)

    def inputs(self, index: int) -> tuple[int, ...]:
        """The layers that this one reads when it is layer `index`."""
        return (index - 1,)


@dataclass(frozen=True)
class Convolution(Layer):
    section = "convolutional"
    filters: int
    size: int
    padding: int
    stride: int = 1
    groups: int = 1
    batch_normalize: bool = True
    activation: str = "leaky"


@dataclass(frozen=True)
class MaxPool(Layer):
    section = "maxpool"
    size: int
    stride: int
    padding: int
    """Of both sides together; an odd one goes right and below."""


@dataclass(frozen=True)
class Route(Layer):
    """Joins the channels of earlier layers, or part `group_id` of `groups` of each."""

    section = "route"
    sources: tuple[int, ...]
    groups: int = 1
    group_id: int = 0

    def inputs(self, index: int) -> tuple[int, ...]:
        return self.sources

    def part(self, channels: int) -> slice:
        width = channels // self.groups
        return slice(self.group_id * width, (self.group_id + 1) * width)


@dataclass(frozen=True)
class Shortcut(Layer):
    """Adds earlier layers to the one before it."""

    section = "shortcut"
    sources: tuple[int, ...]
    activation: str = "linear"

    def inputs(self, index: int) -> tuple[int, ...]:
        return (index - 1, *self.sources)


@dataclass(frozen=True)
class Upsample(Layer):
    section = "upsample"
    stride: int = 2


@dataclass(frozen=True)
class Dropout(Layer):
    section = "dropout"
    probability: float


@dataclass(frozen=True)
class Yolo(Layer):
    section = "yolo"
    anchors: Anchors
    """Widths and heights of every level's anchors, in input pixels."""
    mask: tuple[int, ...]
    """Which of them this level predicts."""
    classes: int
    scale_x_y: float = 1.0

    @property
    def channels(self) -> int:
        return len(self.mask) * (5 + self.classes)
