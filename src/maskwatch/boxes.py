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
    rows, columns = a.T[:, :, None], b.T[:, None]
    sides = np.minimum(rows[2:], columns[2:], order="C")
    sides -= np.maximum(rows[:2], columns[:2], order="C")
    np.maximum(sides, 0, out=sides)
    return cast(Floats, sides[0] * sides[1])


def iou(a: Floats, b: Floats) -> Floats:
    """(len(a), len(b)) intersection over union."""
    common = intersections(a, b)
    area = areas(a)
    union = area[:, None] + (area if b is a else areas(b)) - common
    return cast(Floats, common / (union + _TINY))


def suppress(
    xyxy: Floats, scores: Floats, threshold: float, block: int = 96
) -> tuple[Indices, Floats]:
    """Greedy non-maximum suppression: the indices to keep, best first, and for each the mean of
    its box and those that it covers, weighted by the square of their scores.

    It settles a block of boxes at a time, then strikes out what the block's survivors cover. That
    takes few NumPy calls, and memory stays linear in the number of boxes.
    """
    votes = np.empty((len(xyxy), 5), np.float32)  # the 1 lets the same sum give the total weight
    votes[:, :4], votes[:, 4] = xyxy, 1
    votes *= (scores * scores + _TINY)[:, None]
    waiting = (-scores).argsort(kind="stable")
    kept, sums = [waiting[:0]], [votes[:0]]
    while len(waiting):
        head, waiting = waiting[:block], waiting[block:]
        best = xyxy.take(head, 0)
        covers = iou(best, best) > threshold
        covers.flat[:: len(head) + 1] = True
        covered, survivors = np.zeros(len(head), bool), []
        for index in range(len(head)):
            if not covered[index]:
                survivors.append(index)
                covered |= covers[index]
        kept.append(head.take(survivors))
        sums.append(covers.take(survivors, 0).dot(votes.take(head, 0)))
        if len(waiting):
            covers = iou(best[survivors], xyxy[waiting]) > threshold
            struck = covers.any(0)
            sums[-1] += covers[:, struck] @ votes[waiting[struck]]
            waiting = waiting[~struck]
    total = np.concatenate(sums)
    return np.concatenate(kept), total[:, :4] / total[:, 4:]
