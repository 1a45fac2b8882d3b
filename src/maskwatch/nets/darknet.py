"""The network that a Darknet cfg describes."""

from collections import Counter, OrderedDict
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from maskwatch.darknet.cfg import Cfg
from maskwatch.darknet.layers import (
    IMAGE,
    Convolution,
    Dropout,
    MaxPool,
    Route,
    Shortcut,
    Upsample,
)
from maskwatch.darknet.reader import parse_cfg
from maskwatch.darknet.weights import Filters, Weights
from maskwatch.darknet.writer import cfg_text
from maskwatch.inference.modelfile import ModelInfo
from maskwatch.nets.blocks import ConvBlock
from maskwatch.nets.heads import AnchorHead, Level
from maskwatch.nets.network import Network

ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "linear": nn.Identity,
    "leaky": partial(nn.LeakyReLU, 0.1),
    "relu": nn.ReLU,
    "relu6": nn.ReLU6,
    "logistic": nn.Sigmoid,
    "swish": nn.SiLU,
    "mish": nn.Mish,
    "tanh": nn.Tanh,
    "elu": nn.ELU,
}


class Pool(nn.MaxPool2d):
    """Darknet's max-pool, whose padding may be uneven."""

    def __init__(self, layer: MaxPool) -> None:
        before = layer.padding // 2
        super().__init__(layer.size, layer.stride, before)
        self.overhang = max(layer.size - layer.stride - 2 * before, 0)
        self.activation: nn.Module = nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        if self.overhang:  # a copy of the edge changes no maximum, and unlike -inf it quantises
            x = F.pad(x, (0, self.overhang, 0, self.overhang), mode="replicate")
        pooled: Tensor = self.activation(super().forward(x))
        return pooled


class Join(nn.Module):
    def __init__(self, parts: list[slice] | None) -> None:
        super().__init__()
        self.parts = parts

    def forward(self, *maps: Tensor) -> Tensor:
        if self.parts:
            maps = tuple(x[:, part] for x, part in zip(maps, self.parts, strict=True))
        return torch.cat(maps, 1) if len(maps) > 1 else maps[0]


class Sum(nn.Module):
    def __init__(self, activation: nn.Module) -> None:
        super().__init__()
        self.activation = activation

    def forward(self, first: Tensor, *others: Tensor) -> Tensor:
        total: Tensor = self.activation(sum(others, first))
        return total


class DarknetBody(nn.Module):
    """Every layer but the [yolo]s and their convolutions, under its number in the cfg."""

    def __init__(self, cfg: Cfg) -> None:
        super().__init__()
        outputs = {index - back for index in cfg.yolos for back in (0, 1)}
        self.inputs = {i: layer.inputs(i) for i, layer in enumerate(cfg.layers)}
        self.levels = [index - 2 for index in cfg.yolos]
        self.layers = nn.ModuleDict(
            {str(i): _module(cfg, i) for i in self.inputs if i not in outputs}
        )
        readers = Counter(source for sources in self.inputs.values() for source in sources)
        for index, layer in cfg.convolutions.items():
            after = cfg.layers[index + 1 : index + 2]
            pooled = readers[index] == 1 and after and isinstance(after[0], MaxPool)
            if pooled and layer.activation == "leaky":
                # A rising function commutes with a maximum, and the pooled map is smaller.
                block, pool = self.layers[str(index)], self.layers[str(index + 1)]
                pool.activation, block.activation = block.activation, nn.Identity()

    def forward(self, images: Tensor) -> list[Tensor]:
        maps = {IMAGE: images}
        for name, layer in self.layers.items():
            maps[int(name)] = layer(*(maps[source] for source in self.inputs[int(name)]))
        return [maps[index] for index in self.levels]


def _module(cfg: Cfg, index: int) -> nn.Module:
    match layer := cfg.layers[index]:
        case Convolution(filters, size, padding, stride, groups):
            shape = (cfg.shapes[index - 1].channels, filters, size, stride)
            activation = ACTIVATIONS[layer.activation]
            if layer.batch_normalize:
                return ConvBlock(*shape, groups=groups, padding=padding, activation=activation)
            conv = nn.Conv2d(*shape, padding, groups=groups)
            return nn.Sequential(OrderedDict(conv=conv, activation=activation()))
        case MaxPool():
            return Pool(layer)
        case Route():
            parts = [layer.part(cfg.shapes[source].channels) for source in layer.sources]
            return Join(parts if layer.groups > 1 else None)
        case Shortcut():
            return Sum(ACTIVATIONS[layer.activation]())
        case Upsample():
            return nn.Upsample(scale_factor=float(layer.stride))
    assert isinstance(layer, Dropout)
    return nn.Dropout(layer.probability)


def architecture_of(cfg: Cfg) -> dict[str, Any]:
    return {"family": "darknet", "cfg": cfg_text(cfg)}


def describe(cfg: Cfg, name: str, names: tuple[str, ...]) -> ModelInfo:
    """Metadata with the cfg's input, which is stretched unless it says `letter_box=1`."""
    return ModelInfo(
        name,
        names,
        architecture_of(cfg),
        imgsz=max(cfg.width, cfg.height),
        stride=cfg.stride,
        resize="letterbox" if cfg.letterbox else "stretch",
        aspect=cfg.width / cfg.height,
    )


def cfg_of(architecture: Mapping[str, Any], classes: int) -> Cfg:
    """The model's class names decide the outputs' width, so fine-tuning may change them."""
    return parse_cfg(architecture["cfg"]).retargeted(classes)


def build(architecture: Mapping[str, Any], classes: int) -> Network:
    cfg = cfg_of(architecture, classes)
    levels = [
        Level(cfg.shapes[index].stride, tuple(yolo.anchors[i] for i in yolo.mask), yolo.scale_x_y)
        for index, yolo in cfg.yolos.items()
    ]
    widths = [cfg.shapes[index - 2].channels for index in cfg.yolos]
    return Network(DarknetBody(cfg), widths, AnchorHead(levels, classes))


def set_weights(network: Network, cfg: Cfg, weights: Weights) -> None:
    for index, tensors in _tensors(network, cfg).items():
        bias, norm, kernel = weights.filters[index]
        for tensor, values in zip(tensors, [bias, *norm, kernel], strict=True):
            tensor.copy_(torch.from_numpy(values))


def get_weights(network: Network, cfg: Cfg) -> Weights:
    filters = {}
    for index, (bias, *norm, kernel) in _tensors(network, cfg).items():
        rows = torch.stack(norm) if norm else bias.new_empty(0, len(bias))
        filters[index] = Filters(*(t.cpu().numpy().copy() for t in (bias, rows, kernel)))
    return Weights(filters)


def _tensors(network: Network, cfg: Cfg) -> dict[int, list[Tensor]]:
    """Each convolution's tensors, in a weights file's order."""
    state = network.state_dict()
    outputs = {index - 1: f"outputs.{level}" for level, index in enumerate(cfg.yolos)}
    keys = {}
    for index, layer in cfg.convolutions.items():
        conv = outputs.get(index, f"body.layers.{index}.conv")
        norm = [
            f"body.layers.{index}.norm.{name}"
            for name in ("bias", "weight", "running_mean", "running_var")
        ]
        keys[index] = [*(norm if layer.batch_normalize else [f"{conv}.bias"]), f"{conv}.weight"]
    return {index: [state[key] for key in own] for index, own in keys.items()}
