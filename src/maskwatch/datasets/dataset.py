"""Labelled images, the same whatever format they came from."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, Self

from maskwatch.arrays import Flags, Floats, Indices
from maskwatch.errors import DataError

UNKNOWN = -1
"""The `class_id` of a face whose state is not given, and of an ignored region with no class."""


class Kind(StrEnum):
    """What a set's classes say."""

    THREE_STATE = "three-state"
    """The names are `face`, `face_mask` and `mask_incorrect`."""
    TWO_STATE = "two-state"
    """The names are `face` and `face_mask`; a mask worn incorrectly may hide in either."""
    FACES = "faces only"
    """The one name is `face`, which says nothing of a mask."""
    OTHER = "other classes"


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    """One image and its boxes, as parallel arrays."""

    image: Path
    width: int
    height: int
    """Of the upright image."""
    xyxy: Floats
    """(N, 4) pixels of the upright image, clipped to it. Only an ignored box can be empty."""
    class_id: Indices
    """(N,) index into the set's `names`, or `UNKNOWN`."""
    ignore: Flags
    """(N,) regions that are neither face nor background: difficult, invalid or crowd."""
    split: str = ""
    """`train`, `val`, `test` or another name that the set gives; empty if it gives none."""
    group: str = ""
    """The source that the image came from, in a set merged from several."""


@dataclass(frozen=True, slots=True)
class Defect:
    """Something wrong in one file, and what the reader did about it."""

    file: str
    problem: str
    """The same words for every defect of a kind, so that they can be counted."""
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.file}: {self.problem}" + (f" ({self.detail})" if self.detail else "")


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    samples: tuple[Sample, ...]
    names: tuple[str, ...]
    kind: Kind
    path: Path = Path()
    format: str = ""
    mapping: Mapping[str, str] = field(default_factory=dict)
    """Each class as the label files spell it, and what it was read as."""
    group_kinds: Mapping[str, Kind] = field(default_factory=dict)
    """A three-state set may hold groups that were labelled with two."""
    defects: tuple[Defect, ...] = ()

    def __len__(self) -> int:
        return len(self.samples)

    def __iter__(self) -> Iterator[Sample]:
        return iter(self.samples)

    def __getitem__(self, index: int) -> Sample:
        return self.samples[index]

    def __repr__(self) -> str:
        return f"<Dataset {self.path}: {len(self)} images, {self.kind}>"

    def kind_of(self, sample: Sample) -> Kind:
        return self.group_kinds.get(sample.group, self.kind)

    def having(self, samples: Iterable[Sample]) -> Self:
        """A set with the same classes and these samples."""
        return replace(self, samples=tuple(samples))

    @property
    def splits(self) -> dict[str, Self]:
        """The splits that the set itself names."""
        names = sorted({sample.split for sample in self} - {""})
        return {name: self.having(s for s in self if s.split == name) for name in names}

    def split(self, name: str) -> Self:
        if name not in (splits := self.splits):
            known = ", ".join(splits) or "none"
            raise DataError(f"{self.path}: has no split called {name}; it has {known}")
        return splits[name]

    def matching(self, pattern: str) -> Self:
        """The images whose path ends in a glob pattern, such as `test_*` or `door/*`."""
        found = self.having(sample for sample in self if sample.image.match(pattern or "*"))
        if not found:
            raise DataError(f"{self.path}: no image matches {pattern}")
        return found

    def summary(self) -> dict[str, Any]:
        """How the set was read, for JSON output."""
        return {
            "data": str(self.path),
            "format": self.format,
            "kind": self.kind.value,
            "images": len(self),
            "mapping": dict(self.mapping),
        }

    def describe(self) -> list[str]:
        """Lines that say how the set was read. Every command that loads one prints them."""
        lines = [f"{self.path}: {self.format}, {len(self):,} images, {self.kind}"]
        if self.mapping:
            lines.append("classes: " + ", ".join(f"{a} -> {b}" for a, b in self.mapping.items()))
        return lines + self.problems()

    def problems(self) -> list[str]:
        """One example of each kind of defect, the commonest kind first."""
        counts = Counter(defect.problem for defect in self.defects)
        first = {defect.problem: defect for defect in reversed(self.defects)}
        return [
            f"{first[problem]}" + (f", and {count - 1:,} more like it" if count > 1 else "")
            for problem, count in counts.most_common()
        ]
