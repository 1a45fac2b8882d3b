"""Tell a data set's format from its path, and read it."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from maskwatch.datasets import coco, fddb, jsonl, voc, wider, yolo, yolo_project
from maskwatch.datasets.assemble import assemble
from maskwatch.datasets.dataset import Dataset, Defect
from maskwatch.datasets.entries import Entry, Labels
from maskwatch.datasets.folders import Folder, is_part_of_a_set, split_named
from maskwatch.errors import DataError, cause

UNLABELLED = "no labels"
FORMATS = "Pascal VOC, YOLO, COCO, WIDER FACE, FDDB or JSON lines"


def load_dataset(
    path: str | os.PathLike[str],
    *,
    names: Sequence[str] | None = None,
    rename: Mapping[str, str] | None = None,
    allow_unlabelled: bool = False,
) -> Dataset:
    """The set in a folder, or the one that a label or settings file describes.

    A defective file costs only its own image, and is listed in the set's `defects`.

    Args:
        names: the classes of YOLO labels, in order, where the set has no names file.
        rename: from a class as spelled to another, or to `unknown`, `ignore` or `drop`.
        allow_unlabelled: accept a set with no boxes, as pictures of background.
    """
    dataset = read_dataset(path, names, rename)
    require_labels(dataset, allow_unlabelled)
    return dataset


def require_labels(dataset: Dataset, allow_unlabelled: bool = False) -> None:
    """Training on a set whose labels went unread would run, and score zero."""
    if any(not sample.ignore.all() for sample in dataset):
        return
    if dataset.defects:
        raise DataError(f"{dataset.path}: has no usable labels; {dataset.problems()[0]}")
    if not (allow_unlabelled and dataset):
        raise DataError(f"{dataset.path}: has no labelled boxes; labels may be {FORMATS}")


def read_dataset(
    path: str | os.PathLike[str],
    names: Sequence[str] | None = None,
    rename: Mapping[str, str] | None = None,
) -> Dataset:
    """Whatever can be read, even if that is nothing."""
    root = Path(os.path.abspath(path))  # noqa: PTH100 (resolve() would rename a linked `images`)
    try:
        root.stat()
        labels = _read_folder(root, names) if root.is_dir() else _read_file(root, names)
    except OSError as error:
        raise DataError(f"{error.filename or path}: {cause(error)}") from error
    return assemble(labels, Path(path), rename or {})


def _read_file(file: Path, names: Sequence[str] | None) -> Labels:
    suffix, home = file.suffix.lower(), file.parent
    if suffix == ".jsonl":
        return jsonl.read(file)
    if suffix in yolo_project.SUFFIXES:
        return yolo_project.read(yolo_project.parse(file), names)
    if suffix == ".json":
        inside = is_part_of_a_set(home) and not split_named(home.name)
        return coco.read([file], Folder(home.parent if inside else home))
    for module, own_folder in ((wider, "wider_face_split"), (fddb, "fddb-folds")):
        if module.LABEL_FILE.fullmatch(file.name):
            folder = Folder(home.parent if home.name.lower() == own_folder else home)
            labels: Labels = module.read([file], folder)
            return labels
    if suffix == ".txt":
        folder = Folder(home)
        if wider.is_label_file(file):
            return wider.read([file], folder)
        listing = [(split_named(file.stem), file.name)]
        project = yolo_project.Project(file, yolo_project.find_names(folder), listing)
        return yolo_project.read(project, names)
    raise DataError(f"{file}: not a data set; give its folder, with labels in {FORMATS}")


def _read_folder(root: Path, names: Sequence[str] | None) -> Labels:
    folder = Folder(root)
    texts = folder.files(".txt")
    if files := wider.label_files_above(root) or _named(texts, wider.LABEL_FILE):
        return wider.read(files, folder)
    if files := _named(texts, fddb.LABEL_FILE):
        return fddb.read(files, folder)

    xml_count, text_count = (
        sum(bool(folder.images_of(file)) for file in files)
        for files in (folder.files(".xml"), texts)
    )
    if xml_count and xml_count >= text_count:
        labels = voc.read(folder, _names_if_clear(folder))
    elif files := coco.label_files(folder):
        labels = coco.read(files, folder)
    elif len(projects := yolo_project.find_projects(folder.files(*yolo_project.SUFFIXES))) == 1:
        labels = yolo_project.read(projects[0], names)
    elif text_count:
        labels = yolo.read(
            folder, yolo_project.choose_names(yolo_project.find_names(folder), names)
        )
    else:
        return _read_unpaired(folder)
    for count, other in ((xml_count, "Pascal VOC"), (text_count, "YOLO")):
        if count and labels.format != other:
            problem = f"also holds {other} labels, not read"
            labels.defects.append(Defect(str(root), problem, f"{count:,} files"))
    return labels


def _read_unpaired(folder: Folder) -> Labels:
    """A folder in which no label file has the name of an image."""
    if folder.files(".xml"):
        return voc.read(folder)
    if len(files := folder.files(".jsonl")) == 1:
        return jsonl.read(Path(files[0]))
    if not folder.images:
        raise DataError(f"{folder.root}: holds no images")
    # Photos whose labels we cannot read must not pass as background.
    if strays := [*yolo.label_files(folder), *folder.files(".json", ".jsonl", ".csv", ".mat")]:
        raise DataError(f"{strays[0]}: has the name of no image, or is not {FORMATS}")
    entries = [Entry(image, image, folder.split_of(image)) for image in folder.images]
    return Labels(UNLABELLED, entries)


def _named(files: list[str], pattern: re.Pattern[str]) -> list[Path]:
    return [Path(file) for file in files if pattern.fullmatch(file.rpartition(os.sep)[2])]


def _names_if_clear(folder: Folder) -> list[str]:
    """VOC labels name their own classes, so a faulty names file need not stop them."""
    try:
        return yolo_project.find_names(folder)
    except DataError:
        return []
