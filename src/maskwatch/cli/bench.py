"""`maskwatch bench`"""

from typing import Annotated

from typer import Option

from maskwatch.cli import options
from maskwatch.cli.console import print_json, print_table


def command(
    model: Annotated[
        list[str] | None,
        Option("--model", "-m", help="A model to time; may be repeated.", show_default="bundled"),
    ] = None,
    imgsz: options.Imgsz = None,
    threads: options.Threads = None,
    backend: options.Backend = None,
    seconds: Annotated[float, Option(min=0, help="Time spent on each figure.")] = 1.0,
    json: options.Json = False,
) -> None:
    """Time models on this machine, from a 640x480 array to boxes."""
    from maskwatch import Detector
    from maskwatch.inference.modelfile import bundled_names
    from maskwatch.inference.timing import time_detector

    rows = []
    for name in model or bundled_names():
        detector = Detector(name, imgsz, threads=threads, backend=backend)
        timing = time_detector(detector, seconds)
        if json:
            settings = {"model": name, "imgsz": detector.imgsz, "threads": detector.threads}
            print_json(settings | timing._asdict())
        rows.append((name, detector.imgsz, detector.threads, *(f"{x:.1f}" for x in timing)))
    if not json:
        columns = "model", "imgsz", "threads", "ms, one thread", "ms, all", "frames/s, all"
        print_table(columns, rows)
