"""Find the faces in a photo archive on every core of a Ray cluster, and write them as Parquet.

RAY_ADDRESS names the cluster, whose machines must all see both folders at the same paths.
Without it, one is started on this machine.
"""

import os
from functools import partial
from pathlib import Path
from typing import Any

# Ray's name for "this machine only". Its ports would otherwise take anybody's code.
if "RAY_ADDRESS" not in os.environ:
    os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")

import pyarrow as pa
import ray
import typer

from maskwatch import Detector, MaskwatchError
from maskwatch.files import printable
from maskwatch.media.images import IMAGE_SUFFIXES, open_image
from maskwatch.media.sources import find_sources

PHOTOS_A_TASK = 1000
"""Some seconds of work, which is all that a lost machine costs."""

# Stated, since a part with no face or no error would otherwise get other types than the rest.
FACE = pa.struct({"xyxy": pa.list_(pa.float64()), "confidence": pa.float64(), "label": pa.string()})
SCHEMA = pa.schema(
    {
        "source": pa.string(),
        "width": pa.int32(),
        "height": pa.int32(),
        "faces": pa.list_(FACE),
        "error": pa.string(),
    }
)


def examine(detector: Detector, path: str) -> dict[str, Any]:
    row = {"source": printable(path)}
    try:
        photo = open_image(path)
        faces = detector(photo).to_list()
    except MaskwatchError as error:
        return row | {"error": printable(str(error))}
    return row | {"width": photo.width, "height": photo.height, "faces": faces}


def examine_all(detector: Detector, batch: pa.Table) -> pa.Table:
    paths = map(os.fsdecode, batch["path"].to_pylist())
    return pa.Table.from_pylist([examine(detector, path) for path in paths], SCHEMA)


def main(photos: Path, out: Path, model: str = "small") -> None:
    if out.exists():
        raise typer.BadParameter(f"{out} exists; choose a new folder")
    try:
        detector = Detector(model, threads=1)  # Ray gives each task one core
        # Only names travel. Ray's own listing would pass over a camera's _DSC0001.JPG.
        paths = [bytes(path) for path in find_sources(photos.absolute(), IMAGE_SUFFIXES)]
    except MaskwatchError as error:
        raise typer.BadParameter(str(error)) from error
    ray.init(os.environ.get("RAY_ADDRESS", "local"), include_dashboard=False)
    tasks = max(len(paths) // PHOTOS_A_TASK, int(ray.cluster_resources()["CPU"]))
    names = ray.data.from_arrow(pa.table({"path": paths})).repartition(min(tasks, len(paths)))
    found = names.map_batches(partial(examine_all, detector), batch_format="pyarrow")
    found.write_parquet(str(out.absolute()))


if __name__ == "__main__":
    typer.run(main)
