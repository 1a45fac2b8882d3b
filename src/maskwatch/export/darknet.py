"""Darknet's cfg, weights and names files as a model, and back."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from maskwatch.darknet.cfg import Cfg
from maskwatch.darknet.reader import read_cfg, read_names
from maskwatch.darknet.weights import read_weights, write_weights
from maskwatch.darknet.writer import write_cfg
from maskwatch.errors import ModelError
from maskwatch.export.bundle import replacing_all
from maskwatch.inference.modelfile import ModelInfo
from maskwatch.nets.darknet import cfg_of, describe, get_weights, set_weights
from maskwatch.nets.weights import Model, build_network


def import_darknet(
    cfg: Path,
    weights: Path,
    names: Path | None = None,
    resize: Literal["stretch", "letterbox"] | None = None,
) -> Model:
    """Classes are numbered unless there is a names file. `resize` defaults to the cfg's."""
    layout = read_cfg(cfg)
    values = read_weights(weights, layout)
    numbers = tuple(map(str, range(layout.classes)))
    info = replace(
        describe(layout, cfg.stem, read_names(names, layout.classes) if names else numbers),
        exact_scaling=True,
        suppression="by_class",
        confidence="class_score",
        conf=0.25,  # both as in `darknet detector test`
        iou=0.45,
        provenance={"imported": [cfg.name, weights.name], "images_seen": values.seen},
    )
    network = build_network(info)
    set_weights(network, layout, values)
    return Model(network.eval(), replace(info, resize=resize or info.resize))


def export_darknet(model: Model, path: Path) -> None:
    """Write the cfg at `path`, and the weights and names beside it."""
    cfg = _cfg_for_darknet(model.info)
    with replacing_all(path, ".cfg", ".weights", ".names") as (cfg_file, weights, names):
        write_cfg(cfg, cfg_file)
        write_weights(get_weights(model.network, cfg), weights)
        names.write_bytes("".join(f"{name}\n" for name in model.info.names).encode())


def _cfg_for_darknet(info: ModelInfo) -> Cfg:
    if info.architecture.get("family") != "darknet":
        raise ModelError(f"{info.name}: only a network made from a cfg has a Darknet form")
    width, height = info.input_size(info.imgsz)
    cfg = cfg_of(info.architecture, len(info.names))
    return replace(cfg, width=width, height=height, letterbox=info.resize != "stretch")
