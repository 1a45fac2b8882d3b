"""Near-duplicate photos: the same picture resized, recompressed, noised or mirrored."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from maskwatch.arrays import Indices
from maskwatch.cpu import usable_cores
from maskwatch.errors import MediaError
from maskwatch.media.images import open_image
from maskwatch.parallel import ordered_map

_SIDE = 64
_COSINES = np.cos(np.outer(np.arange(8), np.arange(_SIDE) + 0.5) * np.pi / _SIDE).astype(np.float32)
# Mirroring a picture changes the sign of each odd horizontal frequency.
_MIRROR = np.uint64(0x5555_5555_5555_5555)
_MOST_DIFFERENT_BITS = 4

# Prints that differ in so few bits agree on a whole band, if there is one band more than that.
_BANDS = [
    np.uint64(sum(1 << bit for bit in range(start, 64, _MOST_DIFFERENT_BITS + 1)))
    for start in range(_MOST_DIFFERENT_BITS + 1)
]
# A fixed camera's frames crowd one band's value, and chain together without every pair being tried.
_MOST_NEIGHBOURS = 512


def fingerprint(image: Path) -> int:
    """The signs of the 64 lowest frequencies. It decodes the whole image, so damage shows."""
    grey = open_image(image).scaled(_SIDE, _SIDE) @ np.ones(3, np.float32)
    # The margin keeps rounding from deciding the bits of a flat picture.
    return int.from_bytes(np.packbits(_COSINES @ grey @ _COSINES.T > 1).tobytes())


def fingerprints(
    images: Sequence[Path], on_image: Callable[[], object] = lambda: None
) -> list[int | MediaError]:
    def attempt(image: Path) -> int | MediaError:
        try:
            return fingerprint(image)
        except MediaError as error:
            return error
        finally:
            on_image()

    return list(ordered_map(attempt, images, usable_cores()))


def similar_groups(prints: Sequence[int | MediaError]) -> list[list[int]]:
    """The indices of each two or more images that a chain of likenesses joins."""
    sharing: dict[int, list[int]] = {}
    for index, value in enumerate(prints):
        if isinstance(value, int):
            sharing.setdefault(value, []).append(index)
    values, members = np.array(list(sharing), np.uint64), list(sharing.values())

    leader = np.arange(len(values))
    for first, second in _near_pairs(values):
        while (apart := leader[first] != leader[second]).any():
            ours, theirs = leader[first[apart]], leader[second[apart]]
            leader[np.maximum(ours, theirs)] = np.minimum(ours, theirs)
            while (leader != (higher := leader[leader])).any():
                leader = higher
    groups: dict[int, list[int]] = {}
    for index, images in enumerate(members):
        groups.setdefault(int(leader[index]), []).extend(images)
    return sorted(sorted(group) for group in groups.values() if len(group) > 1)


def _near_pairs(values: NDArray[np.uint64]) -> Iterator[tuple[Indices, Indices]]:
    """Sorted by a band, alike prints lie close together, so only neighbours need comparing."""
    both = np.concatenate([values, values ^ _MIRROR])
    for band in _BANDS:
        order = np.lexsort((both, both & band))
        ranked = both[order]
        for gap in range(1, _MOST_NEIGHBOURS):
            difference = ranked[gap:] ^ ranked[:-gap]
            if (difference & band).all():
                break
            near = np.flatnonzero(np.bitwise_count(difference) <= _MOST_DIFFERENT_BITS)
            yield order[near] % len(values), order[near + gap] % len(values)
