"""Tell a data set's format from its path, and read it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from maskwatch.datasets import fddb, jsonl, voc, wider, yolo
from maskwatch.datasets.assemble import assemble
from maskwatch.datasets.dataset import Dataset
from maskwatch.datasets.entries import Labels
from maskwatch.datasets.folders import Folder
from maskwatch.errors import DataError


def load_dataset(
    path: str | os.PathLike[str],
    *,
    names: Sequence[str] | None = None,
    rename: Mapping[str, str] | None = None,
    allow_unlabelled: bool = False,
) -> Dataset:
    root = Path(os.path.abspath(path))
    if not root.exists():
        raise DataError(f"{path}: no such file or folder")
    return assemble(_read(root, names), Path(path), rename or {})


def _read(path, names) -> Labels:
    if path.is_file():
        return jsonl.read(path)
    folder = Folder(path)
    if files := wider.label_files_above(path):
        return wider.read(files, folder)
    for module in (wider, fddb):
        if files := [
            Path(f) for f in folder.files(".txt") if module.LABEL_FILE.fullmatch(Path(f).name)
        ]:
            return module.read(files, folder)
    if folder.files(".xml"):
        return voc.read(folder)
    return yolo.read(folder, names or ())
