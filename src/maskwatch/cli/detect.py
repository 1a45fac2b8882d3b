"""`maskwatch detect`"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from maskwatch.cli import options

SAVING = "Saving"


def command(
    sources: Annotated[
        list[str],
        Argument(help="Photos, videos, folders or globs; or one camera number or stream URL."),
    ],
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="A folder for annotated copies; or one image, .mp4, .csv or .jsonl file.",
            rich_help_panel=SAVING,
        ),
    ] = None,
    json: options.Json = False,
    csv: Annotated[bool, Option("--csv", help="Print one CSV row for each face.")] = False,
    crops: Annotated[
        bool, Option("--crops", help="Save each face in OUT/crops.", rich_help_panel=SAVING)
    ] = False,
    labels: Annotated[
        Literal["yolo", "voc"] | None,
        Option(help="Start a data set in OUT/dataset.", rich_help_panel=SAVING),
    ] = None,
    annotate: Annotated[
        bool, Option(help="Save annotated copies in OUT.", rich_help_panel=SAVING)
    ] = True,
    font: Annotated[
        str | None, Option(help="A font file for the captions.", rich_help_panel=SAVING)
    ] = None,
    every: Annotated[int, Option(min=1, help="Examine one video frame in this many.")] = 1,
    tile: Annotated[
        bool, Option("--tile", help="Also look closely, piece by piece, for distant faces.")
    ] = False,
    model: options.Model = "small",
    imgsz: options.Imgsz = None,
    conf: options.Conf = None,
    iou: options.Iou = None,
    threads: options.Threads = None,
    backend: options.Backend = None,
) -> None:
    """Find faces and their mask state in photos and video."""
    from maskwatch import Detector
    from maskwatch.cli.detect_job import DetectJob

    detector = Detector(model, imgsz, conf, iou, threads, backend, tile)
    job = DetectJob(detector, sources, output)
    job.choose_records(json, csv)
    job.choose_files(annotate, crops, labels, font)
    raise SystemExit(job.run(every))
