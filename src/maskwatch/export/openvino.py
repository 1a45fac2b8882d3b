"""The ONNX contract in OpenVINO's own format: an `.xml` graph and a `.bin` of weights."""

from collections.abc import Sequence
from pathlib import Path

from maskwatch.cpu import usable_cores
from maskwatch.export.bundle import replacing_all
from maskwatch.export.onnx import Precision, build_onnx
from maskwatch.export.parity import ParityReport, check_parity
from maskwatch.inference.runtimes.openvino import OpenVinoRuntime, openvino, read_onnx
from maskwatch.nets.weights import Model


def export_openvino(
    model: Model, path: Path, photos: Sequence[Path] = (), *, precision: Precision = "float32"
) -> ParityReport:
    """Write `path` and its `.bin`, unless the result disagrees with PyTorch."""
    graph = read_onnx(build_onnx(model, photos, precision).SerializeToString())
    with replacing_all(path, ".xml", ".bin") as (xml, _):
        openvino.save_model(graph, xml, compress_to_fp16=False)
        return check_parity(model, OpenVinoRuntime(xml, "openvino", usable_cores()), photos[::-1])
