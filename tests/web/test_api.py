import csv
import io
import json
import time

import pytest
from PIL import Image

from benchmarks.station.rig import eventually
from maskwatch import Detector
from maskwatch.station.events import Event

NAME = '=1+1 "a\\b"\n<i>'
TRIANGLE = [[0.0, 0.0], [1.0, 0.0], [0.5, 1.0]]


@pytest.fixture(scope="module")
def site(site_at, tmp_path_factory):
    cameras = [{"source": "browser", "name": NAME}]
    with site_at(tmp_path_factory.mktemp("api"), cameras=cameras) as site:
        yield site


def test_an_upload_gives_the_same_faces_as_the_library(site, portrait):
    expected = {"width": 512, "height": 512, "faces": Detector(threads=1)(portrait).to_list()}
    assert len(expected["faces"]) == 1
    for body in ({"content": portrait.read_bytes()}, {"files": {"any": portrait.read_bytes()}}):
        assert site.http.post("/api/detect", **body).json() == expected


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"content": b""}, "the upload: the file is empty"),
        ({"content": b"words"}, "the upload: not a JPEG"),
        ({"files": {"a": (None, "words")}}, "the form holds no file"),
        ({"content": b"x", "headers": {"content-type": "multipart/form-data"}}, "boundary"),
        ({"content": b"x", "headers": {"content-type": "multipart/form-data; boundary=b"}}, ""),
    ],
)
def test_a_bad_upload_is_explained(site, body, message):
    response = site.http.post("/api/detect", **body)
    assert response.status_code == 400
    assert message in response.json()["detail"]


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/api/statistics?by=week", 400),
        ("/api/events?since=1/2/31", 400),
        ("/api/events?limit=100000", 422),
        ("/api/events/9/picture.jpg", 404),
        ("/api/cameras/0/view", 404),
    ],
)
def test_a_bad_request_is_explained(site, path, status):
    response = site.http.get(path)
    assert (response.status_code, "detail" in response.json()) == (status, True)


def test_frames_in_give_a_view_an_event_and_counts(site_at, tmp_path, portrait):
    with site_at(tmp_path) as site:
        assert site.http.get("/api/cameras/1/view").status_code == 503

        def reminders():
            site.http.post("/api/cameras/1/frames", content=portrait.read_bytes())
            return site.http.get("/api/events?event=reminder").json()

        (event,) = eventually(reminders)
        assert (event["camera"], event["label"]) == ("browser", "face")
        assert event["time"] == pytest.approx(time.time(), abs=60)
        reminders()
        (person,) = site.http.get("/api/cameras/1/view").json()["people"]
        assert person["box"][0] < 223 / 512 < person["box"][2] and person["reminded"]
        picture = site.http.get("/api/cameras/1/picture.jpg?side=300")
        assert Image.open(io.BytesIO(picture.content)).size == (320, 320)
        assert picture.headers["cache-control"] == "no-store"
        assert site.http.get("/api/statistics").json()[0]["reminders"] == 1


def test_a_test_reminder_is_streamed_but_not_counted(site):
    with site.http.stream("GET", "/api/stream") as stream:
        lines = stream.iter_lines()
        next(line for line in lines if line == "event: status")
        site.http.post("/api/cameras/1/test-reminder")
        next(line for line in lines if line == "event: reminder")
        event = json.loads(next(lines).removeprefix("data: "))
    assert (event["camera"], event["test"]) == (NAME, True)
    assert site.http.get("/api/events?event=reminder").json() == []
    eventually(lambda: not site.station.recorder.listeners[0].inboxes)


def test_a_name_stays_text_in_csv_and_metrics(site):
    site.station.recorder.publish(Event("passage", NAME, 1, 0, "face", True))
    eventually(lambda: site.http.get("/api/events").json())
    text = site.http.get("/api/statistics?by=day&by=camera&format=csv").text
    (row,) = csv.DictReader(io.StringIO(text))
    assert (row["camera"], row["people"], row["compliance"]) == (f"'{NAME}", "1", "0.0")
    lines = site.http.get("/metrics").text.splitlines()
    assert r'maskwatch_camera_up{camera="=1+1 \"a\\b\"\n<i>"} 0' in lines
    assert all(line.startswith(("# HELP ", "# TYPE ", "maskwatch_")) for line in lines)


def test_drawn_zones_last_until_the_configured_ones_change(site_at, tmp_path):
    def zones(site):
        return site.http.get("/api/station").json()["cameras"][0]["zones"]

    with site_at(tmp_path) as site:
        put = site.http.put
        assert put("/api/cameras/1/zones", json={"zones": [TRIANGLE[:2]]}).status_code == 422
        assert put("/api/cameras/1/zones", json={"zones": [TRIANGLE]}).status_code == 204
    with site_at(tmp_path) as site:
        assert zones(site) == [TRIANGLE]
    with site_at(tmp_path, cameras=[{"source": "browser", "zones": [TRIANGLE[::-1]]}]) as site:
        assert zones(site) == [TRIANGLE[::-1]]
