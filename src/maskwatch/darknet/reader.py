"""Reading cfg and names files. Defaults are those of Darknet's own parser.

An option is implemented, or only matters to Darknet's trainer, or is refused by name and line.
"""

from dataclasses import replace
from pathlib import Path

from maskwatch.darknet.cfg import Cfg
from maskwatch.darknet.layers import (
    ACTIVATIONS,
    Convolution,
    Dropout,
    Layer,
    MaxPool,
    Route,
    Shortcut,
    Upsample,
    Yolo,
)
from maskwatch.darknet.sections import LARGEST_NUMBER, Section, split_sections
from maskwatch.errors import ModelError, cause

MAX_TEXT_BYTES = 1 << 20  # the largest cfg that Darknet ships has 30 kB

TRAINING_OPTIONS = """
assisted_excitation beta_nms burnin_update clip cls_normalizer counters_per_class delta_normalizer
dont_update dropblock dropblock_size_abs dropblock_size_rel focal_loss grad_centr ignore_thresh
iou_loss iou_normalizer iou_thresh iou_thresh_kind jitter label_smooth_eps learning_rate max
max_delta nms_kind obj_normalizer objectness_smooth onlyforward random resize show_details
stopbackward train_only_bn truth_thresh
"""

OFF_AT_ZERO = """
antialiasing bin_output binary cbn coordconv dontload dontloadscales flipped maxpool_depth
new_coords rotate stretch stretch_sway sway xnor
"""
NEUTRAL_VALUES = {"dilation": 1, "scale": 1} | dict.fromkeys(OFF_AT_ZERO.split(), 0)


def read_cfg(path: Path) -> Cfg:
    return parse_cfg(_read_text(path), str(path))


def parse_cfg(text: str, source: str = "cfg") -> Cfg:
    sections = split_sections(text, source)
    if not sections or sections[0].name not in ("net", "network"):
        raise ModelError(f"{source}: not a Darknet cfg, which starts with [net]")
    net, *rest = sections
    width, height, letterbox = net.integer("width"), net.integer("height"), net.flag("letter_box")
    net.require_neutral({"channels": 3, "time_steps": 1})
    layers = tuple(_layer(section, index) for index, section in enumerate(rest))
    return Cfg(layers, width, height, letterbox, net.rest(), source)


def read_names(path: Path, classes: int) -> tuple[str, ...]:
    """One class name a line."""
    names = tuple(name for line in _read_text(path).splitlines() if (name := line.strip()))
    if len(names) != classes:
        raise ModelError(f"{path}: holds {len(names)} names, but the cfg has classes={classes}")
    return names


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
        if len(data) > MAX_TEXT_BYTES:
            raise ModelError(f"{path}: over {MAX_TEXT_BYTES:,} bytes, so not a cfg or names file")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise ModelError(f"{path}: {cause(error)}") from error
    except UnicodeDecodeError as error:
        raise ModelError(f"{path}: not UTF-8 text; save it as that") from error


def _layer(section: Section, index: int) -> Layer:
    layer: Layer
    match section.name:
        case "convolutional" | "conv":
            layer = _convolution(section)
        case "maxpool" | "max":
            stride = section.integer("stride", 1)
            size = section.integer("size", stride)
            layer = MaxPool(size, stride, section.integer("padding", size - 1, least=0))
        case "route":
            groups, part = section.integer("groups", 1), section.integer("group_id", 0, least=0)
            layer = Route(_sources(section, "layers", index), groups, part)
        case "shortcut":
            section.choice("weights_type", "none", ["none"])
            activation = section.choice("activation", "linear", ACTIVATIONS)
            layer = Shortcut(_sources(section, "from", index), activation)
        case "upsample":
            layer = Upsample(section.integer("stride", 2))
        case "dropout":
            layer = Dropout(section.real("probability", 0.2))
            if layer.probability > 1:
                section.refuse(f"[dropout] probability={layer.probability} is over 1")
        case "yolo":
            layer = _yolo(section)
        case _:
            section.refuse(f"[{section.name}] layers are not supported")
    section.require_neutral(NEUTRAL_VALUES)
    training_options = section.rest(TRAINING_OPTIONS.split())
    return replace(layer, training_options=training_options, line=section.line)


def _convolution(section: Section) -> Convolution:
    size, stride = section.integer("size", 1), section.integer("stride", 1)
    padding = section.integer("padding", 0, least=0)
    section.require_neutral({"stride_x": stride, "stride_y": stride})
    return Convolution(
        filters=section.integer("filters", 1),
        size=size,
        padding=size // 2 if section.flag("pad") else padding,
        stride=stride,
        groups=section.integer("groups", 1),
        batch_normalize=section.flag("batch_normalize"),
        activation=section.choice("activation", "logistic", ACTIVATIONS),
    )


def _sources(section: Section, key: str, index: int) -> tuple[int, ...]:
    numbers = section.numbers(key, int, -LARGEST_NUMBER)
    if min(numbers) < -index:
        section.refuse(f"[{section.name}] {key}={min(numbers)} is before the first layer")
    return tuple(number if number >= 0 else index + number for number in numbers)


def _yolo(section: Section) -> Yolo:
    count, sides = section.integer("num", 1), section.numbers("anchors", float, 0.01)
    if len(sides) < 2 * count:
        section.refuse(f"[yolo] num={count} needs {2 * count} numbers in anchors, not {len(sides)}")
    mask = section.numbers("mask", int, 0) if "mask" in section.options else tuple(range(count))
    section.require_neutral({"new_coords": 0})  # the weightier reason, where a cfg has both
    for kind, line in section.options.get("nms_kind", []):
        if kind not in ("default", "greedynms"):
            section.refuse(f"nms_kind={kind} in [yolo] is not supported", line)
    anchors = tuple(zip(sides[: 2 * count : 2], sides[1::2], strict=False))
    return Yolo(anchors, mask, section.integer("classes", 20), section.real("scale_x_y", 1.0))
