import subprocess
import sys
from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from maskwatch.errors import MediaError
from maskwatch.media import live_webcam
from maskwatch.media.live import is_live
from maskwatch.media.live_address import Address


@pytest.mark.parametrize(
    "source", [0, "0", "12", "/dev/video2", "rtsp://a/b", "HTTP://a:81/x.mjpg"]
)
def test_cameras_are_live(source):
    assert is_live(source)


@pytest.mark.parametrize("source", ["0.mp4", "2027", "clips/0", r"C:\clips\a.mp4", "C://a.mp4", ""])
def test_files_are_not(source):
    assert not is_live(source)


def test_a_folder_named_like_a_camera_is_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "01").mkdir()
    assert not is_live("01")
    assert is_live(1)


def test_asking_does_not_load_pyav():
    code = "import sys, maskwatch.media.live; sys.exit('av' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("password", ["p@ss", "p#ss", "a/b?c", "100%", "x:y@z/w", "sp ace", "é+"])
@pytest.mark.parametrize("encoded", [False, True])
def test_a_password_is_encoded_once_and_never_shown(password, encoded):
    typed = quote(password, safe="") if encoded else password
    address = Address.parse(f"rtsp://admin:{typed}@door.example:554/live/1?channel=2")
    opened = urlsplit(address.target.revealed())
    assert (opened.hostname, opened.port, opened.path) == ("door.example", 554, "/live/1")
    assert (opened.username, unquote(opened.password)) == ("admin", password)
    assert opened.query == "channel=2"
    assert str(address) == "rtsp://door.example:554/live/1"
    assert typed not in repr(address)


@pytest.mark.parametrize(
    "url",
    [
        "http://door.example/video.cgi?user=me@site.example&pwd=hunter2",
        "rtsp://door.example/user=admin_password=hunter2_channel=1",
        "rtsp://door.example/cam@hunter2",
    ],
)
def test_a_password_in_the_path_or_query_is_sent_but_not_shown(url):
    address = Address.parse(url)
    assert address.target.revealed() == url
    assert address.target.host == "door.example"
    assert "hunter2" not in f"{address} {address!r} {address.name}"


@pytest.mark.parametrize(
    "url", ["rtps://a:hunter2@b", "rtsp://a:hunter2", "rtsp://a:hunter2@b:99999"]
)
def test_a_bad_address_is_not_quoted(url):
    with pytest.raises(MediaError) as raised:
        Address.parse(url)
    assert "hunter2" not in str(raised.value)


@seed(20)
@settings(max_examples=150, deadline=None, database=None)
@given(st.text("@#/?:&+ ab1", max_size=10))
def test_any_punctuation_in_a_password_survives(password):
    address = Address.parse(f"rtsp://me:{password}@[::1]:8554/s")
    assert unquote(urlsplit(address.target.revealed()).password) == password
    assert address.target.place == "[::1]:8554"


def test_each_system_names_a_webcam_its_own_way(monkeypatch):
    from av.device import DeviceInfo

    devices = [DeviceInfo("mic", "", False, ["audio"]), DeviceInfo("@usb", "", False, ["video"])]
    monkeypatch.setattr(live_webcam, "enumerate_input_devices", lambda _: devices)
    found = [live_webcam.find_webcam(0, system) for system in ("linux", "darwin", "win32")]
    assert [(webcam.format, webcam.name) for webcam in found] == [
        ("v4l2", "/dev/video0"),
        ("avfoundation", "0:none"),
        ("dshow", "video=@usb"),
    ]
    with pytest.raises(MediaError, match="camera 1: no such camera"):
        live_webcam.find_webcam(1, "win32")
