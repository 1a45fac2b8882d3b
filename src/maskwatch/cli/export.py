"""`maskwatch export`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from maskwatch.errors import SettingsError
from maskwatch.files import refuse_to_overwrite

if TYPE_CHECKING:
    from maskwatch.export.onnx import Precision
    from maskwatch.export.parity import ParityReport
    from maskwatch.nets.weights import Model

Format = Literal["onnx", "onnx-fp16", "onnx-int8", "openvino", "openvino-int8", "ncnn", "darknet"]

ENDINGS = {
    "onnx": ".float32.onnx",
    "onnx-fp16": ".float16.onnx",
    "onnx-int8": ".int8.onnx",
    "openvino": ".float32.xml",
    "openvino-int8": ".int8.xml",
    "ncnn": ".ncnn.param",
    "darknet": ".darknet.cfg",
}
# The other files that a format writes beside its main one.
COMPANIONS = {".xml": (".bin",), ".param": (".bin", ".json"), ".cfg": (".weights", ".names")}


def command(
    model: Annotated[
        str, Argument(help="A bundled name, a run's folder, a model file or a Darknet cfg.")
    ],
    format: Annotated[Format, Option("--format", "-f", help="What to write.")] = "onnx",
    output: Annotated[
        Path | None, Option("--output", "-o", help="A file or a folder.", show_default="here")
    ] = None,
    data: Annotated[
        Path | None,
        Option(help="Photos or a data set, to check the result on and to calibrate int8."),
    ] = None,
    imgsz: Annotated[int | None, Option(min=32, max=8192, help="The result's input size.")] = None,
    weights: Annotated[Path | None, Option(help="A Darknet cfg's weights.")] = None,
    names: Annotated[Path | None, Option(help="A Darknet cfg's class names, one a line.")] = None,
    resize: Annotated[
        Literal["stretch", "letterbox"] | None,
        Option(help="How a Darknet network was fed.", show_default="the cfg's, or stretch"),
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace an earlier export.")] = False,
) -> None:
    """Convert a model for another runtime, and check the result against PyTorch."""
    from dataclasses import replace

    from maskwatch.nets.weights import Model, load_weights

    if Path(model).suffix.lower() == ".cfg":
        from maskwatch.export.darknet import import_darknet

        weights = weights or Path(model).with_suffix(".weights")
        loaded = import_darknet(Path(model), weights, names, resize)
    elif weights or names or resize:
        raise SettingsError("--weights, --names and --resize go with a Darknet .cfg file")
    else:
        loaded = load_weights(model)
    if imgsz:
        loaded = Model(loaded.network, replace(loaded.info, imgsz=imgsz))

    path = _destination(output or Path(), Path(model).resolve().stem + ENDINGS[format])
    for file in [path, *map(path.with_suffix, COMPANIONS.get(path.suffix, ()))]:
        refuse_to_overwrite([Path(model), weights, names], file)
        if file.exists() and not force:
            raise SettingsError(f"{file}: exists; choose another --output, or add --force")
    report = _export(loaded, format, path, _photos(data) if data else [])
    print(f"{path}: {report}" if report else path)


def _destination(output: Path, default_name: str) -> Path:
    suffix = Path(default_name).suffix
    if output.is_dir() or not output.suffix:
        return output / default_name
    if output.suffix != suffix:
        raise SettingsError(f"{output}: this format's file name ends in {suffix}")
    return output


def _photos(data: Path) -> list[Path]:
    from maskwatch.media.images import IMAGE_SUFFIXES
    from maskwatch.media.sources import find_sources

    if data.is_file() and data.suffix.lower() not in IMAGE_SUFFIXES:
        from maskwatch.datasets import load_dataset

        return [sample.image for sample in load_dataset(data, allow_unlabelled=True).samples]
    return find_sources(data, IMAGE_SUFFIXES)


def _export(
    model: "Model", format: Format, path: Path, photos: list[Path]
) -> "ParityReport | None":
    match format:
        case "darknet":
            from maskwatch.export.darknet import export_darknet

            export_darknet(model, path)
            return None  # the same numbers in another order: nothing to compare
        case "ncnn":
            from maskwatch.export.ncnn import export_ncnn

            return export_ncnn(model, path, photos)
        case "openvino" | "openvino-int8":
            from maskwatch.export.openvino import export_openvino

            return export_openvino(model, path, photos, precision=_precision(format))
        case _:
            from maskwatch.export.onnx import export_onnx

            return export_onnx(model, path, photos, precision=_precision(format))


def _precision(format: Format) -> "Precision":
    return "int8" if format.endswith("int8") else "float16" if "fp16" in format else "float32"
