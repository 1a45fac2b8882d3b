"""Results go to standard output; progress and problems go to standard error."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from maskwatch.files import printable

if TYPE_CHECKING:
    from rich.progress import Progress


def note(message: object) -> None:
    print(printable(message), file=sys.stderr)


def print_error(error: object) -> None:
    note(f"error: {error}")


def print_json(value: Any) -> None:
    print(json.dumps(value), flush=True)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """The first column is text; the rest align as numbers."""
    from rich.cells import cell_len  # Rich's own Table takes a millisecond for each row

    header, *body = ([printable(cell) for cell in row] for row in (columns, *rows))
    widths = [max(map(cell_len, column)) for column in zip(header, *body, strict=True)]

    def line(cells: list[str]) -> str:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(cells, widths, strict=True)]
        numbers = (gap + cell for gap, cell in zip(gaps[1:], cells[1:], strict=True))
        return "   ".join([cells[0] + gaps[0], *numbers])

    print("\n".join([line(header), "-" * cell_len(line(header)), *map(line, body)]))


def progress_bar() -> "Progress":
    """A bar with the time left, drawn only when standard error is a terminal."""
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
        redirect_stdout=sys.stdout.isatty(),
    )
