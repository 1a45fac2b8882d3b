"""What a format's reader finds, before the images are opened and the boxes are checked."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from reprlib import repr as brief

from maskwatch.datasets.dataset import Defect
from maskwatch.errors import DataError, cause

UNREADABLE = "unreadable labels, image left out"
NO_IMAGE = "image not found, labels left out"

_LARGEST_NUMBER = 1e9


@dataclass(slots=True)
class Entry:
    """One image's labels as its file gives them. Paths are strings: a big set has many."""

    image: str
    source: str
    """The label file, for messages."""
    split: str = ""
    group: str = ""
    size: tuple[float, float] | None = None
    """The width and height that the labels claim."""
    relative: bool = False
    """Whether coordinates are fractions of the image."""
    corners: list[float] = field(default_factory=list)
    """x1, y1, x2, y2 of each box in turn."""
    names: list[str] = field(default_factory=list)
    ignore: list[bool] = field(default_factory=list)

    def add(self, name: str, xyxy: Sequence[float], ignore: bool = False) -> None:
        if len(xyxy) != 4:
            raise ValueError(f"a box has {len(xyxy)} numbers, not 4")
        if not isinstance(name, str) or not name.strip():
            raise ValueError("a box has no class name")
        self.corners.extend(xyxy)
        self.names.append(name.strip())
        self.ignore.append(ignore)


@dataclass
class Labels:
    """Everything that a reader found."""

    format: str
    entries: list[Entry] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    """The classes that the set declares, in its order, whether or not a box uses them."""
    defects: list[Defect] = field(default_factory=list)

    def only_image(self, images: Sequence[str], file: object, name: str = "") -> str | None:
        """The image that a file's labels are for, if there is exactly one."""
        if len(images) == 1:
            return images[0]
        problem = "fits several images, labels left out" if images else NO_IMAGE
        self.defects.append(Defect(str(file), problem, ", ".join(images[:3]) or name))
        return None

    @contextmanager
    def noting_faults(self, file: object, place: str = "") -> Iterator[None]:
        """One image's bad labels cost that image only."""
        try:
            yield
        except _FAULTS as error:
            self.defects.append(Defect(str(file), UNREADABLE, place + _explain(error)))


# What parsers raise, and what indexing raises in a document of the wrong shape.
_FAULTS = (
    OSError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    SyntaxError,
    OverflowError,
    RecursionError,
)


def _explain(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return "not UTF-8 text; save it as UTF-8"
    return f"{error} is missing" if isinstance(error, KeyError) else cause(error)


@contextmanager
def reading(file: object, *also: type[Exception]) -> Iterator[None]:
    """For a file that the whole set depends on: a fault in it is the user's error."""
    faults: tuple[type[Exception], ...] = (*_FAULTS, *also)
    try:
        yield
    except faults as error:
        raise DataError(f"{file}: {_explain(error)}") from error


def numbered_lines(file: str | Path) -> list[tuple[int, str]]:
    """The lines that hold something, stripped, each with its number in an editor."""
    with open(file, encoding="utf-8-sig") as text:  # noqa: PTH123
        return [(at, bare) for at, line in enumerate(text, 1) if (bare := line.strip())]


def number(value: str | float) -> float:
    try:
        result = float(value)
    except (ValueError, TypeError):
        raise ValueError(f"{brief(value)} is not a number") from None
    if not abs(result) < _LARGEST_NUMBER:
        raise ValueError(f"{brief(value)} is out of range")
    return result
