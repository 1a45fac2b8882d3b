import json
import random
import resource
import signal
import sqlite3
import time
from contextlib import closing

import pytest

from benchmarks.station.rig import Watch, eventually, free_port


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_files_run_headless_on_their_own_timestamps(run_cli, door_clip, tmp_path):
    done = run_cli("watch", door_clip, door_clip, "--headless", "--json", "--db", tmp_path / "a.db")
    assert (done.returncode, done.stderr) == (0, "")
    for name in ("door", "door (2)"):
        common = {"camera": name, "track": 1, "label": "face"}
        assert [event for event in lines(done) if event["camera"] == name] == [
            {"event": "reminder", "time": pytest.approx(0.55, abs=0.11), **common},
            {"event": "passage", "time": pytest.approx(1.5, abs=0.11), **common},
        ]


def test_three_bare_faces_and_a_masked_press_conference(run_cli, sample, tmp_path):
    clips = [*sample.glob("video/face-*.gif"), sample / "video" / "press_masks.mp4"]
    events = lines(run_cli("watch", *clips, "--headless", "--json", "--db", tmp_path / "a.db"))
    bare = [event["event"] for event in events if event["camera"].startswith("face-")]
    assert bare == ["reminder"] * 3 + ["passage"] * 3
    press = [event["label"] for event in events if event["camera"] == "press_masks"]
    assert 5 <= press.count("face_mask") <= 7 and set(press) <= {"face_mask", "unknown"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--headless"], "--headless needs a source"),
        (["missing.mp4", "--headless"], "missing.mp4: No such file"),
        (["a.JPG", "--headless"], "for a photo, use `maskwatch detect`"),
        (["--host", "0.0.0.0"], "web.token: is required"),
        (["rtps://me:hunter2@127.0.0.1/a"], "source: must start with"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing_behind(run_cli, tmp_path, arguments, message):
    done = run_cli("watch", *arguments, "--db", "a.db", cwd=tmp_path)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert message in done.stderr and "hunter2" not in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_file_cut_short_gives_its_events_and_fails(run_cli, tmp_path):
    from benchmarks.station import clips

    walk = clips.Walk(clips.astronaut(), 0, 3, (80, 130, 70), (400, 130, 70))
    clip = clips.write_clip(tmp_path / "a.mkv", clips.scenes([walk], 3, (480, 270), 10), 10)
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    done = run_cli("watch", clip, "--headless", "--json", "--db", tmp_path / "a.db")
    assert [event["event"] for event in lines(done)] == ["reminder", "passage"]
    assert done.returncode == 1 and "cut short" in done.stderr


def test_a_dead_camera_stalls_no_other_and_no_password_gets_out(rtsp, door_clip, tmp_path):
    rtsp.publish(door_clip, "locked")
    login = f"admin:{rtsp.PASSWORD}@"
    dead = f"rtsp://{login}127.0.0.1:{free_port()}/a?pwd=s3cr"
    with Watch(tmp_path / "a.db", dead, rtsp.url("locked", login)) as watch:
        eventually(lambda: watch.events)
        health = watch.health()
        assert [camera["status"] for camera in health["cameras"]] == ["down", "live"]
        assert not health["ok"] and "Connection refused" in health["problems"][0]
        paths = (
            "/api/health",
            "/api/station",
            "/api/events",
            "/api/statistics?by=camera",
            "/metrics",
        )
        told = [watch.http.get(path).text for path in paths]
        watch.process.send_signal(signal.SIGTERM)
        assert watch.process.wait(60) == 0
    stored = (tmp_path / "a.db").read_bytes().decode("latin-1")
    assert "s3cr" not in str([told, watch.log, watch.events, stored])
    assert "Traceback" not in "".join(watch.log)


def test_after_a_kill_every_reported_event_is_in_the_database(walk_clip, tmp_path):
    clip, database, moments, reported = walk_clip(6), tmp_path / "a.db", random.Random(6), []
    for _ in range(2):
        with Watch(database, clip, clip, clip, "--headless") as watch:
            eventually(lambda: watch.events)
            time.sleep(moments.uniform(0, 0.2))
        reported += [(e["event"], e["camera"], e["track"]) for e in watch.events]
    with closing(sqlite3.connect(database)) as stored:
        assert stored.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        rows = stored.execute("SELECT event, camera, track FROM events").fetchall()
    assert all(rows.count(event) >= reported.count(event) for event in reported)


def test_a_station_that_can_write_nothing_still_reminds_and_says_why(door_clip, tmp_path):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    with Watch(tmp_path / "a.db", door_clip, preexec_fn=no_room) as watch:
        assert eventually(lambda: watch.events)[0]["event"] == "reminder"
        (problem,) = watch.health()["problems"]
    assert problem.startswith("events are not being saved") and "disk" in problem
