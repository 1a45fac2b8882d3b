"""Carrying weights over to a smaller or larger network, following each channel to where it went.

Widening a kernel or adding filters leaves the network's function as it was.
"""

from collections.abc import Mapping

import numpy as np

from maskwatch.arrays import Floats, Indices
from maskwatch.darknet.cfg import Cfg
from maskwatch.darknet.layers import IMAGE, Convolution, Route
from maskwatch.darknet.ties import is_depthwise, tied_convolutions
from maskwatch.darknet.weights import NORM_EPSILON, Filters, Weights

NEW = -1
"""In place of an old filter's or channel's index."""

Channels = dict[int, list[tuple[int, int] | None]]
"""For each layer's channels, the old layer and filter that make each, if any does."""


def carry_weights(old: Cfg, weights: Weights, new: Cfg, sources: Mapping[int, int]) -> Weights:
    """Weights for `new`, whose layer i was layer `sources[i]` of `old`. Other layers are fresh."""
    random = np.random.default_rng(0)
    ties = tied_convolutions(old)
    was: Channels = {IMAGE: [(IMAGE, colour) for colour in range(3)]}
    for index, shape in enumerate(old.shapes[i] for i in range(len(old.layers))):
        own = index in old.convolutions
        was[index] = [(index, i) for i in range(shape.channels)] if own else _moved(old, index, was)
    now, filters = {IMAGE: was[IMAGE]}, {}
    for index, layer in enumerate(new.layers):
        if not isinstance(layer, Convolution):
            now[index] = _moved(new, index, now)
            continue
        filters[index], now[index] = _fresh(new, index, random), [None] * layer.filters
        if (source := sources.get(index)) is None:
            continue
        columns = _matches(was[source - 1], now[index - 1])
        if is_depthwise(old, source):
            rows, columns = columns, np.zeros(1, np.int64)
        elif layer.groups == 1:
            rows = _strongest(weights, ties[source], layer.filters)
        elif new.kernel_shape(index)[:2] == old.kernel_shape(source)[:2]:
            rows, columns = (np.arange(count) for count in new.kernel_shape(index)[:2])
        else:
            continue  # its groups now split the channels elsewhere
        _copy(weights.filters[source], filters[index], rows, columns)
        now[index] = [None if row == NEW else (source, row) for row in rows.tolist()]
    return Weights(filters)


def _moved(cfg: Cfg, index: int, channels: Channels) -> list[tuple[int, int] | None]:
    layer = cfg.layers[index]
    if not isinstance(layer, Route):
        return channels[index - 1]
    inputs = [channels[source] for source in layer.sources]
    return [channel for own in inputs for channel in own[layer.part(len(own))]]


def _matches(was: list[tuple[int, int] | None], now: list[tuple[int, int] | None]) -> Indices:
    """Where each input channel used to be. If all are strangers, they are paired in order."""
    places = {channel: place for place, channel in enumerate(was)}
    if was == now or places.keys().isdisjoint(now):
        return _in_order(len(was), len(now))
    return np.array([places.get(channel, NEW) for channel in now])


def _in_order(old: int, new: int) -> Indices:
    return np.where(np.arange(new) < old, np.arange(new), NEW)


def _strongest(weights: Weights, tied: set[int], count: int) -> Indices:
    """The filters with the largest batch norm scale, or else kernel, summed over tied layers."""
    strength = np.sum(
        [
            np.abs(own.norm[0]) if len(own.norm) else np.abs(own.kernel).sum((1, 2, 3))
            for own in (weights.filters[index] for index in sorted(tied))
        ],
        axis=0,
    )
    if count >= len(strength):
        return _in_order(len(strength), count)
    return np.sort(np.argsort(-strength, kind="stable")[:count])


def _fresh(cfg: Cfg, index: int, random: np.random.Generator) -> Filters:
    """He's initialisation, and a batch norm that does nothing."""
    shape = cfg.kernel_shape(index)
    kernel = random.standard_normal(shape, np.float32)
    kernel *= np.sqrt(2 / kernel[0].size)
    rows = [1, 0, 1 - NORM_EPSILON] if cfg.convolutions[index].batch_normalize else []
    norm = np.outer(rows, np.ones(shape[0])).astype(np.float32)
    return Filters(np.zeros(shape[0], np.float32), norm, kernel)


def _copy(old: Filters, new: Filters, rows: Indices, columns: Indices) -> None:
    carried, rows = rows != NEW, rows[rows != NEW]
    kernel = _resized(old.kernel[rows][:, columns], new.kernel.shape[-1])
    kernel[:, columns == NEW] = 0
    new.bias[carried] = old.bias[rows]
    new.norm[:, carried] = old.norm[:, rows]
    new.kernel[carried] = kernel


def _resized(kernel: Floats, size: int) -> Floats:
    """Each tap goes to the nearest new one, which keeps the response to a flat map."""
    taps = np.arange(kernel.shape[-1])
    nearest = np.clip(taps + (size - len(taps)) // 2, 0, size - 1)
    resized = np.zeros((*kernel.shape[:2], size, size), np.float32)
    for row, column in np.ndindex(len(taps), len(taps)):
        resized[..., nearest[row], nearest[column]] += kernel[..., row, column]
    return resized
