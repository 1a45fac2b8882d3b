"""`maskwatch report`: counts and compliance from a station's database."""

import sys
from typing import Annotated

import typer

from maskwatch.cli import options
from maskwatch.cli.console import note, print_json, print_table
from maskwatch.cli.station_options import Config, Database, default_database
from maskwatch.errors import SettingsError


def command(
    by: Annotated[
        list[str] | None,
        typer.Option(help="hour, day or camera; combine them as day,camera.", show_default="day"),
    ] = None,
    since: Annotated[
        str | None, typer.Option(help="From this local day or time; or today, or yesterday.")
    ] = None,
    until: Annotated[str | None, typer.Option(help="To the end of this day, or this time.")] = None,
    camera: Annotated[str | None, typer.Option(help="Only the camera of this name.")] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV for a spreadsheet.")] = False,
    as_json: options.Json = False,
    db: Database = None,
    config: Config = None,
) -> None:
    """Count people, masks and reminders by hour, day and camera, in local time."""
    from maskwatch.station.history import Selection, counts
    from maskwatch.station.reports import as_records, csv_text
    from maskwatch.station.store import Store

    if as_csv and as_json:
        raise SettingsError("choose one of --csv and --json")
    if config and not db:
        from maskwatch.station.config import read_settings

        db = read_settings(config).storage.database
    groups = by or ["day"]
    rows = counts(Store(db or default_database()), groups, Selection.parse(since, until, camera))
    columns, records = as_records(rows, groups)
    if as_csv:
        sys.stdout.buffer.write(csv_text(columns, records).encode())
    elif as_json:
        for record in records:
            print_json(dict(zip(columns, record, strict=True)))
    elif not records:
        note("No events in that time.")
    else:
        shares = ("-" if record[-1] is None else f"{record[-1]:.1%}" for record in records)
        print_table(columns, ((*r[:-1], share) for r, share in zip(records, shares, strict=True)))
