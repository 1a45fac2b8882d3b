"""Proposing the steps that bring a network within a size."""

from collections.abc import Iterator

from maskwatch.darknet.cfg import Cfg
from maskwatch.darknet.shrink import Remove, SetFilters, SetKernel, Shrunk, Step, shrink
from maskwatch.errors import SettingsError

FILTER_STEP = 8
"""Filter counts stay multiples of this, which vector instructions like."""


def propose(cfg: Cfg, megabytes: float, first: tuple[Step, ...] = ()) -> list[Step]:
    """Steps that start with `first` and end at or under `megabytes` of float32 weights.

    Like the paper, it always cuts the layer with the most parameters. It knows sizes only:
    what a cut costs in accuracy shows after training.
    """
    steps, shrunk = list(first), shrink(cfg, first)
    while not shrunk.cfg.megabytes <= megabytes:
        largest = sorted(shrunk.cfg.convolutions, key=shrunk.cfg.parameters_of, reverse=True)
        for index in largest:
            if cuts := dict(_cuts(shrunk, index)):
                break
        else:
            least = f"{shrunk.cfg.megabytes:.3f} MB"
            raise SettingsError(
                f"{cfg.source}: cannot reach {megabytes:g} MB; the least is {least}"
            )
        enough = [step for step, result in cuts.items() if result.cfg.megabytes <= megabytes]
        step = max(enough, key=lambda step: cuts[step].cfg.parameters, default=next(iter(cuts)))
        steps.append(step)
        shrunk = cuts[step]
    return steps


def _cuts(shrunk: Shrunk, index: int) -> Iterator[tuple[Step, Shrunk]]:
    """The valid cuts of one convolution and their results, the preferred one first."""
    cfg, number = shrunk.cfg, shrunk.kept[index]
    layer, inputs = cfg.convolutions[index], cfg.shapes[index - 1].channels
    half = SetFilters(number, max(layer.filters // 2 // FILTER_STEP, 1) * FILTER_STEP)
    steps: list[Step] = [half] if layer.filters > inputs else []
    if layer.stride == 1 and layer.groups == 1:  # a strided 1x1 would skip pixels
        steps.append(SetKernel(number, 1))
        if layer.size == 1 and layer.filters == inputs:
            steps.append(Remove((number,)))
    for step in dict.fromkeys([*steps, half]):
        try:
            result = shrunk.after(step)
        except SettingsError:
            continue
        if result.cfg.parameters < cfg.parameters:
            yield step, result
