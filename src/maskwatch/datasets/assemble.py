"""From a reader's entries to a checked `Dataset`. Every format passes through here."""

from collections.abc import Mapping
from itertools import chain
from pathlib import Path

import numpy as np

from maskwatch.arrays import Flags, Floats, Indices
from maskwatch.boxes import sizes
from maskwatch.datasets import classes
from maskwatch.datasets.dataset import UNKNOWN, Dataset, Defect, Kind, Sample
from maskwatch.datasets.entries import Entry, Labels
from maskwatch.datasets.fitting import fit_to_image
from maskwatch.errors import MediaError
from maskwatch.media.images import ImageFrame
from maskwatch.states import INCORRECT

# Tools disagree on whether pixels count from 0 or 1, so this much overhang is no defect.
_SLACK = 1.5


def assemble(labels: Labels, path: Path, rename: Mapping[str, str]) -> Dataset:
    defects = list(labels.defects)
    entries, paths, image_sizes = _open_images(labels.entries, defects)
    used = sorted(set(chain.from_iterable(entry.names for entry in entries)))
    found = _classes(labels.names, used, rename, str(path), defects)

    # All of the set's boxes are checked as one array, of which each sample then views a part.
    owner = np.repeat(np.arange(len(entries)), [len(entry.names) for entry in entries])
    meant = [found.mapping[name] for entry in entries for name in entry.names]
    index_of = {name: index for index, name in enumerate(found.names)}
    class_id = np.array([index_of.get(name, UNKNOWN) for name in meant], np.int64)
    ignore = np.fromiter(chain.from_iterable(entry.ignore for entry in entries), bool)
    ignore |= np.array([name == classes.IGNORE_NAME for name in meant], bool)
    keep = np.array([name != classes.DROP_NAME for name in meant], bool)
    xyxy, sound = _check_boxes(entries, image_sizes, owner, ignore, defects)
    keep &= sound

    xyxy, class_id, ignore = xyxy[keep], class_id[keep], ignore[keep]
    ends = np.bincount(owner[keep], minlength=len(entries)).cumsum().tolist()
    samples = tuple(
        Sample(path, *size, xyxy[a:b], class_id[a:b], ignore[a:b], e.split, e.group)
        for e, path, size, a, b in zip(entries, paths, image_sizes, [0, *ends], ends, strict=False)
    )
    kinds = _group_kinds(entries, found)
    return Dataset(
        samples, found.names, found.kind, path, labels.format, found.mapping, kinds, tuple(defects)
    )


def _classes(
    declared: list[str],
    used: list[str],
    rename: Mapping[str, str],
    file: str,
    defects: list[Defect],
) -> classes.Classes:
    found = classes.resolve_set(declared, used, rename)
    if found.kind is Kind.OTHER and sum(map(classes.is_state, found.names)) > 1:
        others = ", ".join(name for name in found.names if not classes.is_state(name))
        problem = "mask states mixed with other classes, so not read as states; see --rename"
        defects.append(Defect(file, problem, others))
    # No error, since one renaming may be given for several sets.
    spellings = set(map(classes.plain_name, [*declared, *used]))
    absent = [old for old in rename if used and classes.plain_name(old) not in spellings]
    defects += [Defect(file, "has no such class to rename", old) for old in absent]
    return found


def _open_images(
    entries: list[Entry], defects: list[Defect]
) -> tuple[list[Entry], list[Path], list[tuple[int, int]]]:
    """The entries whose image opens, and its upright size: label files are often wrong about it."""
    opened, paths, image_sizes = [], [], []
    first_of: dict[str, Entry] = {}
    for entry in entries:
        if (first := first_of.setdefault(entry.image, entry)) is not entry:
            where = f"in {first.split} and {entry.split}" if first.split != entry.split else ""
            defects.append(Defect(entry.image, "image listed twice, first kept", where))
            continue
        try:
            path = Path(entry.image)
            frame = ImageFrame(path, entry.image)
        except MediaError as error:
            detail = str(error).removeprefix(f"{entry.image}: ")
            defects.append(Defect(entry.image, "unreadable image, left out", detail))
            continue
        size = frame.width, frame.height
        if entry.size is not None and entry.size != size:
            defects.append(fit_to_image(entry, size, frame.orientation))
        opened.append(entry)
        paths.append(path)
        image_sizes.append(size)
    return opened, paths, image_sizes


def _check_boxes(
    entries: list[Entry],
    image_sizes: list[tuple[int, int]],
    owner: Indices,
    ignore: Flags,
    defects: list[Defect],
) -> tuple[Floats, Flags]:
    """Every box in pixels, ordered and clipped, and which of them are worth keeping."""
    limits = np.tile(np.array(image_sizes, float).reshape(-1, 2), 2)[owner]
    given = np.fromiter(chain.from_iterable(entry.corners for entry in entries), float)
    given = given.reshape(-1, 4)
    relative = np.array([entry.relative for entry in entries], bool)[owner]
    given[relative] *= limits[relative]
    ordered = np.sort(given.reshape(-1, 2, 2), axis=1).reshape(-1, 4)
    xyxy = ordered.clip(0, limits).astype(np.float32)

    empty = (sizes(xyxy) <= 0).any(1)
    fractions = ((ordered >= 0) & (ordered <= 1)).all(1) & ~relative & ~empty
    problems = {
        "box is in fractions, not pixels, dropped": fractions,
        "box is empty or outside the image, dropped": empty,
        "box has its corners swapped, put right": (ordered != given).any(1) & ~empty,
        "box overhangs the image, clipped": (abs(ordered - xyxy) > _SLACK).any(1) & ~empty,
    }
    for problem, flags in problems.items():
        for index in np.flatnonzero(flags & ~ignore):
            entry = entries[owner[index]]
            box = " ".join(f"{value:g}" for value in given[index].round(2))
            defects.append(Defect(entry.source, problem, f"{Path(entry.image).name}: {box}"))
    return xyxy, ignore | ~(empty | fractions)


def _group_kinds(entries: list[Entry], found: classes.Classes) -> dict[str, Kind]:
    """A group that never uses the third state was labelled without it."""
    kinds = {entry.group: found.kind for entry in entries if entry.group}
    if found.kind is not Kind.THREE_STATE:
        return kinds
    third = {name for name, state in found.mapping.items() if state == INCORRECT}
    full = {entry.group for entry in entries if not third.isdisjoint(entry.names)}
    return {group: Kind.THREE_STATE if group in full else Kind.TWO_STATE for group in kinds}
