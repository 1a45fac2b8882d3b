import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from benchmarks.station.rig import eventually
from maskwatch.errors import SettingsError
from maskwatch.station import history, recorder
from maskwatch.station.events import Event
from maskwatch.station.history import Counts, Selection
from maskwatch.station.recorder import Recorder
from maskwatch.station.store import Store, StoreError

DAY = 86_400


def passage(at, label="face_mask", reminded=False, camera="door", **more):
    at = datetime.fromisoformat(at).replace(tzinfo=UTC).timestamp() if isinstance(at, str) else at
    return Event("passage", camera, 1, at, label, reminded, at, **more)


def stored(store):
    return history.recent_events(store, Selection(), None, None, 1000)


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "a b#?" / "events.db")) as store:
        yield store


@pytest.fixture
def zone(monkeypatch):
    def set_zone(rule):
        monkeypatch.setenv("TZ", rule)
        time.tzset()

    yield set_zone
    monkeypatch.undo()
    time.tzset()


def test_counts_go_by_the_state_on_leaving(store):
    labels = ["face_mask", "face_mask", "face", "mask_incorrect", "unknown"]
    store.add([passage(DAY, label, reminded=n in (1, 2, 3)) for n, label in enumerate(labels)])
    store.add([Event("reminder", "door", 1, DAY, "face", True, DAY)] * 3)
    assert history.counts(store, [], Selection()) == [Counts(None, None, 5, 2, 1, 1, 1, 3, 1, 0.5)]


@pytest.mark.parametrize(
    ("rule", "by", "times", "expected"),
    [
        (
            "<+0545>-5:45",
            "day",
            ["2031-05-17 18:14", "2031-05-17 18:15"],
            [("2031-05-17", 1), ("2031-05-18", 1)],
        ),
        (
            "CET-1CEST,M3.5.0,M10.5.0/3",
            "hour",
            ["2031-03-30 00:59", "2031-03-30 01:00"],
            [("2031-03-30 01:00", 1), ("2031-03-30 03:00", 1)],
        ),
        (
            "CET-1CEST,M3.5.0,M10.5.0/3",
            "hour",
            ["2031-10-26 00:30", "2031-10-26 01:30", "2031-10-26 02:00"],
            [("2031-10-26 02:00", 2), ("2031-10-26 03:00", 1)],
        ),
        (
            "CET-1CEST,M3.5.0,M10.5.0/3",
            "day",
            ["2031-10-25 22:00", "2031-10-26 22:59", "2031-10-26 23:00"],
            [("2031-10-26", 2), ("2031-10-27", 1)],
        ),
    ],
)
def test_periods_are_local_across_odd_zones_and_clock_changes(
    store, zone, rule, by, times, expected
):
    zone(rule)
    store.add([passage(at) for at in times])
    assert [(r.period, r.people) for r in history.counts(store, [by], Selection())] == expected


def test_a_selection_takes_in_both_its_days_and_one_camera(store, zone):
    zone("UTC0")
    store.add([passage(f"2031-05-{day} 23:59", camera=c) for day in (16, 17, 18, 19) for c in "ab"])
    selection = Selection.parse("2031-05-17", "2031-05-18", "b")
    rows = history.counts(store, ["day,camera"], selection)
    assert [(r.period, r.camera) for r in rows] == [("2031-05-17", "b"), ("2031-05-18", "b")]
    assert [e["number"] for e in history.recent_events(store, selection, None, None, 9)] == [6, 4]
    assert [e["number"] for e in history.recent_events(store, selection, None, 6, 9)] == [4]


@pytest.mark.parametrize("text", ["01/02/2031", "", "9999-12-31", "soon"])
def test_an_ambiguous_time_is_refused(text):
    with pytest.raises(SettingsError, match=r"until: .* write it like"):
        Selection.parse(None, text, None)


def test_a_database_of_the_first_schema_still_opens(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as database:
        database.executescript(Path(__file__).with_name("schema-1.sql").read_text())
    with closing(Store(tmp_path / "old.db")) as store:
        store.add([passage(DAY)])
        assert history.counts(store, [], Selection())[0].people == 2


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("CREATE TABLE patients (name)", "another program's database"),
        ("PRAGMA application_id = 1836280695; PRAGMA user_version = 99", "needs a newer maskwatch"),
    ],
)
def test_a_foreign_or_newer_database_is_refused_untouched(tmp_path, script, message):
    path = tmp_path / "other.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=message):
        Store(path).open()
    assert path.read_bytes() == before


def run_recorder(store, days, left):
    running = Recorder(store, days, patient=False)
    running.start()
    eventually(lambda: len(stored(store)) == left and running._purge_at)
    running.stop()


def test_retention_is_90_days_and_leaves_no_trace(store):
    now = time.time()
    store.add([passage(now - 91 * DAY, picture=b"SOMEONE")] * 1500 + [passage(now - 89 * DAY)])
    run_recorder(store, None, left=1)
    assert history.counts(store, [], Selection())[0].people == 1
    assert b"SOMEONE" not in store.path.read_bytes()


def test_a_longer_retention_survives_a_run_without_the_configuration(store):
    store.add([passage(time.time() - 200 * DAY)])
    run_recorder(store, 365, left=1)
    run_recorder(store, None, left=1)
    run_recorder(store, 30, left=0)


def test_events_are_stored_before_they_are_announced(store):
    running, found = Recorder(store, None, patient=False), []
    running.listeners.append(lambda e: found.append(e.id in [s["id"] for s in stored(store)]))
    running.start()
    for is_test in (False, False, True):
        running.publish(passage(time.time(), is_test=is_test))
    running.stop()
    assert found == [True, True, False]


def test_with_a_full_disk_events_are_announced_and_saved_later(store, monkeypatch):
    monkeypatch.setattr(recorder, "RETRY_EVERY", 0.05)
    running, announced = Recorder(store, None, patient=False), []
    running.listeners.append(announced.append)
    store.open().execute("PRAGMA max_page_count = 1")  # SQLite's own way to be full
    running.start()
    running.publish(passage(time.time(), picture=bytes(50_000)))
    eventually(lambda: announced)
    assert "disk is full" in running.problem
    assert stored(store) == []
    store.open().execute("PRAGMA max_page_count = 10000")
    eventually(lambda: running.problem is None)
    running.stop()
    assert [event["id"] for event in stored(store)] == [announced[0].id]
