"""Results as Markdown tables and pictures."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from maskwatch.files import replacing

NOT_RUN = "not run"


def number(value: float | None, digits: int = 1) -> str:
    return NOT_RUN if value is None else f"{value:,.{digits}f}"


def percent(share: float | None) -> str:
    return number(None if share is None else 100 * share)


def write_table(
    path: Path, title: str, columns: Sequence[str], rows: Iterable[Sequence[object]], note: str
) -> None:
    """Write and print a table. `note` states the schedule and the data behind it."""
    lines = [f"| {' | '.join(map(str, row))} |" for row in (columns, ["---"] * len(columns), *rows)]
    text = "\n".join([f"## {title}", "", *lines, "", note, ""])
    with replacing(path) as scratch:
        scratch.write_text(text, "utf-8")
    print(text)


def write_figure(path: Path, figure: Figure) -> None:
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=100)
    print(f"Wrote {path}")
