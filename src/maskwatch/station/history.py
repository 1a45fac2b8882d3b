"""Reading the event database: counts by local hour, day and camera, and the events themselves."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from maskwatch.errors import SettingsError
from maskwatch.station.events import Event
from maskwatch.station.store import Store

GROUPS = ("hour", "day", "camera")
_SUMMED = ("people", "masked", "bare", "incorrect", "reminders", "corrected")
_FAR_FUTURE = 2.0**53


@dataclass(frozen=True, slots=True)
class Counts:
    """People go by their state on leaving, so `masked` includes `corrected`."""

    period: str | None
    camera: str | None
    people: int
    masked: int
    bare: int
    incorrect: int
    unknown: int
    reminders: int
    corrected: int
    compliance: float | None
    """The masked share of those whose state is known."""


@dataclass(frozen=True)
class Selection:
    since: float = 0.0
    until: float = _FAR_FUTURE
    camera: str | None = None

    @classmethod
    def parse(cls, since: str | None, until: str | None, camera: str | None) -> "Selection":
        """A bare day is taken in at both ends."""
        first = 0.0 if since is None else _moment("since", since, 0)
        last = _FAR_FUTURE if until is None else _moment("until", until, 1)
        if first > last:
            raise SettingsError("since: is later than until")
        return cls(first, last, camera)


def groups_in(by: Iterable[str]) -> set[str]:
    """Each item may be a list, as `day,camera` is."""
    groups = {name.strip().lower() for names in by for name in names.split(",")}
    if not groups <= set(GROUPS):
        raise SettingsError(f"by: must be among {', '.join(GROUPS)}")
    return groups


def counts(store: Store, by: Iterable[str], selection: Selection) -> list[Counts]:
    """A row for each group that has events, oldest first."""
    by = groups_in(by)
    sums = ", ".join(f"sum({column})" for column in _SUMMED)
    where = "quarter >= ?1 AND quarter < ?2 AND (?3 IS NULL OR camera = ?3)"
    key, grouping = ("camera", "GROUP BY camera") if "camera" in by else ("?3", "")
    query = f"SELECT {key}, {sums} FROM counts WHERE {where} {grouping}"
    with store.connected() as database:
        database.execute("BEGIN")  # one consistent view
        return [
            _counts(period, *row)
            for period, start, end in _periods(database, by, selection)
            for row in database.execute(query, (start, end, selection.camera))
            if row[1] is not None
        ]


def recent_events(
    store: Store, selection: Selection, kind: str | None, before: int | None, limit: int
) -> list[dict[str, Any]]:
    """Newest first. `before` is the `number` at which the previous page ended."""
    tests: dict[str, object] = {
        "number < ?": before,
        "camera = ?": selection.camera,
        "event = ?": kind,
    }
    if selection.since or selection.until < _FAR_FUTURE:
        tests |= {"at >= ?": selection.since, "at < ?": selection.until}
    given = {test: value for test, value in tests.items() if value is not None}
    columns = "number, picture IS NOT NULL, event, camera, track, time, label, reminded, at, id"
    query = f"SELECT {columns} FROM events WHERE {' AND '.join(given) or 1} ORDER BY number DESC"
    with store.connected() as database:
        rows = database.execute(f"{query} LIMIT ?", (*given.values(), limit)).fetchall()
    return [
        Event(*fields).to_dict()
        | {"reminded": bool(fields[5]), "number": number, "has_picture": bool(has_picture)}
        for number, has_picture, *fields in rows
    ]


def picture(store: Store, number: int) -> bytes | None:
    with store.connected() as database:
        row = database.execute("SELECT picture FROM events WHERE number = ?", (number,)).fetchone()
    return row[0] if row else None


def _periods(
    database: sqlite3.Connection, by: Collection[str], selection: Selection
) -> Iterator[tuple[str | None, float, float]]:
    """Local hours or days that hold events. The hour that the clocks repeat is one long hour."""
    start, until = selection.since, selection.until
    if "hour" not in by and "day" not in by:
        yield None, start, until
        return
    following = "SELECT min(quarter) FROM counts WHERE quarter >= ? AND quarter < ?"
    while (start := database.execute(following, (start, until)).fetchone()[0]) is not None:
        local = datetime.fromtimestamp(start).replace(minute=0, fold=0)
        if "hour" in by:
            label, after = local.isoformat(" ", "minutes"), local + timedelta(hours=1)
        else:
            label, after = local.date().isoformat(), local.replace(hour=0) + timedelta(days=1)
        end = max(after.timestamp(), start + 1)
        yield label, start, min(end, until)
        start = end


def _counts(period: str | None, camera: str | None, *sums: int) -> Counts:
    people, masked, bare, incorrect, reminders, corrected = sums
    known = masked + bare + incorrect
    compliance = round(masked / known, 4) if known else None
    states = (masked, bare, incorrect, people - known)
    return Counts(period, camera, people, *states, reminders, corrected, compliance)


def _moment(name: str, text: str, days_on: int) -> float:
    text = text.strip()
    try:
        if text.lower() in ("today", "yesterday"):
            text = (datetime.now() - timedelta(days=text.lower() != "today")).date().isoformat()
        is_day = len(text) <= len("2031-05-17")
        return (datetime.fromisoformat(text) + timedelta(days=days_on * is_day)).timestamp()
    except (ValueError, OverflowError, OSError):
        forms = "2031-05-17, 2031-05-17T08:00, today or yesterday"
        raise SettingsError(f"{name}: {text!r} is not a time; write it like {forms}") from None
