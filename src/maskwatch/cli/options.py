"""Options that mean the same in every command."""

from typing import Annotated

from typer import Option

Model = Annotated[
    str, Option("--model", "-m", help="A bundled name, a model file or a training run's folder.")
]
Imgsz = Annotated[
    int | None,
    Option(help="The long side that images are scaled to.", show_default="the model's"),
]
Conf = Annotated[
    float | None, Option(help="The least confidence to report.", show_default="the model's")
]
Iou = Annotated[
    float | None,
    Option(help="Boxes that overlap by more than this are one face.", show_default="the model's"),
]
Threads = Annotated[int | None, Option(help="Cores to use.", show_default="all")]
Backend = Annotated[
    str | None,
    Option(
        help="onnxruntime, openvino, ncnn, cuda or coreml.", show_default="by the model's format"
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
