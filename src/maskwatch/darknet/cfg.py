"""A Darknet network as a checked value: if a `Cfg` exists, its layers fit together."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from maskwatch.darknet.layers import (
    IMAGE,
    Anchors,
    Convolution,
    Layer,
    MaxPool,
    Route,
    Shortcut,
    Upsample,
    Yolo,
)
from maskwatch.darknet.sections import LARGEST_NUMBER, Options
from maskwatch.errors import ModelError

MAX_LAYERS = 2_000
MAX_SIDE = 8_192
MAX_PARAMETERS = 500_000_000  # 2 GB, which is also the most that an ONNX file holds


class Shape(NamedTuple):
    channels: int
    stride: int
    """Input pixels to one cell of the map."""


@dataclass(frozen=True)
class Cfg:
    layers: tuple[Layer, ...]
    width: int = 416
    height: int = 416
    letterbox: bool = False
    training_options: Options = ()
    source: str = field(default="cfg", compare=False)
    """The file's name, for messages."""
    shapes: dict[int, Shape] = field(init=False, compare=False, repr=False)
    """What each layer puts out, and `IMAGE`."""

    def __post_init__(self) -> None:
        if len(self.layers) > MAX_LAYERS or max(self.width, self.height) > MAX_SIDE:
            raise ModelError(f"{self.source}: over {MAX_LAYERS} layers or {MAX_SIDE} pixels a side")
        object.__setattr__(self, "shapes", {IMAGE: Shape(3, 1)})
        for index, layer in enumerate(self.layers):
            try:
                self.shapes[index] = self._checked_shape(index, layer)
            except ValueError as problem:
                where = f"{self.source}, line {layer.line}" if layer.line else self.source
                raise ModelError(f"{where}: [{layer.section}] {problem}") from None
        if len({yolo.classes for yolo in self.yolos.values()}) != 1:
            raise ModelError(f"{self.source}: needs [yolo] layers, all with the same classes=")
        if self.parameters > MAX_PARAMETERS:
            raise ModelError(f"{self.source}: over {MAX_PARAMETERS:,} parameters")

    @property
    def convolutions(self) -> dict[int, Convolution]:
        return {i: layer for i, layer in enumerate(self.layers) if isinstance(layer, Convolution)}

    @property
    def yolos(self) -> dict[int, Yolo]:
        return {i: layer for i, layer in enumerate(self.layers) if isinstance(layer, Yolo)}

    @property
    def classes(self) -> int:
        return next(iter(self.yolos.values())).classes

    @property
    def stride(self) -> int:
        """An input's sides must be multiples of this."""
        return math.lcm(*(shape.stride for shape in self.shapes.values()))

    def kernel_shape(self, index: int) -> tuple[int, int, int, int]:
        """Filters, channels that each reads, height and width."""
        layer = self.layers[index]
        assert isinstance(layer, Convolution)
        return layer.filters, self.shapes[index - 1].channels // layer.groups, *(layer.size,) * 2

    def parameters_of(self, index: int) -> int:
        """The values that a layer has in a weights file: four a channel with batch norm."""
        layer = self.layers[index]
        if not isinstance(layer, Convolution):
            return 0
        per_filter = 4 if layer.batch_normalize else 1
        return math.prod(self.kernel_shape(index)) + per_filter * layer.filters

    def operations_of(self, index: int) -> int:
        """As Darknet counts them: two a multiply-add, one a value in a pooling window."""
        layer, (channels, stride) = self.layers[index], self.shapes[index]
        cells = (self.width // stride) * (self.height // stride)
        if isinstance(layer, Convolution):
            return 2 * math.prod(self.kernel_shape(index)) * cells
        return layer.size**2 * channels * cells if isinstance(layer, MaxPool) else 0

    @property
    def parameters(self) -> int:
        return sum(map(self.parameters_of, range(len(self.layers))))

    @property
    def megabytes(self) -> float:
        """Of float32 weights."""
        return 4 * self.parameters / 1e6

    @property
    def bflops(self) -> float:
        return sum(map(self.operations_of, range(len(self.layers)))) / 1e9

    def retargeted(self, classes: int, anchors: Anchors | None = None) -> Self:
        """The same body with outputs for another number of classes, or other anchors."""
        layers = list(self.layers)
        for index, yolo in self.yolos.items():
            layers[index] = yolo = replace(yolo, classes=classes, anchors=anchors or yolo.anchors)
            layers[index - 1] = replace(self.convolutions[index - 1], filters=yolo.channels)
        return replace(self, layers=tuple(layers))

    def _checked_shape(self, index: int, layer: Layer) -> Shape:
        for source in layer.inputs(index):
            if source not in self.shapes:
                raise ValueError(f"reads layer {source}, which does not come before it")
            nearby = self.layers[max(source, 0) : source + 2]
            if not isinstance(layer, Yolo) and any(isinstance(near, Yolo) for near in nearby):
                raise ValueError("reads a [yolo] or its convolution; route to an earlier layer")
        if isinstance(layer, Yolo):
            _check_output(layer, self.layers[index - 1] if index else None)
        shape = _output_shape(layer, [self.shapes[source] for source in layer.inputs(index)])
        if shape.channels > LARGEST_NUMBER:
            raise ValueError(f"has over {LARGEST_NUMBER} channels")
        if self.width % shape.stride or self.height % shape.stride:
            size = f"{self.width}x{self.height}"
            raise ValueError(f"has stride {shape.stride}, which must divide the input's {size}")
        return shape


def _output_shape(layer: Layer, inputs: list[Shape]) -> Shape:
    channels, stride = inputs[0]
    if any(shape.stride != stride for shape in inputs):
        raise ValueError(f"joins maps of different sizes (strides {[s.stride for s in inputs]})")
    match layer:
        case Convolution():
            if channels % layer.groups or layer.filters % layer.groups:
                counts = f"{channels} input channels and {layer.filters} filters"
                raise ValueError(f"groups={layer.groups} must divide its {counts}")
            _check_padding(layer, 2 * layer.padding)
            return Shape(layer.filters, stride * layer.stride)
        case MaxPool():
            _check_padding(layer, layer.padding)
            return Shape(channels, stride * layer.stride)
        case Upsample():
            if stride % layer.stride:
                raise ValueError(f"stride={layer.stride} must divide its input's stride, {stride}")
            return Shape(channels, stride // layer.stride)
        case Route():
            if layer.group_id >= layer.groups or any(s.channels % layer.groups for s in inputs):
                raise ValueError(f"groups={layer.groups} must divide its inputs, and pass group_id")
            return Shape(sum(shape.channels for shape in inputs) // layer.groups, stride)
        case Shortcut() if len(set(inputs)) > 1:
            counts = " and ".join(str(shape.channels) for shape in inputs[:4])
            raise ValueError(f"adds maps of {counts} channels, which is not supported")
    return inputs[0]


def _check_padding(layer: Convolution | MaxPool, both_sides: int) -> None:
    """Boxes are decoded by stride, so each map must be exactly its input's size over its stride."""
    if (both_sides - layer.size) // layer.stride != -1:
        window = f"size={layer.size} with stride={layer.stride} and padding={layer.padding}"
        raise ValueError(f"{window} crops or grows the map, which is not supported")


def _check_output(yolo: Yolo, before: Layer | None) -> None:
    if max(yolo.mask) >= len(yolo.anchors):
        raise ValueError(f"mask names anchor {max(yolo.mask)}, of {len(yolo.anchors)} from 0")
    if not isinstance(before, Convolution) or before.batch_normalize:
        raise ValueError("must follow a convolution without batch_normalize")
    if (before.size, before.stride, before.groups, before.activation) != (1, 1, 1, "linear"):
        raise ValueError("must follow a convolution of size=1, stride=1 and activation=linear")
    if before.filters != yolo.channels:
        raise ValueError(
            f"with {len(yolo.mask)} anchors and classes={yolo.classes} needs "
            f"filters={yolo.channels} in the convolution before it, not {before.filters}"
        )
