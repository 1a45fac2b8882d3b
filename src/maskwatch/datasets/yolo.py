"""YOLO: a text file an image, each line a class number and a box in fractions of the image."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from maskwatch.datasets.dataset import UNKNOWN, Defect, Sample
from maskwatch.datasets.entries import NO_IMAGE, Entry, Labels, number, numbered_lines
from maskwatch.datasets.folders import Folder, stem_of
from maskwatch.datasets.lists import listed_splits
from maskwatch.errors import DataError

NAMES_FILE = "classes.txt"

# Text files that lie among labels and are not labels.
_NOT_LABELS = re.compile(
    r"_?(classes|names|labels|train(val)?|val(id)?|test|readme.*|licen[cs]e|notes)"
)
# A box may overhang its image, but no fraction of an image is as large as this.
_SURELY_PIXELS = 2


def label_files(folder: Folder) -> list[str]:
    return [
        file
        for file in folder.files(".txt")
        if not _NOT_LABELS.fullmatch(stem_of(file)) or folder.images_of(file)
    ]


def read(
    folder: Folder, names: Sequence[str], listed: Iterable[tuple[str, str]] | None = None
) -> Labels:
    """`listed` gives each image to read and its split; by default, all that the folder holds."""
    labels = Labels("YOLO", names=list(names))
    files_of = defaultdict(list)
    for file in label_files(folder):
        if not (images := folder.images_of(file)):
            labels.defects.append(Defect(file, NO_IMAGE))
        elif not names and Path(file).stat().st_size:
            raise DataError(
                f"{folder.root}: YOLO labels with no names file are ambiguous, since public sets"
                " disagree on which class is 0; give the names in order, as in"
                f" --names face,face_mask, or one a line in {NAMES_FILE}"
            )
        for image in images:
            files_of[image].append((len(images) > 1, file))
    labelled_folders = {image.rpartition(os.sep)[0] for image in files_of}
    if listed is None:
        splits = listed_splits(folder)
        listed = ((image, splits.get(image) or folder.split_of(image)) for image in folder.images)
    for image, split in listed:
        # An `a.txt` that could be for `a.jpg` or `a.png` is for neither.
        files = [file for shared, file in files_of[image] if not shared]
        if len(files) == 1:
            with labels.noting_faults(files[0]):
                entry = Entry(image, files[0], split, relative=True)
                _parse(entry, names)
                labels.entries.append(entry)
        elif files_of[image]:
            rivals = ", ".join(file for _, file in files_of[image][:3])
            labels.defects.append(Defect(image, "unclear which labels it has, left out", rivals))
        elif image.rpartition(os.sep)[0] not in labelled_folders:  # likelier lost than faceless
            labels.defects.append(Defect(image, "no labels for its whole folder, left out"))
        else:
            labels.defects.append(Defect(image, "no label file, taken as background"))
            labels.entries.append(Entry(image, image, split))
    return labels


def _parse(entry: Entry, names: Sequence[str]) -> None:
    for at, line in numbered_lines(entry.source):
        try:
            class_id, *values = map(number, line.split())
            if not (class_id.is_integer() and 0 <= class_id < len(names)):
                raise ValueError(f"class {class_id:g} is not one of the {len(names)} named")
            entry.add(names[int(class_id)], _corners(values))
        except ValueError as error:
            raise ValueError(f"line {at}: {error}") from None


def _corners(values: list[float]) -> tuple[float, float, float, float]:
    # A fifth number is a detector's confidence. Longer rows may be outlines or key points.
    if len(values) not in (4, 5):
        raise ValueError(f"expected a class, x, y, width and height, not {len(values) + 1} numbers")
    if max(values[:4]) >= _SURELY_PIXELS:
        raise ValueError("coordinates are in pixels, but YOLO's are fractions from 0 to 1")
    x, y, width, height = values[:4]
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def label_text(sample: Sample) -> str:
    """One image's lines. YOLO has no way to write an ignored region or a face of unknown state."""
    keep = ~sample.ignore & (sample.class_id != UNKNOWN)
    fractions = sample.xyxy[keep].astype(float) / ([sample.width, sample.height] * 2)
    return "".join(
        f"{class_id} {(x1 + x2) / 2:.6f} {(y1 + y2) / 2:.6f} {x2 - x1:.6f} {y2 - y1:.6f}\n"
        for class_id, (x1, y1, x2, y2) in zip(
            sample.class_id[keep], fractions.tolist(), strict=True
        )
    )


def names_text(names: Sequence[str]) -> str:
    """The contents of `NAMES_FILE`."""
    return "".join(f"{name}\n" for name in names)
