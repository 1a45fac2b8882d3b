"""Where outputs go. Each is created exclusively, so nothing that exists is ever overwritten."""

import itertools
import os
from collections.abc import Sequence
from pathlib import Path

from maskwatch.errors import SettingsError
from maskwatch.media.sources import MEDIA_SUFFIXES


class Destination:
    """A folder that mirrors the sources' own layout below `roots`, or one named file."""

    def __init__(self, output: Path, roots: Sequence[Path]) -> None:
        is_file = output.suffix.lower() in MEDIA_SUFFIXES and not output.is_dir()
        if (is_file and output.exists()) or output.is_file():
            raise SettingsError(f"{output}: exists, and no file is ever overwritten")
        self.file = output if is_file else None
        self.folder = output.parent if is_file else output
        parts = zip(*(_absolute(root).parts for root in roots), strict=False)
        self._common = len(list(itertools.takewhile(lambda names: len(set(names)) == 1, parts)))

    def stem(self, source: Path) -> Path:
        """The source's path within the folder, without its suffix."""
        return Path(*_absolute(source).parent.parts[max(self._common, 1) :], source.stem)


def reserve(stem: Path, suffix: str, *companions: str) -> Path:
    """Create `stem` + `suffix` empty, numbering the name until it and its companions are free."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        name = f"{stem}-{number}" if number > 1 else str(stem)
        if any(os.path.lexists(name + companion) for companion in companions):
            continue
        try:
            Path(name + suffix).touch(exist_ok=False)
        except FileExistsError:
            continue
        return Path(name + suffix)
    raise AssertionError


def _absolute(path: Path) -> Path:
    """Without `..`, which would lead out of the folder, and without following links."""
    return Path(os.path.normpath(path.absolute()))
