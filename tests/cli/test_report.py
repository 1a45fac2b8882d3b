import csv
import io
import json
import os
from contextlib import closing

import pytest

from maskwatch.station.events import Event
from maskwatch.station.store import Store

NOON = 1_936_785_600  # 2031-05-17 12:00 UTC
IN_TOKYO = {"env": os.environ | {"TZ": "JST-9"}, "encoding": "utf-8"}


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    people = [("@门", 0, "face_mask"), ("@门", 0, "face"), ("[b]side", 3, "face_mask")]
    with closing(Store(tmp_path_factory.mktemp("report") / "a.db")) as store:
        store.add(
            [Event("passage", c, 1, 0, state, False, NOON + 3600 * h) for c, h, state in people]
        )
    return store.path


def test_the_table_is_by_local_day(run_cli, database):
    rows = run_cli("report", "--db", database, **IN_TOKYO).stdout.splitlines()[2:]
    assert [row.split() for row in rows] == [
        ["2031-05-17", "2", "1", "1", "0", "0", "0", "0", "50.0%"],
        ["2031-05-18", "1", "1", "0", "0", "0", "0", "0", "100.0%"],
    ]


def test_csv_by_hour_and_camera_keeps_names_as_text(run_cli, database):
    text = run_cli("report", "--db", database, "--by", "hour,camera", "--csv", **IN_TOKYO).stdout
    rows = csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))
    assert [(row["hour"], row["camera"], row["compliance"]) for row in rows] == [
        ("2031-05-17 21:00", "'@门", "0.5"),
        ("2031-05-18 00:00", "[b]side", "1.0"),
    ]


def test_the_configuration_names_the_database(run_cli, database):
    config = database.with_name("station.toml")
    config.write_text("[storage]\ndatabase = 'a.db'")
    options = ("--by", "camera", "--since", "2031-05-18", "--json")
    row = json.loads(run_cli("report", "--config", config, *options, **IN_TOKYO).stdout)
    assert (row["camera"], row["people"]) == ("[b]side", 1)


def test_a_missing_or_wrong_database_is_explained(run_cli, tmp_path, portrait):
    for path, message in ((tmp_path / "a.db", "no such database"), (portrait, "not a database")):
        done = run_cli("report", "--db", path)
        assert done.returncode == 1 and message in done.stderr
    assert list(tmp_path.iterdir()) == []
