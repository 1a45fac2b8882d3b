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
    return _common(a.T[:, :, None], b.T[:, None])


def iou(a: Floats, b: Floats) -> Floats:
    """(len(a), len(b)) intersection over union."""
    area = areas(a)
    return _over_union(intersections(a, b), area[:, None], area if b is a else areas(b))


def _common(a: Floats, b: Floats) -> Floats:
    """Of boxes whose first axis is the coordinate."""
    sides = np.minimum(a[2:], b[2:], order="C")
    sides -= np.maximum(a[:2], b[:2], order="C")
    np.maximum(sides, 0, out=sides)
    return cast(Floats, sides[0] * sides[1])


def _over_union(common: Floats, area_a: Floats, area_b: Floats) -> Floats:
    return cast(Floats, common / (area_a + area_b - common + _TINY))


def touching(a: Floats, b: Floats) -> tuple[Indices, Indices]:
    """The pairs that overlap at all. In a crowd few do, and this is far quicker to see than IoU."""
    rows, columns = a.T[:, :, None], np.ascontiguousarray(b.T)
    touch = rows[0] < columns[2]
    touch &= rows[2] > columns[0]
    touch &= rows[1] < columns[3]
    touch &= rows[3] > columns[1]
    return np.divmod(np.flatnonzero(touch), len(b))


def _overlapping(a: Floats, b: Floats, threshold: float) -> tuple[Indices, Indices]:
    first, second = touching(a, b)
    a, b = a.take(first, 0), b.take(second, 0)
    over = _over_union(_common(a.T, b.T), areas(a), areas(b)) > threshold
    return first[over], second[over]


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
            survivor, struck = _overlapping(best[survivors], xyxy.take(waiting, 0), threshold)
            np.add.at(sums[-1], survivor, votes.take(waiting[struck], 0))
            waiting = np.delete(waiting, struck)
    total = np.concatenate(sums)
    return np.concatenate(kept), total[:, :4] / total[:, 4:]
