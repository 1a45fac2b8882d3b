"""`maskwatch shrink`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from maskwatch.cli import options
from maskwatch.cli.console import note, print_json, print_table
from maskwatch.errors import SettingsError
from maskwatch.files import refuse_to_overwrite

if TYPE_CHECKING:
    from maskwatch.darknet.cfg import Cfg
    from maskwatch.darknet.shrink import Step


def command(
    cfg: Annotated[Path, Argument(help="A Darknet cfg file.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="The cfg to write.", show_default="a dry run")
    ] = None,
    weights: Annotated[
        Path | None, Option(help="The cfg's weights; those that still fit go beside the output.")
    ] = None,
    remove: Annotated[
        list[str] | None, Option(metavar="LAYERS", help="Layers to remove, such as 4,11-14.")
    ] = None,
    kernel: Annotated[
        list[str] | None, Option(metavar="LAYER=SIZE", help="Resize a convolution's kernel.")
    ] = None,
    filters: Annotated[
        list[str] | None, Option(metavar="LAYER=COUNT", help="Change a convolution's filter count.")
    ] = None,
    budget: Annotated[
        float | None, Option(metavar="MB", help="Propose further steps to reach this size.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Remove layers and resize filters of a Darknet network. With no steps, list its layers."""
    from maskwatch.darknet.budget import propose
    from maskwatch.darknet.carry import carry_weights
    from maskwatch.darknet.reader import read_cfg
    from maskwatch.darknet.shrink import shrink
    from maskwatch.darknet.weights import read_weights, write_weights
    from maskwatch.darknet.writer import write_cfg

    if output:
        _check_output(output, cfg, weights)
    before = read_cfg(cfg)
    values = read_weights(weights, before) if weights else None
    steps = _steps(remove or [], kernel or [], filters or [])
    if budget is not None:
        steps = propose(before, budget, tuple(steps))
    shrunk, rows = shrink(before, []), [_cost("before", before)]
    for step in steps:
        shrunk = shrunk.after(step)
        rows.append(_cost(str(step), shrunk.cfg))
    _print(rows if steps or output or budget else _layers(before), json)
    if output and values:
        carried = carry_weights(before, values, shrunk.cfg, shrunk.sources)
        write_weights(carried, output.with_suffix(".weights"))
        note(f"wrote {output.with_suffix('.weights')}; train from it to win back accuracy")
    if output:
        write_cfg(shrunk.cfg, output)
        note(f"wrote {output}")


def _check_output(output: Path, cfg: Path, weights: Path | None) -> None:
    if output.suffix != ".cfg":
        raise SettingsError(f"{output}: the output's name must end in .cfg")
    for written in (output, output.with_suffix(".weights")):
        refuse_to_overwrite([cfg, weights], written)


def _steps(remove: list[str], kernel: list[str], filters: list[str]) -> list["Step"]:
    """Removal comes first, as in the paper."""
    from maskwatch.darknet.cfg import MAX_LAYERS
    from maskwatch.darknet.shrink import Remove, SetFilters, SetKernel

    layers: set[int] = set()
    for span in (span for value in remove for span in value.split(",")):
        first, last = _pair("--remove", span if "-" in span else f"{span}-{span}", "-", "4,11-14")
        if not first <= last < MAX_LAYERS:
            raise SettingsError(f"--remove {span}: is not a range of layers")
        layers.update(range(first, last + 1))
    return [
        *([Remove(tuple(sorted(layers)))] if layers else []),
        *(SetKernel(*_pair("--kernel", value, "=", "10=1")) for value in kernel),
        *(SetFilters(*_pair("--filters", value, "=", "10=256")) for value in filters),
    ]


def _pair(option: str, value: str, separator: str, example: str) -> tuple[int, int]:
    try:
        first, second = map(int, value.split(separator))
    except ValueError:
        raise SettingsError(f"{option} takes whole numbers, as in {option} {example}") from None
    return first, second


def _cost(step: str, cfg: "Cfg") -> dict[str, Any]:
    return {"step": step, "parameters": cfg.parameters, "mb": cfg.megabytes, "bflops": cfg.bflops}


def _layers(cfg: "Cfg") -> list[dict[str, Any]]:
    rows = []
    for index, layer in enumerate(cfg.layers):
        channels, stride = cfg.shapes[index]
        size = getattr(layer, "size", None)
        rows.append(
            {
                "layer": index,
                "type": layer.section + (f" {size}x{size}" if size else ""),
                "reads": list(layer.inputs(index)) if index else [],
                "output": f"{cfg.width // stride}x{cfg.height // stride}x{channels}",
                "parameters": cfg.parameters_of(index),
                "bflops": cfg.operations_of(index) / 1e9,
            }
        )
    return rows


def _print(rows: list[dict[str, Any]], json: bool) -> None:
    if json:
        for row in rows:
            print_json(row)
        return
    headings = [{"mb": "MB", "bflops": "BFLOPs"}.get(key, key) for key in rows[0]]
    print_table(headings, (list(map(_cell, row.values())) for row in rows))


def _cell(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return format(value, {int: ",", float: ".3f"}.get(type(value), ""))
