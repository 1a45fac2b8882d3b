"""WIDER FACE: one text file a split, naming each image, a count, and that many boxes."""

import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from maskwatch.datasets.dataset import Defect
from maskwatch.datasets.entries import Entry, Labels, number, numbered_lines, reading
from maskwatch.datasets.folders import Folder
from maskwatch.states import BARE

FORMAT = "WIDER FACE"
LABEL_FILE = re.compile(r"wider_face_(\w+?)_bbx_gt\.txt", re.I)

_IMAGE_FOLDER = re.compile(r"wider_(train|val)", re.I)
_INVALID_COLUMN = 7


def label_files_above(path: Path) -> list[Path]:
    """The labels of a folder within `WIDER_val` or `WIDER_train`, which lie outside it."""
    for folder in (path, *path.parents[:2]):
        if match := _IMAGE_FOLDER.fullmatch(folder.name):
            name = f"wider_face_{match[1]}_bbx_gt.txt"
            for place in ("wider_face_split/", "*/wider_face_split/", ""):
                if files := sorted(folder.parent.glob(place + name.lower())):
                    return files[:1]
    return []


def is_label_file(file: Path) -> bool:
    """By its content, for a copy under another name: the second line is a count."""
    with reading(file):
        return any(line.isdecimal() for _, line in numbered_lines(file)[1:2])


def read(files: list[Path], folder: Folder) -> Labels:
    labels = Labels(FORMAT, names=[BARE])
    for file in files:
        match = LABEL_FILE.fullmatch(file.name)
        with reading(file):
            for name, rows in counted_blocks(file):
                if not (image := labels.only_image(folder.locate(name), file, name)):
                    continue
                entry = Entry(image, str(file), match[1].lower() if match else "")
                for x, y, width, height, *attributes in rows:
                    if not any((x, y, width, height)):  # stands in for the faces that it lacks
                        continue
                    invalid = attributes[_INVALID_COLUMN - 4 :][:1] == [1]
                    if min(width, height) <= 0:
                        invalid = True
                        detail = f"{name}: {x:g} {y:g} {width:g} {height:g}"
                        labels.defects.append(Defect(str(file), "box is empty, ignored", detail))
                    entry.add(BARE, (x, y, x + max(width, 0), y + max(height, 0)), invalid)
                labels.entries.append(entry)
    return labels


def counted_blocks(file: Path, columns: int = 4) -> Iterator[tuple[str, list[list[float]]]]:
    """Each image's name and its rows, of at least `columns` numbers. FDDB is laid out alike."""
    lines = deque(numbered_lines(file))
    while lines:
        at, name = lines.popleft()
        try:
            at, count = lines.popleft()
            if not count.isdecimal():
                raise ValueError(f"expected the number of faces in {name}")
            rows = []
            for _ in range(int(count)):
                at, row = lines.popleft()
                rows.append([number(value) for value in row.split()])
                if len(rows[-1]) < columns:
                    raise ValueError(f"expected {columns} numbers or more")
        except IndexError:
            raise ValueError(f"ends before the last face of {name}") from None
        except ValueError as error:
            raise ValueError(f"line {at}: {error}") from None
        # An image with no faces is followed by a row of zeros, except in some edited copies.
        if not rows and lines and set(lines[0][1].split()) == {"0"}:
            lines.popleft()
        yield name, rows
