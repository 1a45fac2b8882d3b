import signal
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import numpy as np
import pytest

from benchmarks.station.rig import end, eventually, free_port
from maskwatch.errors import MediaError
from maskwatch.media import live_connection
from maskwatch.media.images import encode_jpeg
from maskwatch.media.live import live_frames
from maskwatch.media.live_address import Address
from maskwatch.media.live_backlog import Backlog
from maskwatch.media.live_feed import LiveFeed


@contextmanager
def running(url):
    feed = LiveFeed(Address.parse(url))
    feed.start()
    try:
        yield feed
    finally:
        feed.stop()
        feed.join(30)


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


class MjpegCamera(BaseHTTPRequestHandler):
    """Each picture's brightness is its number, and they grow after the 30th."""

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        with suppress(OSError):
            for number in range(255):
                jpeg = encode_jpeg(np.full((48, 64 if number < 30 else 96, 3), number, np.uint8))
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg + b"\r\n")
                time.sleep(0.02)


def test_a_slow_reader_gets_the_newest_frame_at_its_new_size():
    with serving(MjpegCamera) as url, running(url) as feed:
        eventually(feed.take)
        eventually(lambda: feed.received > 40)
        frame = feed.take()
    assert frame.index >= 40
    assert frame.image.mean() == pytest.approx(frame.index, abs=2)
    assert frame.shape == (48, 96, 3)


def test_live_frames_never_shows_the_password():
    with serving(MjpegCamera) as url:
        frames = live_frames(url.replace("//", "//me:hunter2@"))
        assert next(frames).source == url
        frames.close()


def test_a_url_of_a_file_gives_every_frame_and_ends(tmp_path):
    from benchmarks.station.clips import write_clip

    write_clip(tmp_path / "a.mkv", [np.zeros((48, 64, 3), np.uint8)] * 25, 10)
    with serving(partial(SimpleHTTPRequestHandler, directory=tmp_path)) as url:
        times = [frame.time for frame in live_frames(f"{url}/a.mkv")]
    assert times == pytest.approx(np.arange(25) / 10)


def test_a_source_that_cannot_be_opened_says_why_without_its_password():
    port = free_port()
    with pytest.raises(MediaError) as raised:
        next(live_frames(f"rtsp://me:hunter2@127.0.0.1:{port}/door"))
    assert str(raised.value) == f"rtsp://127.0.0.1:{port}/door: Connection refused"
    assert raised.value.__cause__ is None and raised.value.__suppress_context__


def test_a_stream_that_is_cut_resized_or_frozen_comes_back(rtsp, walk_clip, door_clip, monkeypatch):
    monkeypatch.setattr(live_connection, "READ_TIMEOUT", 1.0)
    larger = walk_clip(size=(640, 480))
    camera = rtsp.publish(door_clip, "open")
    with running(rtsp.url("open")) as feed:
        assert eventually(feed.take).width == 480
        end(camera)
        eventually(lambda: feed.status == "down")
        feed.take()
        camera = rtsp.publish(larger, "open")
        assert eventually(feed.take).shape == (480, 640, 3)

        camera.send_signal(signal.SIGSTOP)
        eventually(lambda: "timed out" in (feed.problem or ""))
        end(camera)
        rtsp.publish(door_clip, "open")
        eventually(lambda: feed.status == "live")
        assert feed.dropouts >= 2


def test_a_password_with_punctuation_opens_raw_or_encoded(rtsp, door_clip, caplog):
    rtsp.publish(door_clip, "locked")
    with (
        running(rtsp.url("locked", f"admin:{rtsp.PASSWORD}@")) as raw,
        running(rtsp.url("locked", f"admin:{quote(rtsp.PASSWORD)}@")) as encoded,
        running(rtsp.url("locked", "admin:s3crime@")) as wrong,
    ):
        eventually(lambda: raw.received and encoded.received and wrong.problem)
        assert wrong.problem.endswith("the user name or password was refused")
    assert "refused" in caplog.text
    assert "s3cr" not in caplog.text


def read_stream(decode_seconds, clock_rate=1.0, seconds=120, rate=15):
    """How stale each decoded packet is, for a reader of this speed. Key frames are 2 s apart."""
    backlog, now, staleness = Backlog(), 0.0, []
    for index in range(seconds * rate):
        sent = index / rate
        waited, now = max(0.0, sent - now), max(now, sent) + 1e-4
        if backlog.wants(sent * clock_rate, index % (2 * rate) == 0, now, waited):
            staleness.append(now - sent)
            now += decode_seconds
    return staleness


def test_a_reader_that_cannot_keep_up_skips_ahead():
    staleness = read_stream(decode_seconds=0.2)
    assert max(staleness) < 1.3
    assert len(staleness) > 300


@pytest.mark.parametrize("clock_rate", [1.0, 0.6, 1.5])
def test_a_reader_that_keeps_up_loses_nothing_whatever_the_cameras_clock(clock_rate):
    assert len(read_stream(0.002, clock_rate)) == 120 * 15
