"""The parts of a frame that are worth a look: where something moved, and where people are."""

from collections.abc import Iterable

import numpy as np

from maskwatch.arrays import Flags
from maskwatch.station.motion import Box

BLOCK = 32
"""The networks' stride, so that a part falls on the same grid as the whole."""
MOST_REGIONS = 4

Region = tuple[int, int, int, int]


def regions_of(moving: Flags, people: Iterable[Box], width: int, height: int) -> list[Region]:
    """Side-by-side boxes in a picture of this size, since people stand side by side."""
    rows, columns = -(-height // BLOCK), -(-width // BLOCK)
    ys, xs = np.nonzero(moving)
    blocks = (
        ys * height // moving.shape[0] // BLOCK * columns + xs * width // moving.shape[1] // BLOCK
    )
    wanted = np.bincount(blocks, minlength=rows * columns).reshape(rows, columns) >= 2
    for x1, y1, x2, y2 in people:
        slack = (x2 - x1) / 4
        edges = (x1 - slack, y1 - slack, x2 + slack, y2 + slack)
        left, top, right, bottom = (max(0, int(edge * width / BLOCK)) for edge in edges)
        wanted[top : bottom + 1, left : right + 1] = True

    spans: list[list[int]] = []
    for column in np.flatnonzero(wanted.any(0)).tolist():
        if spans and column - spans[-1][1] <= 2:  # their margins would touch
            spans[-1][1] = column + 1
        else:
            spans.append([column, column + 1])
    if not 0 < len(spans) <= MOST_REGIONS:
        return [(0, 0, width, height)]
    regions = []
    for left, right in spans:
        top, bottom = np.flatnonzero(wanted[:, left:right].any(1))[[0, -1]].tolist()
        # A block of margin: the network needs to see round a face.
        x1, y1, x2, y2 = (BLOCK * edge for edge in (left - 1, top - 1, right + 1, bottom + 2))
        regions.append((max(x1, 0), max(y1, 0), min(x2, width), min(y2, height)))
    return regions
