"""`maskwatch anchors`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from maskwatch.cli import options
from maskwatch.cli.console import note, print_json, print_table
from maskwatch.cli.data import Data, Names, Rename, open_dataset
from maskwatch.errors import SettingsError


def command(
    data: Data,
    count: Annotated[int, Option("--count", "-k", min=1, max=64, help="How many anchors.")] = 9,
    imgsz: Annotated[int, Option(min=32, max=8192, help="The network's input size.")] = 416,
    stretch: Annotated[
        bool, Option("--stretch", help="Images are stretched to a square, not padded.")
    ] = False,
    seed: Annotated[int, Option(help="Of the first centres.")] = 0,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Plot them in this .png, .svg or .pdf.")
    ] = None,
    names: Names = None,
    rename: Rename = None,
    json: options.Json = False,
) -> None:
    """Choose anchor boxes for a data set, by k-means and k-means++."""
    from maskwatch.datasets.anchors import METHODS, box_sizes, cluster, mean_iou

    if output:
        if output.suffix.lower() not in (".png", ".jpg", ".svg", ".pdf"):
            raise SettingsError(f"{output}: a plot's name must end in .png, .jpg, .svg or .pdf")
        from maskwatch.metrics.plots import plot_anchors

    dataset = open_dataset(data, names, rename)
    if train := dataset.splits.get("train"):
        note(f"using the {len(train):,} images of the train split")
    boxes = box_sizes(train or dataset, imgsz, stretch)
    found = {str(name): cluster(boxes, count, name, seed).round().clip(1) for name in METHODS}

    rows = []
    for method, anchors in found.items():
        sizes, fit = anchors.astype(int).tolist(), mean_iou(boxes, anchors)
        rows.append([method, f"{fit:.3f}", ", ".join(f"{w},{h}" for w, h in sizes)])
        if json:
            print_json({"method": method, "imgsz": imgsz, "mean_iou": fit, "anchors": sizes})
    if not json:
        print_table(["method", "mean IoU", f"anchors at {imgsz}"], rows)
    if output:
        plot_anchors(boxes, found, output, imgsz)
        note(f"wrote {output}")
