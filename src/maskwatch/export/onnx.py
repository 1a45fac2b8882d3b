"""Any network to the one ONNX contract (docs/models.md)."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import onnx
from torch import nn

from maskwatch.cpu import usable_cores
from maskwatch.errors import SettingsError
from maskwatch.export.calibration import calibrate
from maskwatch.export.graph import IMAGE, PIXELS, Graph, channels_last, trace, weights_of
from maskwatch.export.int8 import Int8Graph
from maskwatch.export.parity import ParityReport, check_parity, network_inputs, spread
from maskwatch.files import replacing
from maskwatch.inference.runtimes.onnxruntime import OnnxRuntime
from maskwatch.nets.folding import fold, norms_metadata
from maskwatch.nets.weights import Model, measured

Precision = Literal["float32", "float16", "int8"]
"""float16 halves the file; it still computes in float32."""

MAX_CALIBRATION_PHOTOS = 128


def best_precision(model: Model) -> Precision:
    """int8, except for MobileNetV3: its hard-swish layers lose accuracy and gain little speed."""
    layers = model.network.modules()
    return "float16" if any(isinstance(layer, nn.Hardswish) for layer in layers) else "int8"


def export_onnx(
    model: Model, path: Path, photos: Sequence[Path] = (), *, precision: Precision = "float32"
) -> ParityReport:
    """Write `path`, unless the result disagrees with PyTorch. int8 calibrates on `photos`."""
    with replacing(path) as scratch:
        scratch.write_bytes(build_onnx(model, photos, precision).SerializeToString())
        # From the list's other end: other photos than calibration saw, if there are enough.
        return check_parity(
            model, OnnxRuntime(scratch, "onnxruntime", usable_cores()), photos[::-1]
        )


def build_onnx(model: Model, photos: Sequence[Path], precision: Precision) -> onnx.ModelProto:
    info = replace(measured(model), precision=precision)
    body, decoder = trace(fold(model.network), info.stride)
    if precision != "int8":
        graph = _float_graph(body, halved=precision == "float16")
    elif photos:
        inputs = network_inputs(spread(photos, MAX_CALIBRATION_PHOTOS), info)
        graph = Int8Graph(body, calibrate(body, inputs))
    else:
        raise SettingsError("int8 needs photos to calibrate on: give a folder of them with --data")
    exported = graph.finish(decoder, len(info.names))
    onnx.helper.set_model_props(exported, info.to_metadata() | norms_metadata(model.network))
    onnx.checker.check_model(exported)
    return exported


def _float_graph(body: onnx.ModelProto, halved: bool) -> Graph:
    graph = Graph()
    graph.read_image(IMAGE, PIXELS)
    renamed = {}
    for name, values in weights_of(body).items():
        if halved and values.ndim == 4:
            stored = graph.constant(values.astype(np.float16), name)
            renamed[name] = graph.add("Cast", stored, to=onnx.TensorProto.FLOAT)
        else:
            graph.constant(values, name)
    maps = {output.name for output in body.graph.output}
    for node in body.graph.node:
        node.input[:] = [renamed.get(name, name) for name in node.input]
        graph.nodes.append(node)
        if (output := node.output[0]) in maps:
            del node.input[2:]  # the decoder adds this bias
            graph.add("Transpose", output, output=channels_last(output), perm=[0, 2, 3, 1])
    return graph
