"""Geometry of boxes held as (N, 4) arrays of x1, y1, x2, y2."""

import numpy as np

from maskwatch.arrays import Floats, Indices

_TINY = np.float32(1e-9)


def sizes(xyxy: Floats) -> Floats:
    """(N, 2) widths and heights."""
    return xyxy[..., 2:] - xyxy[..., :2]


def centres(xyxy: Floats) -> Floats:
    """(N, 2) x and y."""
    return (xyxy[..., :2] + xyxy[..., 2:]) / 2


def areas(xyxy: Floats) -> Floats:
    return (xyxy[..., 2] - xyxy[..., 0]) * (xyxy[..., 3] - xyxy[..., 1])


def intersections(a: Floats, b: Floats) -> Floats:
    """(len(a), len(b)) areas in common."""
    width = np.minimum(a[:, 2, None], b[:, 2]) - np.maximum(a[:, 0, None], b[:, 0])
    height = np.minimum(a[:, 3, None], b[:, 3]) - np.maximum(a[:, 1, None], b[:, 1])
    common: Floats = np.maximum(width, 0) * np.maximum(height, 0)
    return common


def iou(a: Floats, b: Floats) -> Floats:
    """(len(a), len(b)) intersection over union."""
    common = intersections(a, b)
    overlap: Floats = common / (areas(a)[:, None] + areas(b) - common + _TINY)
    return overlap


def suppress(xyxy: Floats, scores: Floats, threshold: float, block: int = 96) -> Indices:
    """Greedy non-maximum suppression: the indices to keep, best first.

    It settles a block of boxes at a time, then strikes out what the block's survivors cover. That
    takes few NumPy calls, and memory stays linear in the number of boxes.
    """
    waiting = np.argsort(-scores, kind="stable")
    kept = [waiting[:0]]
    while len(waiting):
        head, waiting = waiting[:block], waiting[block:]
        best = xyxy[head]
        apart = iou(best, best) <= threshold
        alive = np.ones(len(head), bool)
        survivors = []
        for index in range(len(head)):
            if alive[index]:
                survivors.append(index)
                alive &= apart[index]
        kept.append(head[survivors])
        if len(waiting):
            waiting = waiting[(iou(best[survivors], xyxy[waiting]) <= threshold).all(0)]
    return np.concatenate(kept)
