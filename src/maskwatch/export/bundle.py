"""Writing a model that is several files."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from maskwatch.errors import SettingsError
from maskwatch.files import replacing


@contextmanager
def replacing_all(path: Path, main: str, *others: str) -> Iterator[list[Path]]:
    """Scratch paths, alike but for these suffixes. No file is replaced unless all were written."""
    if path.suffix != main:
        raise SettingsError(f"{path}: the name must end in {main}")
    with ExitStack() as stack:
        yield [stack.enter_context(replacing(path.with_suffix(end))) for end in (main, *others)]
