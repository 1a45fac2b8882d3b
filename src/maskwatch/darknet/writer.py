"""Writing cfg files that Darknet and OpenCV 4 read."""

from collections.abc import Iterable
from pathlib import Path

from maskwatch.darknet.cfg import Cfg
from maskwatch.darknet.layers import (
    Convolution,
    Dropout,
    Layer,
    MaxPool,
    Route,
    Shortcut,
    Upsample,
    Yolo,
)
from maskwatch.files import replacing


def write_cfg(cfg: Cfg, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_text(cfg_text(cfg), encoding="utf-8", newline="\n")


def cfg_text(cfg: Cfg) -> str:
    net = {"width": cfg.width, "height": cfg.height, "channels": 3}
    net |= {"letter_box": 1} if cfg.letterbox else {}
    sections = [_section("net", [*net.items(), *cfg.training_options])]
    for index, layer in enumerate(cfg.layers):
        options = [*_options(layer, index).items(), *layer.training_options]
        sections.append(f"# {index}\n{_section(layer.section, options)}")
    return "\n".join(sections)


def _section(name: str, options: Iterable[tuple[str, object]]) -> str:
    return f"[{name}]\n" + "".join(f"{k}={v}\n" for k, v in options if v is not None)


def _options(layer: Layer, index: int) -> dict[str, object]:
    """None stands for an option at its default, which older readers may not know."""
    match layer:
        case Convolution():
            centred = layer.padding == layer.size // 2
            return {
                "batch_normalize": 1 if layer.batch_normalize else None,
                "filters": layer.filters,
                "groups": layer.groups if layer.groups > 1 else None,
                "size": layer.size,
                "stride": layer.stride,
                **({"pad": 1} if centred else {"padding": layer.padding}),
                "activation": layer.activation,
            }
        case MaxPool():
            padding = layer.padding if layer.padding != layer.size - 1 else None
            return {"size": layer.size, "stride": layer.stride, "padding": padding}
        case Route():
            part = {"groups": layer.groups, "group_id": layer.group_id} if layer.groups > 1 else {}
            return {"layers": _list(source - index for source in layer.sources), **part}
        case Shortcut():
            sources = _list(source - index for source in layer.sources)
            return {"from": sources, "activation": layer.activation}
        case Upsample():
            return {"stride": layer.stride}
        case Dropout():
            return {"probability": layer.probability}
    assert isinstance(layer, Yolo)
    return {
        "mask": _list(layer.mask),
        "anchors": ", ".join(map(_list, layer.anchors)),
        "classes": layer.classes,
        "num": len(layer.anchors),
        "scale_x_y": layer.scale_x_y if layer.scale_x_y != 1 else None,
    }


def _list(numbers: Iterable[float]) -> str:
    return ",".join(str(number).removesuffix(".0") for number in numbers)
