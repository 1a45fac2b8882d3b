"""FDDB: ten folds of ellipses. Each becomes the smallest upright box that holds it."""

import math
import os
import re
from pathlib import Path

from maskwatch.datasets.entries import Entry, Labels, reading
from maskwatch.datasets.folders import Folder
from maskwatch.datasets.wider import counted_blocks
from maskwatch.states import BARE

FORMAT = "FDDB"
LABEL_FILE = re.compile(r"fddb-(fold-\d+)-ellipselist\.txt", re.I)


def read(files: list[Path], folder: Folder) -> Labels:
    labels = Labels(FORMAT, names=[BARE])
    for file in files:
        match = LABEL_FILE.fullmatch(file.name)
        with reading(file):
            for name, rows in counted_blocks(file, columns=5):
                # Many days' folders hold an image of the same name, so a part of it is not enough.
                ending = os.path.normpath(f"/{name}").casefold()
                images = [image for image in folder.locate(name) if ending in image.casefold()]
                if not (image := labels.only_image(images, file, name)):
                    continue
                entry = Entry(image, str(file), match[1].lower() if match else "")
                for row in rows:
                    entry.add(BARE, box_round_ellipse(*row[:5]))
                labels.entries.append(entry)
    return labels


def box_round_ellipse(
    major: float, minor: float, angle: float, x: float, y: float
) -> tuple[float, float, float, float]:
    """From two radii, the major axis's angle to the horizontal in radians, and the centre."""
    half_width = math.hypot(major * math.cos(angle), minor * math.sin(angle))
    half_height = math.hypot(major * math.sin(angle), minor * math.cos(angle))
    return x - half_width, y - half_height, x + half_width, y + half_height
