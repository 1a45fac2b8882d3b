"""The event database. It holds no identity, and no picture unless the operator asked for them."""

import errno
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from maskwatch.errors import MaskwatchError, cause
from maskwatch.states import BARE, INCORRECT, MASKED
from maskwatch.station.events import Event

APPLICATION_ID = int.from_bytes(b"mskw")
DEFAULT_RETENTION_DAYS = 90
QUARTER = 900
"""Counts are kept by the quarter hour, on which every time zone's hours and days begin."""

# One script for each schema version. A release only ever appends to this list.
MIGRATIONS = [
    f"""
    CREATE TABLE events (
        number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL, at REAL NOT NULL,
        event TEXT NOT NULL, camera TEXT NOT NULL, track INTEGER NOT NULL, time REAL NOT NULL,
        label TEXT NOT NULL, reminded INTEGER NOT NULL, picture BLOB
    );
    CREATE INDEX events_by_time ON events (at);
    CREATE INDEX events_by_camera ON events (camera);
    CREATE TABLE counts (
        quarter INTEGER, camera TEXT, people INTEGER, masked INTEGER, bare INTEGER,
        incorrect INTEGER, reminders INTEGER, corrected INTEGER, PRIMARY KEY (quarter, camera)
    ) WITHOUT ROWID;
    CREATE TRIGGER count_event AFTER INSERT ON events BEGIN
        INSERT INTO counts VALUES (
            CAST(new.at / {QUARTER} AS INTEGER) * {QUARTER}, new.camera, new.event = 'passage',
            new.event = 'passage' AND new.label = '{MASKED}',
            new.event = 'passage' AND new.label = '{BARE}',
            new.event = 'passage' AND new.label = '{INCORRECT}',
            new.event = 'reminder',
            new.event = 'passage' AND new.label = '{MASKED}' AND new.reminded
        ) ON CONFLICT DO UPDATE SET
            people = people + excluded.people, masked = masked + excluded.masked,
            bare = bare + excluded.bare, incorrect = incorrect + excluded.incorrect,
            reminders = reminders + excluded.reminders, corrected = corrected + excluded.corrected;
    END;
    CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    """
]

_COLUMNS = "id, at, event, camera, track, time, label, reminded, picture"
_PASSING = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY)


class StoreError(MaskwatchError):
    def __init__(self, message: str, may_pass: bool = False) -> None:
        super().__init__(message)
        self.may_pass = may_pass
        """Whether it is the kind, such as a full disk, that a station should outlast."""


class Store:
    """Any thread may call it, but only one at a time may `add` or `purge`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._writer: sqlite3.Connection | None = None

    def open(self) -> sqlite3.Connection:
        """Create the database or bring its schema up to date."""
        with self._explained():
            if self._writer is None:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self.path.touch(0o600)
                connection = sqlite3.connect(self.path, timeout=0.25, check_same_thread=False)
                try:
                    self._prepare(connection)
                except BaseException:
                    connection.close()
                    raise
                self._writer = connection
            return self._writer

    def close(self) -> None:
        if self._writer:
            self._writer.close()
            self._writer = None

    def add(self, events: Sequence[Event]) -> None:
        rows = (
            (e.id, e.at, e.kind, e.camera, e.track, e.time, e.label, e.reminded, e.picture)
            for e in events
        )
        with self._explained(), self.open() as database:
            database.executemany(
                f"INSERT INTO events ({_COLUMNS}) VALUES (?,?,?,?,?,?,?,?,?)", rows
            )

    def purge(self, before: float, batch: int = 1000) -> bool:
        """Delete a few old events, so as not to hold up new ones. True if there may be more."""
        cutoff = before // QUARTER * QUARTER
        with self._explained(), self.open() as database:
            database.execute("DELETE FROM counts WHERE quarter < ?", (cutoff,))
            old = "SELECT number FROM events WHERE at < ? LIMIT ?"
            deleted = database.execute(
                f"DELETE FROM events WHERE number IN ({old})", (cutoff, batch)
            )
            return deleted.rowcount == batch

    def setting(self, key: str) -> str | None:
        with self.connected() as database:
            row = database.execute("SELECT value FROM settings WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def save_setting(self, key: str, value: str) -> None:
        with self.connected() as database, database:
            database.execute("REPLACE INTO settings VALUES (?, ?)", (key, value))

    @contextmanager
    def connected(self) -> Iterator[sqlite3.Connection]:
        """A connection of the caller's own, which never creates the file."""
        if not self.path.is_file():
            raise StoreError(f"{self.path}: no such database; `maskwatch watch` makes it")
        uri = f"{self.path.absolute().as_uri()}?mode=rw"
        with self._explained(), closing(sqlite3.connect(uri, uri=True)) as database:
            if not self._version(database):
                raise StoreError(f"{self.path}: holds no events yet")
            yield database

    def _prepare(self, database: sqlite3.Connection) -> None:
        version = self._version(database)
        # A commit to the write-ahead log outlives a killed process without waiting for the disk.
        for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "secure_delete = ON"):
            database.execute(f"PRAGMA {pragma}")
        for number, script in enumerate(MIGRATIONS[version:], version + 1):
            marks = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {number}"
            database.executescript(f"BEGIN IMMEDIATE; {script}; {marks}; COMMIT")

    def _version(self, database: sqlite3.Connection) -> int:
        marks = "SELECT * FROM pragma_application_id, pragma_user_version, pragma_schema_version"
        application, version, has_schema = database.execute(marks).fetchone()
        if application != APPLICATION_ID and (has_schema or version):
            raise StoreError(f"{self.path}: is another program's database")
        if version > len(MIGRATIONS):
            raise StoreError(f"{self.path}: schema version {version} needs a newer maskwatch")
        return int(version)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            hint = "; is the disk full?" if code == sqlite3.SQLITE_IOERR else ""
            raise StoreError(f"{self.path}: {cause(error)}{hint}", code in _PASSING) from error
        except OSError as error:
            raise StoreError(f"{self.path}: {cause(error)}", error.errno == errno.ENOSPC) from error
