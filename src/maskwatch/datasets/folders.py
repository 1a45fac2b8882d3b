"""The files of a data set's folder, and which label file belongs to which image.

Paths here are strings, since `pathlib` would double the time that a large set takes to load.
"""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from pathlib import Path

from maskwatch.errors import DataError, cause
from maskwatch.media.images import IMAGE_SUFFIXES

_IMAGE_FOLDER = re.compile(r"(jpeg|png)?images?|imgs?|photos?|pictures?", re.I)
_LABEL_FOLDER = re.compile(r"labels?|annotations?|xmls?", re.I)
_SPLIT = re.compile(
    r"(?:.*[_.-])?"
    r"(?:(?P<train>train(?:ing|val)?)|(?P<val>val(?:id|idation)?)|(?P<test>test(?:ing)?))"
    r"(?:\d*|[_-]?(?:set|data|images|labels|annotations))",
    re.I,
)
_HIDDEN = (".", "__MACOSX", "lost+found", "$RECYCLE.BIN", "System Volume Information")
_DEEPEST_ENDING = 5
_MOST_RIVALS = 16


def split_named(*names: str) -> str:
    """`train`, `val` or `test` from the last name that spells one, as `valid` and `val2017` do."""
    matches = (_SPLIT.fullmatch(name) for name in reversed(names))
    return next((match.lastgroup or "" for match in matches if match), "")


def folded(name: str) -> str:
    """Windows takes no heed of case, and macOS may store `é` as two characters."""
    return unicodedata.normalize("NFC", name.casefold())


def stem_of(file: str) -> str:
    return folded(file.rpartition(os.sep)[2].rpartition(".")[0])


def file_name(written: str) -> str:
    """The last part of a path that was written on any system."""
    return written.replace("\\", "/").rpartition("/")[2]


def is_part_of_a_set(folder: Path) -> bool:
    """Whether a folder's name says that the set's own files are in the one above."""
    name = folder.name
    is_split = name.isalnum() and split_named(name)
    return bool(is_split or _IMAGE_FOLDER.fullmatch(name) or _LABEL_FOLDER.fullmatch(name))


@lru_cache(4096)
def _place(folder: str) -> tuple[str, ...]:
    """A folder without the parts that only tell images from labels, so that the two meet."""
    parts = folded(folder).split(os.sep)  # noqa: PTH206
    return tuple(p for p in parts if not (_IMAGE_FOLDER.fullmatch(p) or _LABEL_FOLDER.fullmatch(p)))


class Folder:
    """One scan of `root`, or of only the given `parts`."""

    def __init__(self, root: Path, parts: Iterable[Path] | None = None) -> None:
        self.root = root
        self.images: list[str] = []
        self._others: dict[str, list[str]] = defaultdict(list)
        self._visited: set[str] = set()
        self._splits: dict[str, str] = {}
        self._by_ending: dict[int, dict[str, list[str]]] = {}
        for part in [root] if parts is None else parts:
            self._scan_with_twin(part)

    def _scan_with_twin(self, part: Path) -> None:
        """Given `images/val`, the labels may be in `labels/val`; given that, the reverse."""
        images, others = self._scan(part)
        stems = set(map(stem_of, images))
        if any(stem_of(file) in stems for file in others if file[-4:].lower() in (".xml", ".txt")):
            return
        own, other = (_IMAGE_FOLDER, _LABEL_FOLDER) if images else (_LABEL_FOLDER, _IMAGE_FOLDER)
        if named := next((f for f in (part, *part.parents[:2]) if own.fullmatch(f.name)), None):
            for twin in sorted(named.parent.iterdir()):
                if other.fullmatch(twin.name):
                    self._scan(twin / part.relative_to(named))

    def _scan(self, top: Path) -> tuple[list[str], list[str]]:
        """The visible images and other files not seen before, in order. Links are followed."""
        images, others = [], []
        for folder, folders, names in os.walk(top, onerror=_unless_absent, followlinks=True):
            if (real := os.path.realpath(folder)) in self._visited:
                folders.clear()
                continue
            self._visited.add(real)
            folders[:] = sorted(name for name in folders if not name.startswith(_HIDDEN))
            for name in sorted(name for name in names if not name.startswith(_HIDDEN)):
                file, suffix = f"{folder}{os.sep}{name}", name[name.rfind(".") :].lower()
                if suffix in IMAGE_SUFFIXES:
                    images.append(file)
                else:
                    others.append(file)
                    self._others[suffix].append(file)
        self.images += images
        return images, others

    def files(self, *suffixes: str) -> list[str]:
        return [file for suffix in suffixes for file in self._others.get(suffix, ())]

    def split_of(self, file: str) -> str:
        """The split that the folders between the root and a file name."""
        folder = file.rpartition(os.sep)[0]
        if folder not in self._splits:
            inside = Path(folder).is_relative_to(self.root)
            between = Path(folder).relative_to(self.root).parts if inside else ()
            self._splits[folder] = split_named(*between)
        return self._splits[folder]

    @cached_property
    def _by_place(self) -> dict[tuple[str, ...], dict[str, list[str]]]:
        index: dict[tuple[str, ...], dict[str, list[str]]] = {}
        for image in self.images:
            folder, _, name = image.rpartition(os.sep)
            _enter(index.setdefault(_place(folder), {}), name, image)
        return index

    def images_of(self, label_file: str, name: str = "") -> list[str]:
        """The images that a label file could be for: `a.txt` and `a.jpg.txt` are for `a.jpg`.

        They lie beside it or in its twin folder. Only if that has none may they be elsewhere.
        """
        folder, _, own_name = label_file.rpartition(os.sep)
        name = name or own_name.rpartition(".")[0]
        if (nearby := self._by_place.get(_place(folder))) is not None:
            found = nearby.get(folded(name), [])
        else:
            found = self.locate(f"{folder}/{name}")[:_MOST_RIVALS]
            if split := self.split_of(label_file):
                found = [image for image in found if self.split_of(image) in ("", split)]
        if len(found) > 1:  # `A.jpg` and `a.jpg` may both exist
            return [i for i in found if name in (Path(i).stem, Path(i).name)] or found
        return found

    def locate(self, written: str) -> list[str]:
        """The images that share the longest ending with a path, which may lack its suffix and be
        from another machine."""
        parts = folded(written).replace("\\", "/").split("/")
        for depth in range(min(len(parts), _DEEPEST_ENDING), 0, -1):
            if depth not in self._by_ending:
                index = self._by_ending[depth] = {}
                for image in self.images:
                    _enter(index, "/".join(image.rsplit(os.sep, depth)[-depth:]), image)
            if found := self._by_ending[depth].get("/".join(parts[-depth:])):
                return found
        return []


def _enter(index: dict[str, list[str]], name: str, image: str) -> None:
    """Under its name with and without the suffix."""
    name = folded(name)
    index.setdefault(name, []).append(image)
    index.setdefault(name.rpartition(".")[0], []).append(image)


def _unless_absent(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        raise DataError(f"{error.filename}: {cause(error)}")
