"""What to do when a label file and its image disagree about the image's size."""

import math

import numpy as np

from maskwatch.datasets.dataset import Defect
from maskwatch.datasets.entries import Entry

# The EXIF orientations that exchange width and height: whether x, and y, then runs backwards.
_MIRRORED_AFTER_TRANSPOSING: dict[object, tuple[bool, bool]] = {
    5: (False, False),
    6: (True, False),
    7: (True, True),
    8: (False, True),
}


def fit_to_image(entry: Entry, size: tuple[int, int], orientation: object) -> Defect:
    """Move the entry's boxes onto the upright image if the cause is plain, and report it."""
    assert entry.size is not None
    (claimed_width, claimed_height), (width, height) = entry.size, size
    detail = f"labels say {claimed_width:g}x{claimed_height:g}, image is {width}x{height}"
    if min(entry.size) <= 0:
        return Defect(entry.source, "no image size, taken from the image")

    points = np.reshape(entry.corners, (-1, 2, 2))
    fits_claim = bool((points <= np.add(entry.size, 1)).all())
    problem = "wrong image size, boxes kept as they are"
    if fits_claim and entry.size == (height, width):
        if mirrored := _MIRRORED_AFTER_TRANSPOSING.get(orientation):
            turned = points[..., ::-1]
            points = np.sort(np.where(mirrored, np.subtract(size, turned), turned), axis=1)
            problem = "labelled without its EXIF rotation, boxes turned upright"
    elif fits_claim and math.isclose(width / claimed_width, height / claimed_height, rel_tol=0.01):
        points = points * np.divide(size, entry.size)
        problem = "image resized after labelling, boxes scaled"
    entry.corners = points.ravel().tolist()
    return Defect(entry.source, problem, detail)
