"""Real frames through the real model."""

import numpy as np
import pytest
from PIL import Image

from benchmarks.station import clips
from benchmarks.station.rig import eventually
from maskwatch.errors import ModelError
from maskwatch.inference.modelfile import bundled_names
from maskwatch.station import history
from maskwatch.station.eyes import Eyes
from maskwatch.station.history import Selection
from maskwatch.station.motion import MotionGate
from maskwatch.station.pool import Pool
from maskwatch.station.settings import DetectorSettings, Settings
from maskwatch.station.station import Station

SIZE = (480, 270)


def watch(clip, folder, camera=(), **settings):
    cameras = [{"source": str(clip), **dict(camera)}]
    station = Station(Settings(cameras=cameras, **settings), folder / "events.db", headless=True)
    events = []
    station.recorder.listeners.append(events.append)
    with station:
        assert station.is_done.wait(120)
    return station, events


def clip_of(folder, walks, seconds, rate=15, size=SIZE, noise=0):
    return clips.write_clip(folder / "a.mp4", clips.scenes(walks, seconds, size, rate, noise), rate)


def test_a_walk_gives_the_same_events_at_5_and_30_frames_a_second(walk_clip, tmp_path):
    slow, fast = (watch(walk_clip(2, rate=rate), tmp_path) for rate in (5, 30))
    for (station, events), rate in ((slow, 5), (fast, 30)):
        assert station.cameras[0].tally.examined == 4 * rate
        reminders = [event for event in events if event.kind == "reminder"]
        assert [(e.track, e.label) for e in reminders] == [(1, "face"), (2, "face")]
        assert [e.time for e in reminders] == pytest.approx([0.5, 2.5], abs=0.15)
        assert len(events) == 4


def test_an_empty_noisy_scene_mostly_skips_the_network(tmp_path):
    station, events = watch(clip_of(tmp_path, [], 6, rate=5, noise=8), tmp_path)
    assert events == []
    assert 3 <= station.cameras[0].tally.network_runs < 30 / 5


def test_a_person_standing_still_stays_tracked_while_the_network_rests(tmp_path):
    stands = clips.Walk(clips.astronaut(), 0, 8, (240, 130, 70), (240, 130, 70))
    station, events = watch(clip_of(tmp_path, [stands], 8), tmp_path)
    assert [(e.kind, e.track) for e in events] == [("reminder", 1), ("passage", 1)]
    assert events[1].time == pytest.approx(8, abs=0.1)
    assert station.cameras[0].tally.network_runs < 30


def test_a_poster_that_people_keep_passing_is_reminded_once(tmp_path):
    poster = clips.Walk(clips.astronaut(), 0, 20, (240, 130, 70), (240, 130, 70))
    coat = Image.new("RGBA", (8, 8), (40, 50, 90, 255))
    places = [(-120, 130, 120), (240, 130, 120), (240, 130, 120), (600, 130, 120)]
    passes = [
        clips.Walk(coat, start + offset, seconds, *places[leg : leg + 2])
        for start in (2, 8, 14)
        for leg, (offset, seconds) in enumerate([(0, 0.8), (0.8, 3.2), (4, 1.2)])
    ]
    _, events = watch(clip_of(tmp_path, [poster, *passes], 20, rate=10), tmp_path)
    assert [event.kind for event in events] == ["reminder", "passage"]


def test_a_face_under_the_least_size_is_counted_but_not_judged(door_clip, tmp_path):
    _, events = watch(door_clip, tmp_path, {"min_face": 150})
    assert [(e.kind, e.label) for e in events] == [("passage", "unknown")]


@pytest.mark.parametrize("keep", [False, True])
def test_pictures_are_kept_only_on_request(door_clip, tmp_path, keep):
    station, _ = watch(door_clip, tmp_path, storage={"keep_pictures": True} if keep else {})
    stored = history.recent_events(station.store, Selection(), None, None, 9)
    assert [event["has_picture"] for event in stored] == [False, keep]
    assert (b"JFIF" in station.store.path.read_bytes()) == keep
    assert [path.name for path in tmp_path.iterdir()] == ["events.db"]


def test_a_model_that_cannot_tell_mask_state_is_refused():
    if "2m-yolo" not in bundled_names():
        pytest.skip("2m-yolo is not bundled")
    with pytest.raises(ModelError, match="2m-yolo: cannot tell whether a face wears a mask"):
        Eyes(DetectorSettings(model="2m-yolo"))


def test_the_motion_test_ignores_noise_but_sees_a_small_face_and_slow_change():
    random, gate = np.random.default_rng(0), MotionGate()

    def scene(level=100):
        return random.normal(level, 4, (720, 1280)).astype(np.uint8)

    assert gate.changed(scene())
    gate.remember()
    assert not any(gate.changed(scene()) for _ in range(3))
    with_face = scene()
    with_face[300:336, 640:670] = 125
    assert gate.changed(with_face)
    assert gate.moves_in((0.5, 300 / 1280, 0.52, 336 / 1280))
    assert not gate.moves_in((0.1, 0.1, 0.2, 0.2))
    assert [gate.changed(scene(level)) for level in (102, 104, 135)] == [False, False, True]


def test_cameras_take_turns_under_overload_and_a_failing_one_stops_nobody():
    pool, turns = Pool(workers=1), []

    class AlwaysReady:
        name, problem = "door", None

        def step(self):
            turns.append(self)
            pool.wake(self)
            if self is cameras[0]:
                raise ValueError("a bad frame")

    cameras = [AlwaysReady() for _ in range(5)]
    for camera in cameras:
        pool.wake(camera)
    pool.start()
    eventually(lambda: len(turns) >= 50)
    pool.stop()
    assert turns[:50] == cameras * 10
    assert cameras[0].problem == "a frame could not be examined: a bad frame"
