"""The three operations of *Face Detection with YOLO on Edge* (section 4.2), on any cfg.

Steps always name layers by their numbers in the cfg that shrinking started from.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from maskwatch.darknet.cfg import Cfg
from maskwatch.darknet.layers import IMAGE, Convolution, Layer, Route, Shortcut, Yolo
from maskwatch.darknet.ties import is_depthwise, tied_convolutions
from maskwatch.errors import ModelError, SettingsError


@dataclass(frozen=True)
class Remove:
    layers: tuple[int, ...]

    def __str__(self) -> str:
        return f"remove layer{'s' * (len(self.layers) > 1)} {', '.join(map(str, self.layers))}"


@dataclass(frozen=True)
class SetKernel:
    layer: int
    size: int

    def __str__(self) -> str:
        return f"make layer {self.layer} {self.size}x{self.size}"


@dataclass(frozen=True)
class SetFilters:
    layer: int
    filters: int

    def __str__(self) -> str:
        return f"give layer {self.layer} {self.filters} filters"


Step = Remove | SetKernel | SetFilters


class Shrunk(NamedTuple):
    cfg: Cfg
    kept: tuple[int, ...]
    """The first cfg's number for each layer that is left."""

    @property
    def sources(self) -> dict[int, int]:
        """As `carry_weights` takes them."""
        return dict(enumerate(self.kept))

    def after(self, step: Step) -> "Shrunk":
        try:
            if isinstance(step, Remove):
                cfg, left = _remove(self.cfg, {self._index(number) for number in step.layers})
                return Shrunk(cfg, tuple(self.kept[index] for index in left))
            index = self._index(step.layer)
            if index not in self.cfg.convolutions or index + 1 in self.cfg.yolos:
                raise ModelError(f"layer {step.layer} is not a convolution, or is an output")
            if isinstance(step, SetKernel):
                return Shrunk(_set_kernel(self.cfg, index, step.size), self.kept)
            return Shrunk(_set_filters(self.cfg, index, step.filters), self.kept)
        except ModelError as error:
            raise SettingsError(f"cannot {step}: {error}") from None

    def _index(self, number: int) -> int:
        if number not in self.kept:
            raise ModelError(f"there is no layer {number}, or it was removed")
        return self.kept.index(number)


def shrink(cfg: Cfg, steps: Iterable[Step]) -> Shrunk:
    shrunk = Shrunk(cfg, tuple(range(len(cfg.layers))))
    for step in steps:
        shrunk = shrunk.after(step)
    return shrunk


def _set_kernel(cfg: Cfg, index: int, size: int) -> Cfg:
    if size < 1 or size % 2 == 0:
        raise ModelError("a kernel's size must be odd and positive")
    layers = list(cfg.layers)
    layers[index] = replace(cfg.convolutions[index], size=size, padding=size // 2)
    return replace(cfg, layers=tuple(layers))


def _set_filters(cfg: Cfg, index: int, filters: int) -> Cfg:
    if filters < 1:
        raise ModelError("a convolution needs a filter")
    if not (tied := tied_convolutions(cfg)[index]):
        raise ModelError("it is depthwise; change the convolutions that feed it")
    layers = dict(enumerate(cfg.layers))
    layers |= {i: replace(cfg.convolutions[i], filters=filters) for i in tied}
    return _refitted(cfg, layers)


def _remove(cfg: Cfg, removed: Collection[int]) -> tuple[Cfg, list[int]]:
    """Also removes the layers that then lead to no [yolo]."""
    layers = {
        index: replace(layer, sources=tuple(_stand_in(cfg, s, removed) for s in layer.sources))
        if isinstance(layer, Route | Shortcut)
        else layer
        for index, layer in enumerate(cfg.layers)
        if index not in removed
    }
    needed = {index for index, layer in layers.items() if isinstance(layer, Yolo)}
    before = dict(zip(layers, [IMAGE, *layers], strict=False))
    for index, layer in reversed(layers.items()):
        if index in needed:
            needed |= {before[index] if s in removed else s for s in layer.inputs(index)}
    left = [index for index in layers if index in needed]
    return _refitted(cfg, {index: layers[index] for index in left}), left


def _stand_in(cfg: Cfg, source: int, removed: Collection[int]) -> int:
    """For a removed source, the nearest layer upstream of its shape, or else the nearest.

    The same shape keeps every later layer's weights fitting. It is also how the paper's
    `route -4` comes to read the pooled 256-channel map in 10m-YOLO.
    """
    upstream = [source]
    while (earlier := cfg.layers[upstream[-1]].inputs(upstream[-1])[0]) != IMAGE:
        upstream.append(earlier)
    left = [index for index in upstream if index not in removed]
    if not left:
        raise ModelError(f"nothing would be left to stand in for layer {source}")
    return next((index for index in left if cfg.shapes[index] == cfg.shapes[source]), left[0])


def _refitted(cfg: Cfg, layers: dict[int, Layer]) -> Cfg:
    """Renumber `layers`, keyed by their old numbers; depthwise ones take their input's width."""
    numbers = {old: new for new, old in enumerate(layers)}
    channels = {IMAGE: cfg.shapes[IMAGE].channels}
    fitted = []
    for index, (old, layer) in enumerate(layers.items()):
        if isinstance(layer, Route | Shortcut):
            layer = replace(layer, sources=tuple(numbers[source] for source in layer.sources))
        widths = [channels[source] for source in layer.inputs(index)]
        channels[index] = sum(widths) // layer.groups if isinstance(layer, Route) else widths[0]
        if isinstance(layer, Convolution):
            if is_depthwise(cfg, old):
                layer = replace(layer, filters=widths[0], groups=widths[0])
            channels[index] = layer.filters
        fitted.append(layer)
    return replace(cfg, layers=tuple(fitted))
