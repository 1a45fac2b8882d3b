"""Counts laid out as a table."""

import csv
import io
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from maskwatch.files import spreadsheet_text
from maskwatch.station.history import Counts, groups_in

_FIGURES = ("people", "masked", "bare", "incorrect", "unknown", "reminders", "corrected")

Record = tuple[Any, ...]


def as_records(rows: Iterable[Counts], by: Iterable[str]) -> tuple[list[str], list[Record]]:
    """Column names, and for each row its group's names and then its figures."""
    groups = groups_in(by)
    names = {"period": "hour" if "hour" in groups else "day"} if groups - {"camera"} else {}
    names |= {"camera": "camera"} if "camera" in groups else {}
    names |= {figure: figure for figure in (*_FIGURES, "compliance")}
    return list(names.values()), list(map(attrgetter(*names), rows))


def csv_text(columns: list[str], records: Iterable[Record]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    if "camera" in columns:
        at = columns.index("camera")
        records = ((*r[:at], spreadsheet_text(r[at]), *r[at + 1 :]) for r in records)
    writer.writerows(records)
    # Excel needs the mark to read UTF-8; plain ASCII goes without, for other programs' sake.
    return text.getvalue() if text.getvalue().isascii() else f"\ufeff{text.getvalue()}"
