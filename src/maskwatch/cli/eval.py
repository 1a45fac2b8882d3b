"""`maskwatch eval`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from maskwatch.cli import options
from maskwatch.cli.console import note, print_json, print_table
from maskwatch.cli.data import Data, Names, Rename, counting, open_dataset

if TYPE_CHECKING:
    from maskwatch.datasets import Dataset

Table = tuple[Sequence[str], Sequence[Sequence[object]]]


def command(
    data: Data,
    model: options.Model = "small",
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A folder for the scores, charts and worst errors."),
    ] = None,
    split: Annotated[
        str | None, Option(help="The split to score, or all.", show_default="val, test or all")
    ] = None,
    match: Annotated[
        str | None, Option(help="Score only the images whose names fit this, as in 'test_*'.")
    ] = None,
    conf: Annotated[
        float | None,
        Option(help="The threshold for counts; AP does not use it.", show_default="the model's"),
    ] = None,
    floor: Annotated[float, Option(min=0, max=1, help="The least confidence that AP sees.")] = 0.02,
    imgsz: options.Imgsz = None,
    iou: options.Iou = None,
    tile: Annotated[bool, Option("--tile", help="Also look at large images in pieces.")] = False,
    threads: options.Threads = None,
    backend: options.Backend = None,
    names: Names = None,
    rename: Rename = None,
    json: options.Json = False,
) -> None:
    """Score a model on labelled photos."""
    from maskwatch.inference.detector import Detector
    from maskwatch.metrics import evaluate
    from maskwatch.metrics.report import report, save_report

    detector = Detector(model, imgsz, conf, iou, threads, backend, tile)
    dataset = _chosen(open_dataset(data, names, rename), split, match)
    if output:
        output.mkdir(parents=True, exist_ok=True)
    with counting("detecting", len(dataset)) as advance:
        evaluation = evaluate(detector, dataset, floor=floor, on_image=advance)
    evaluation = replace(evaluation, conf=detector.conf)
    scores: dict[str, Any] = {
        "model": model,
        "imgsz": detector.imgsz,
        "floor": min(floor, detector.conf),
    }
    scores |= report(evaluation, 0.5 if conf is None else conf)

    if json:
        print_json(scores)
    else:
        for index, table in enumerate(_tables(scores)):
            print(end="\n" if index else "")
            print_table(*table)
    skipped = scores["skipped"] | (save_report(evaluation, scores, output) if output else {})
    for name, reason in skipped.items():
        note(f"left out {name}, which {reason}")
    note(
        f"wrote {output}" if output else "add -o FOLDER for charts and a sheet of the worst errors"
    )


def _chosen(dataset: "Dataset", split: str | None, match: str | None) -> "Dataset":
    from maskwatch.datasets.load import require_labels

    splits = dataset.splits
    split = split or next((name for name in ("val", "test") if name in splits), "all")
    chosen = dataset if split == "all" else dataset.split(split)
    chosen = chosen.matching(match) if match else chosen
    if len(chosen) < len(dataset):
        note(f"scoring {len(chosen):,} images of {split}" + (f" that fit {match}" if match else ""))
    require_labels(replace(chosen, defects=()))
    return chosen


def _percent(*values: float | None) -> list[str]:
    return ["-" if value is None else f"{100 * value:.1f}" for value in values]


def _tables(scores: dict[str, Any]) -> Iterator[Table]:
    if wider := scores.get("wider"):
        yield ["WIDER FACE", *wider], [["AP", *_percent(*wider.values())]]
    if fddb := scores.get("fddb"):
        yield (
            ["FDDB false positives", *map(str, fddb)],
            [["faces found", *_percent(*fddb.values())]],
        )

    classes = scores["classes"]
    rows = [[n, f"{c['labelled']:,}", *_percent(c["ap50"], c["ap75"])] for n, c in classes.items()]
    mean = ["mAP", "", *_percent(scores["map50"], scores["map75"])]
    yield ["Pascal VOC", "boxes", "AP50", "AP75"], [*rows, mean]
    if coco := scores.get("coco"):
        columns = ["COCO", "0.5:0.95", "0.5", "0.75", "small", "medium", "large"]
        yield columns, [["mAP", *_percent(*coco.values())]]

    darknet = scores["darknet"]
    counts = [f"{darknet[key]:,}" for key in ("tp", "fp", "fn")]
    ratios = _percent(*(darknet[key] for key in ("mean_iou", "precision", "recall", "f1", "map")))
    columns = ["Darknet", "TP", "FP", "FN", "mean IoU", "precision", "recall", "F1", "mAP"]
    yield columns, [[f"at {darknet['conf']:g}", *counts, *ratios]]

    at, sizes, confusion = f"at {scores['conf']:g}", scores["recall_by_size"], scores["confusion"]
    recall = [f"recall {at}", *_percent(*(size["rate"] for size in sizes.values()))]
    faces = ["faces", *(f"{size['of']:,}" for size in sizes.values())]
    yield ["Size in pixels", *sizes], [faces, recall]
    lines = zip(confusion["labelled"], confusion["counts"], strict=True)
    rows = [[name, *(f"{count:,}" for count in row)] for name, row in lines]
    yield [f"Labelled \\ called, {at}", *confusion["called"]], rows
    if rates := scores["rates"]:
        rows = [
            [
                name.replace("_", " "),
                *_percent(rate["rate"]),
                f"{rate['count']:,} of {rate['of']:,}",
            ]
            for name, rate in rates.items()
        ]
        yield ["Of the faces found", "%", "faces"], rows
