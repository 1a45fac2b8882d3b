import io
import json
import sys
import threading
import time
import wave
from base64 import b64decode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from benchmarks.station.rig import eventually
from maskwatch.errors import SettingsError
from maskwatch.station.events import Event
from maskwatch.station.outlets import outlet as outlet_module
from maskwatch.station.outlets.command import CommandOutlet
from maskwatch.station.outlets.outlet import Outlet
from maskwatch.station.outlets.sound import SoundOutlet, reminder_sound
from maskwatch.station.outlets.webhook import WebhookOutlet
from maskwatch.station.settings import CommandSettings, MqttSettings, WebhookSettings


def reminder(track=1, camera="door"):
    return Event("reminder", camera, track, 12.4, "face", True)


@contextmanager
def running(outlet):
    outlet.start()
    try:
        yield outlet
    finally:
        outlet.stop(time.monotonic())


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(outlet_module, "FIRST_RETRY", 0.01)


class Stuck(Outlet):
    capacity = 3

    def __init__(self):
        super().__init__("stuck")
        self.started, self.release, self.tracks = threading.Event(), threading.Event(), []

    def deliver(self, event):
        self.started.set()
        self.release.wait()
        self.tracks.append(event.track)


def test_a_stuck_outlet_blocks_nobody_and_counts_what_it_drops():
    with running(Stuck()) as outlet:
        outlet.offer(reminder(0))
        outlet.started.wait()
        for track in range(1, 100):
            outlet.offer(reminder(track))
        assert len(outlet.waiting) == 3
        outlet.release.set()
        eventually(lambda: not outlet.waiting)
    assert outlet.tracks == [0, 97, 98, 99]
    assert (outlet.delivered, outlet.dropped) == (4, 96)


def test_a_command_gets_the_event_as_data_and_not_the_token(tmp_path, monkeypatch):
    monkeypatch.setenv("MASKWATCH_TOKEN", "hunter2")
    monkeypatch.chdir(tmp_path)
    code = "import os, sys, json; json.dump([input(), dict(os.environ), sys.argv], open('o', 'w'))"
    name = "$(touch x); `touch x` \"' & %PATH%"
    settings = CommandSettings(run=[sys.executable, "-c", code, "$HOME"])
    with running(CommandOutlet("command", settings, "north")) as outlet:
        outlet.offer(Event("passage", name, 1, 0, "face", True))
        outlet.offer(reminder(7, name))
        eventually(lambda: not outlet.waiting)
    line, variables, arguments = json.loads((tmp_path / "o").read_text())
    assert json.loads(line)["camera"] == variables["MASKWATCH_CAMERA"] == name
    assert (variables["MASKWATCH_TRACK"], arguments[1], outlet.delivered) == ("7", "$HOME", 1)
    assert "MASKWATCH_TOKEN" not in variables
    assert not (tmp_path / "x").exists()


def test_a_failing_command_is_retried_then_dropped():
    with running(CommandOutlet("command", CommandSettings(run=["false"]), "north")) as outlet:
        outlet.offer(reminder())
        eventually(lambda: outlet.dropped)
    assert (outlet.retries, outlet.problem) == (2, "false ended with status 1")


def test_a_command_typed_as_one_string_is_explained():
    with pytest.raises(SettingsError, match=r"commands\[1\].run: .* no shell"):
        CommandOutlet("commands[1]", CommandSettings(run=["echo on"]), "north")


@contextmanager
def receiver(*statuses):
    answers, received = list(statuses), []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            received.append((self.path, self.headers, json.loads(body)))
            self.send_response(answers.pop(0) if answers else 204)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        url = f"http://me:p@ss@127.0.0.1:{server.server_port}/hunter2"
        settings = WebhookSettings(url=url, headers={"X-Key": "k"})
        with running(WebhookOutlet("webhook", settings, "north")) as outlet:
            yield outlet, received
        server.shutdown()


def test_a_webhook_is_retried_in_order_with_the_same_id(caplog):
    with receiver(503, 500) as (outlet, received):
        outlet.offer(reminder(1))
        outlet.offer(reminder(2))
        eventually(lambda: outlet.delivered == 2)
    assert [body["track"] for *_, body in received] == [1, 1, 1, 2]
    assert len({body["id"] for *_, body in received}) == 2
    path, headers, body = received[0]
    assert (path, headers["X-Key"], body["station"]) == ("/hunter2", "k", "north")
    assert b64decode(headers["Authorization"].split()[1]) == b"me:p@ss"
    assert "503" in caplog.text and "hunter2" not in caplog.text


@pytest.mark.parametrize(("statuses", "tries"), [([400], 1), ([302], 1), ([500] * 5, 5)])
def test_an_event_that_a_webhook_refuses_does_not_hold_up_the_next(statuses, tries):
    with receiver(*statuses) as (outlet, received):
        outlet.offer(reminder(1))
        outlet.offer(reminder(2))
        eventually(lambda: outlet.delivered)
    assert (outlet.dropped, [body["track"] for *_, body in received]) == (1, [1] * tries + [2])


def test_mqtt_events_wait_for_the_broker_and_two_stations_share_it(broker):
    client = pytest.importorskip("paho.mqtt.client")
    from maskwatch.station.outlets.mqtt import MqttOutlet

    north, south = (MqttOutlet(MqttSettings(url=broker.url), name) for name in ("north", "s/1"))
    messages = []
    site = client.Client(client.CallbackAPIVersion.VERSION2)
    site.on_connect = lambda *_: site.subscribe("maskwatch/#")
    site.on_message = lambda _, __, message: messages.append((message.topic, message.payload))
    with running(north):
        north.offer(reminder(1))
        eventually(lambda: north.problem)
        broker.start()
        eventually(lambda: north.delivered)
        site.connect("127.0.0.1", broker.port)
        site.loop_start()
        eventually(lambda: ("maskwatch/north/status", b"online") in messages)
        with running(south):
            north.offer(reminder(2))
            south.offer(reminder(3))
            eventually(lambda: north.delivered == 2 and south.delivered)
        eventually(lambda: ("maskwatch/s_1/status", b"offline") in messages)
    site.disconnect()
    site.loop_stop()
    events = {topic: json.loads(payload)["track"] for topic, payload in messages if b"{" in payload}
    assert events == {"maskwatch/north/events": 2, "maskwatch/s_1/events": 3}
    assert (north.problem, north.dropped) == (None, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="stands in for Linux's players")
def test_the_host_plays_by_whichever_player_works_unless_a_page_does(tmp_path, monkeypatch):
    for name, script in (("paplay", "exit 1"), ("aplay", f"/bin/cat >> {tmp_path}/heard")):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(SoundOutlet, "shelf_life", 60)
    with running(SoundOutlet(b"RIFF", only_without_page=True)) as outlet:
        outlet.offer(reminder())
        eventually(lambda: outlet.delivered)
        outlet.leave_to_page(until=time.monotonic() + 60)
        outlet.offer(reminder())
        assert not outlet.waiting
    assert (tmp_path / "heard").read_bytes() == b"RIFF"


def test_the_operators_recording_is_converted_or_refused(tmp_path, portrait):
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((2, 2, 44_100, 0, "NONE", ""))
        file.writeframes(bytes(4 * 88_200))
    for path, seconds in ((tmp_path / "a.wav", 2), (None, 1)):
        with wave.open(io.BytesIO(reminder_sound(path))) as file:
            assert file.getnframes() / file.getframerate() == pytest.approx(seconds, abs=0.01)
    with pytest.raises(SettingsError, match=r"sound\.file: .* not a sound file"):
        reminder_sound(portrait)
