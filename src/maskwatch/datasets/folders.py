"""The files of a data set's folder, and which label file belongs to which image.

Paths here are strings, since `pathlib` would double the time that a large set takes to load.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from pathlib import Path, PureWindowsPath

from maskwatch.media.images import IMAGE_SUFFIXES

_IMAGE_FOLDER = re.compile(r"(jpeg|png)?images?|imgs?|photos?|pictures?", re.I)
_LABEL_FOLDER = re.compile(r"labels?|annotations?|xmls?", re.I)
_SPLIT = re.compile(
    r"(?:.*[_.-])?(?:(?P<train>train(?:ing|val)?)|(?P<val>val(?:id|idation)?)|(?P<test>test(?:ing)?))"
    r"(?:\d*|[_-]?(?:set|data|images|labels|annotations))",
    re.I,
)


def split_named(*names: str) -> str:
    """`train`, `val` or `test` from the last name that spells one, as `valid` and `val2017` do."""
    matches = (_SPLIT.fullmatch(name) for name in reversed(names))
    return next((match.lastgroup or "" for match in matches if match), "")


def stem_of(file: str) -> str:
    return file.rpartition(os.sep)[2].rpartition(".")[0].casefold()


def file_name(written: str) -> str:
    """The last part of a path that was written on any system."""
    return PureWindowsPath(written).name


def _walk(root: Path) -> Iterable[tuple[str, str]]:
    """Each visible file beneath `root` and its suffix, in order. Links are followed, once."""
    visited = set()
    for folder, folders, names in os.walk(root, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        for name in sorted(names):
            if not name.startswith("."):
                yield f"{folder}{os.sep}{name}", name[name.rfind(".") :].lower()


@lru_cache(4096)
def _place(folder: str) -> tuple[str, ...]:
    """A folder without the parts that only tell images from labels, so that the two meet."""
    parts = folder.casefold().split(os.sep)
    return tuple(p for p in parts if not (_IMAGE_FOLDER.fullmatch(p) or _LABEL_FOLDER.fullmatch(p)))


def _key(file: str) -> tuple[tuple[str, ...], str]:
    folder, _, name = file.rpartition(os.sep)
    return _place(folder), name.rpartition(".")[0].casefold()


class Folder:
    """One scan of a folder."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.images: list[str] = []
        self._others: dict[str, list[str]] = defaultdict(list)
        self._splits: dict[str, str] = {}
        self._scan(root)
        # Given `images/val`, the labels are in `labels/val`; given `labels/val`, the reverse.
        if not self.images:
            self._scan_twin(_LABEL_FOLDER, _IMAGE_FOLDER)
        elif not self.files(".xml") and not self.files(".txt"):
            self._scan_twin(_IMAGE_FOLDER, _LABEL_FOLDER)

    def _scan(self, root: Path) -> None:
        for file, suffix in _walk(root):
            (self.images if suffix in IMAGE_SUFFIXES else self._others[suffix]).append(file)

    def _scan_twin(self, own: re.Pattern[str], other: re.Pattern[str]) -> None:
        for part in (self.root, self.root.parent):
            if own.fullmatch(part.name):
                for twin in sorted(part.parent.iterdir()):
                    if other.fullmatch(twin.name):
                        self._scan(twin / self.root.relative_to(part))
                return

    def files(self, *suffixes: str) -> list[str]:
        return [file for suffix in suffixes for file in self._others.get(suffix, ())]

    def split_of(self, file: str) -> str:
        """The split that the folders between the root and a file name."""
        folder = file.rpartition(os.sep)[0]
        if folder not in self._splits:
            inside = folder.startswith(str(self.root))
            between = folder.removeprefix(str(self.root)).split(os.sep)
            self._splits[folder] = split_named(*between) if inside else ""
        return self._splits[folder]

    @cached_property
    def _by_key(self) -> dict[tuple[tuple[str, ...], str], list[str]]:
        index = defaultdict(list)
        for image in self.images:
            index[_key(image)].append(image)
        return index

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        """By stem, and by whole name for label files such as `a.jpg.txt`."""
        index = defaultdict(list)
        for image in self.images:
            index[stem_of(image)].append(image)
            index[image.rpartition(os.sep)[2].casefold()].append(image)
        return index

    def images_of(self, label_file: str) -> list[str]:
        """The images that a label file could be for, by its place and name, else its name alone."""
        place, stem = _key(label_file)
        found = self._by_key.get((place, stem))
        if not found:
            found = self.images_named(stem)
            found = [image for image in found if _key(image)[0] == place] or found
            if split := self.split_of(label_file):
                found = [image for image in found if self.split_of(image) in ("", split)]
        if len(found) > 1:  # `A.jpg` and `a.jpg` may both exist
            exact = Path(label_file).stem
            found = [image for image in found if Path(image).stem == exact] or found
        return found

    def images_named(self, name: str) -> list[str]:
        return self._by_name.get(name.casefold(), [])
