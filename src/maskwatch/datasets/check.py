"""What is in a data set, and what is wrong with it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from maskwatch.arrays import Floats, Indices
from maskwatch.boxes import areas
from maskwatch.datasets.classes import IGNORE_NAME, UNKNOWN_NAME
from maskwatch.datasets.dataset import UNKNOWN, Dataset, Defect, Sample
from maskwatch.datasets.duplicates import fingerprints, similar_groups
from maskwatch.errors import MediaError

SIZE_EDGES = (16, 32, 64, 128, 256)


@dataclass(frozen=True)
class Findings:
    dataset: Dataset
    counts: dict[str, dict[str, Any]]
    """For each split and for `all`: its images, those with no box, and the boxes of each class."""
    box_sizes: dict[str, int]
    near_duplicates: list[list[Sample]]
    defects: list[Defect]

    def to_dict(self) -> dict[str, Any]:
        return self.dataset.summary() | {
            "counts": self.counts,
            "box_sizes": self.box_sizes,
            "near_duplicates": [[str(s.image) for s in group] for group in self.near_duplicates],
            "defects": [asdict(defect) for defect in self.defects],
        }


def check(
    dataset: Dataset, decode: bool = True, on_image: Callable[[], object] = lambda: None
) -> Findings:
    """`decode` reads every pixel, to find damaged images and near-duplicates."""
    defects = [*dataset.defects, *_repeated_boxes(dataset)]
    prints = fingerprints([sample.image for sample in dataset], on_image) if decode else []
    for sample, outcome in zip(dataset, prints, strict=False):
        if isinstance(outcome, MediaError):
            detail = str(outcome).removeprefix(f"{sample.image}: ")
            defects.append(Defect(str(sample.image), "damaged image", detail))
    groups = [[dataset[index] for index in group] for group in similar_groups(prints)]
    for group in groups:
        original = next((sample for sample in group if sample.split == "train"), group[0])
        defects += (
            Defect(str(sample.image), "near-duplicate in another split", str(original.image))
            for sample in group
            if sample.split != original.split
        )

    counts = {name: _counts(part) for name, part in (dataset.splits | {"all": dataset}).items()}
    boxes = np.concatenate([np.empty((0, 4), np.float32), *(s.xyxy[~s.ignore] for s in dataset)])
    names, bins = size_bins(boxes)
    sizes = dict(zip(names, np.bincount(bins, minlength=len(names)).tolist(), strict=True))
    return Findings(dataset, counts, sizes, groups, sorted(defects, key=lambda d: d.file))


def size_bins(xyxy: Floats, edges: Sequence[int] = SIZE_EDGES) -> tuple[list[str], Indices]:
    """Ranges of size, and each box's. A size is the side of a square of the same area."""
    names = [f"{low}-{high}" for low, high in pairwise((0, *edges))] + [f"{edges[-1]}+"]
    return names, np.digitize(np.sqrt(areas(xyxy)), edges)


def _counts(dataset: Dataset) -> dict[str, Any]:
    boxes: Counter[int | None] = Counter()
    for sample in dataset:
        rows = zip(sample.class_id.tolist(), sample.ignore.tolist(), strict=True)
        boxes.update([None if ignored else index for index, ignored in rows])
    names = [*enumerate(dataset.names), (UNKNOWN, UNKNOWN_NAME), (None, IGNORE_NAME)]
    return {
        "images": len(dataset),
        "empty_images": sum(not len(sample.xyxy) for sample in dataset),
        "boxes": {name: boxes[index] for index, name in names},
    }


def _repeated_boxes(dataset: Dataset) -> list[Defect]:
    """The second copy of a box can never be found, and two classes on one box contradict."""
    defects = []
    for sample in (sample for sample in dataset if len(sample.xyxy) > 1):
        times = Counter(map(tuple, sample.xyxy[~sample.ignore].tolist()))
        defects += [
            Defect(str(sample.image), "box labelled twice", " ".join(f"{x:.0f}" for x in box))
            for box, count in times.items()
            if count > 1
        ]
    return defects
