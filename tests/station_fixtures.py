"""Fixtures that the tests of live sources, the station, its page and its commands share."""

import pytest

from benchmarks.station import clips, rig

SIZE = (480, 270)
RATE = 10


def needs(*programs):
    for program in programs:
        if not rig.find_program(program):
            pytest.skip(f"needs {program} on PATH")


@pytest.fixture(scope="session")
def walk_clip(tmp_path_factory):
    """Make a clip in which a bare face crosses the picture `people` times, one every 2 s."""

    def make(people=1, size=SIZE, rate=RATE, name="door"):
        width, height = size
        start, goal = (0.15 * width, height / 2, height / 4), (0.85 * width, height / 2, height / 3)
        head = clips.astronaut()
        walks = [clips.Walk(head, 0.2 + 2 * n, 1.4, start, goal) for n in range(people)]
        path = tmp_path_factory.mktemp("clip") / f"{name}.mp4"
        return clips.write_clip(path, clips.scenes(walks, 2 * people, size, rate), rate, g="5")

    return make


@pytest.fixture(scope="session")
def door_clip(walk_clip):
    return walk_clip()


@pytest.fixture
def rtsp(tmp_path):
    needs("mediamtx", "ffmpeg")
    with rig.RtspServer(tmp_path) as server:
        yield server


@pytest.fixture
def broker(tmp_path):
    needs("mosquitto")
    with rig.Broker(tmp_path) as server:
        yield server
