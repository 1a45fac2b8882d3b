"""Writing files, and other people's text, safely."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from unicodedata import category

from maskwatch.errors import SettingsError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` on success, so that no reader sees half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def refuse_to_overwrite(inputs: Iterable[Path | None], output: Path) -> None:
    """Under any name, whether by a link or on a disk that ignores case."""
    if output.exists() and any(path and path.exists() and path.samefile(output) for path in inputs):
        raise SettingsError(f"{output}: is an input; choose another --output")


def printable(text: object) -> str:
    """Text with its control characters escaped, so that a file's name cannot drive a terminal."""
    return "".join(
        c if c.isprintable() or category(c) == "Zs" else ascii(c)[1:-1] for c in str(text)
    )


def spreadsheet_text(text: str) -> str:
    """A CSV cell that a spreadsheet will not run as a formula."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return f"'{text}" if is_formula else text
