"""Geometry of boxes held as (N, 4) arrays of x1, y1, x2, y2."""

from typing import cast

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
    return cast(Floats, common / (areas(a)[:, None] + areas(b) - common + _TINY))


def suppress(
    xyxy: Floats, scores: Floats, threshold: float, block: int = 96
) -> tuple[Indices, Floats]:
    """Greedy non-maximum suppression: the indices to keep, best first, and for each the mean of
    its box and those that it covers, weighted by the square of their scores.

    It settles a block of boxes at a time, then strikes out what the block's survivors cover. That
    takes few NumPy calls, and memory stays linear in the number of boxes.
    """
    votes = np.ones((len(xyxy), 5), np.float32)  # corners and a 1, so that one sum gives the weight
    votes[:, :4] = xyxy
    votes *= (scores * scores + _TINY)[:, None]
    waiting = np.argsort(-scores, kind="stable")
    kept, sums = [waiting[:0]], [votes[:0]]
    while len(waiting):
        head, waiting = waiting[:block], waiting[block:]
        best = xyxy[head]
        covers = iou(best, best) > threshold
        covers.flat[:: len(head) + 1] = True
        covered, survivors = np.zeros(len(head), bool), []
        for index in range(len(head)):
            if not covered[index]:
                survivors.append(index)
                covered |= covers[index]
        kept.append(head[survivors])
        sums.append(covers[survivors] @ votes[head])
        if len(waiting):
            covers = iou(best[survivors], xyxy[waiting]) > threshold
            struck = covers.any(0)
            sums[-1] += covers[:, struck] @ votes[waiting[struck]]
            waiting = waiting[~struck]
    total = np.concatenate(sums)
    return np.concatenate(kept), total[:, :4] / total[:, 4:]
