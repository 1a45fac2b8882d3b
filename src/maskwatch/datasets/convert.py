"""Write a data set, images and all, as Pascal VOC, YOLO or COCO."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import yaml

from maskwatch.datasets import coco, voc, yolo
from maskwatch.datasets.dataset import UNKNOWN, Dataset, Sample
from maskwatch.datasets.folders import split_named
from maskwatch.errors import DataError

Format = Literal["voc", "yolo", "coco"]
TextFiles = Iterator[tuple[str | Path, str]]


def write_dataset(
    dataset: Dataset,
    folder: Path,
    to: Format,
    link: bool = False,
    on_image: Callable[[], object] = lambda: None,
) -> list[str]:
    """Make `folder`, which appears whole or not at all. Returns what the format could not hold."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise DataError(f"{folder}: already exists; choose a new or empty folder")
    losses: list[str] = []
    if to == "yolo":
        dataset, losses = _without_what_yolo_lacks(dataset)
    if len(set(dataset.group_kinds.values())) > 1:
        losses.append("groups are not kept, so those labelled with two states now pass as three")
    if odd := [name for name in dataset.splits if split_named(name) != name]:
        losses.append(f"only train, val and test are kept as splits, not {', '.join(odd)}")
    placed = dataset.having(_placed(dataset, to))

    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=folder.parent) as scratch:
        draft = Path(scratch, "set")
        for source, sample in zip(dataset, placed, strict=True):
            target = _with_parents(draft / sample.image)
            (os.symlink if link else shutil.copyfile)(source.image.absolute(), target)
            on_image()
        for name, text in {"voc": _voc, "yolo": _yolo, "coco": _coco}[to](placed):
            _with_parents(draft / name).write_text(text, "utf-8", "surrogateescape")
        if not folder.exists():
            draft.rename(folder)
        else:  # it may be the shell's own folder, so it stays
            for part in draft.iterdir():
                part.rename(folder / part.name)
    return losses


def _with_parents(file: Path) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    return file


def _without_what_yolo_lacks(dataset: Dataset) -> tuple[Dataset, list[str]]:
    """A face left out of a label file would be learned as background, so its image goes too."""
    kept = dataset.having(s for s in dataset if (s.ignore | (s.class_id != UNKNOWN)).all())
    if not kept:
        raise DataError(
            f"{dataset.path}: every image has a face of unknown state, which YOLO lacks"
        )
    losses = {
        "images with a face of unknown state": len(dataset) - len(kept),
        "ignored regions": sum(int(sample.ignore.sum()) for sample in kept),
    }
    return kept, [f"YOLO cannot hold {what}: {n:,} left out" for what, n in losses.items() if n]


def _placed(dataset: Dataset, to: Format) -> Iterator[Sample]:
    """Each sample at its place in the new folder, under a stem that no other has."""
    last_number: dict[str, int] = {}
    for sample in dataset:
        stem = wanted = sample.image.stem.strip().lstrip(".") or "image"
        while stem.casefold() in last_number:
            last_number[wanted.casefold()] += 1
            stem = f"{wanted}-{last_number[wanted.casefold()]}"
        last_number[stem.casefold()] = 1
        split = sample.split if split_named(sample.split) == sample.split else ""
        place = Path("JPEGImages") if to == "voc" else Path("images", split)
        yield replace(sample, image=place / (stem + sample.image.suffix), split=split)


def _voc(dataset: Dataset) -> TextFiles:
    yield yolo.NAMES_FILE, yolo.names_text(dataset.names)
    for sample in dataset:
        yield f"Annotations/{sample.image.stem}.xml", voc.label_text(sample, dataset.names)
    for name, part in dataset.splits.items():
        yield f"ImageSets/Main/{name}.txt", "".join(f"{sample.image.stem}\n" for sample in part)


def _yolo(dataset: Dataset) -> TextFiles:
    for sample in dataset:
        yield Path("labels", sample.split, f"{sample.image.stem}.txt"), yolo.label_text(sample)
    # Splits would hide the images that are in none.
    splits = dataset.splits if all(sample.split for sample in dataset) else {}
    settings: dict[str, object] = {name: f"images/{name}" for name in splits}
    settings["names"] = dict(enumerate(dataset.names))
    yield "data.yaml", yaml.safe_dump(settings, allow_unicode=True, sort_keys=False)


def _coco(dataset: Dataset) -> TextFiles:
    for split in sorted({sample.split for sample in dataset}):
        samples = (replace(s, image=Path(s.image.name)) for s in dataset if s.split == split)
        name = f"instances_{split}" if split else "instances"
        yield f"annotations/{name}.json", json.dumps(coco.document(samples, dataset.names))
