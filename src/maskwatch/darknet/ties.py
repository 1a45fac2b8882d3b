"""Which convolutions must keep the same number of filters."""

from maskwatch.darknet.cfg import Cfg
from maskwatch.darknet.layers import IMAGE, Convolution, Route


def is_depthwise(cfg: Cfg, index: int) -> bool:
    layer = cfg.layers[index]
    channels = cfg.shapes[index - 1].channels
    return isinstance(layer, Convolution) and layer.groups == layer.filters == channels > 1


def tied_convolutions(cfg: Cfg) -> dict[int, set[int]]:
    """For each layer, the convolutions whose filters are its channels, one for one.

    A shortcut ties together the convolutions that it adds. A depthwise convolution passes its
    input's ties on. A route that joins or splits maps has none.
    """
    ties: dict[int, set[int]] = {IMAGE: set()}
    for index, layer in enumerate(cfg.layers):
        if isinstance(layer, Convolution) and not is_depthwise(cfg, index):
            ties[index] = {index}
        elif isinstance(layer, Route) and (len(layer.sources) > 1 or layer.groups > 1):
            ties[index] = set()
        else:
            merged = set().union(*(ties[source] for source in layer.inputs(index)))
            ties |= {other: merged for other, tied in ties.items() if not tied.isdisjoint(merged)}
            ties[index] = merged
    return ties
