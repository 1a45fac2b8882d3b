"""What `watch` and `report` have in common."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from maskwatch.files import printable

Config = Annotated[Path | None, typer.Option("--config", "-c", help="A station's TOML file.")]
Database = Annotated[
    Path | None,
    typer.Option("--db", help="The event database.", show_default="events.db in the user's folder"),
]


def default_database() -> Path:
    return Path(typer.get_app_dir("maskwatch")) / "events.db"


class _Printable(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        return printable(super().formatMessage(record))


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Printable("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("maskwatch").setLevel(logging.INFO)
