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
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, column in enumerate(columns):
        table.add_column(column, justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    width = None if sys.stdout.isatty() else 240  # a pipe has no edge to wrap at
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)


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
