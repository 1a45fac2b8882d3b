import json
import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from maskwatch import MaskwatchError
from maskwatch.errors import SettingsError
from maskwatch.station.config import overridden, read_settings
from maskwatch.station.settings import Settings

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "station.toml"
SCHEMA = Settings.model_json_schema()
KEYS = sorted({key for table in (SCHEMA, *SCHEMA["$defs"].values()) for key in table["properties"]})


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "station.toml"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_settings(path)

    read.path = path
    return read


def uncommented_example():
    return re.sub(r"(?m)^# (?=\[|\w+ = )", "", EXAMPLE.read_text("utf-8"))


def test_the_example_reads_with_or_without_its_optional_lines(read):
    assert read_settings(EXAMPLE).cameras[0].name == "Main door"
    assert read(uncommented_example()).mqtt.topic == "maskwatch"


def test_every_key_is_documented():
    page = (EXAMPLE.parents[1] / "docs" / "station-configuration.md").read_text("utf-8")
    assert [key for key in KEYS if not re.search(rf"`\[*{key}\]*`", page)] == []


def test_the_defaults_are_safe(read):
    defaults = read("")
    assert (defaults.web.host, defaults.storage.keep_pictures) == ("127.0.0.1", False)
    assert not (defaults.webhooks or defaults.mqtt or defaults.commands)


def test_a_file_saved_by_notepad_reads_the_same(read):
    text = '[words]\nreminder = "请戴口罩"\n'
    assert read(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()) == read(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[web]\nprot = 1", "web.prot: unknown key; did you mean port?"),
        ("[[camera]]\nsource = 0", "camera: unknown key; did you mean cameras?"),
        ("[[cameras]]\nsorce = 0", "cameras[1].sorce: unknown key; did you mean source?"),
        ("[[cameras]]\nsource = 0\n[[cameras]]", "cameras[2].source: is required"),
        ("[cameras]\nsource = 0", "cameras: must be a list"),
        ("[[mqtt]]\nurl = 'mqtt://a'", "mqtt: must be one table"),
        ("[web]\nport = 70000", "web.port: must be less than or equal to 65535"),
        ("[web]\nport = true", "web.port: must be a valid integer"),
        ("[web]\ntoken = 'hunter2'", "web.token: must be 16 or more"),
        ("[detector]\nconf = nan", "detector.conf: must be"),
        ("[storage]\nretention_days = 0", "storage.retention_days: must be greater"),
        ("[[cameras]]\nsource = 0\ndirection = 'in'", "cameras[1].direction: must be 'toward'"),
        ("[[cameras]]\nsource = 0\nzones = [[[0,0],[640,0],[0,1]]]", "cameras[1].zones[1][2][1]: "),
        ("[[cameras]]\nsource = 'rtps://a:hunter2@b'", "cameras[1].source: must start with"),
        ("[[cameras]]\nsource = 'admin:hunter2@door/1'", "cameras[1].source: looks like a camera"),
        ("[[cameras]]\nsource = 'rtsp:/admin:hunter2@door'", "cameras[1].source: looks like a"),
        ("[[cameras]]\nsource=0\nname='a'\n[[cameras]]\nsource=1\nname='a'", "cameras[2].name: "),
        ("[[commands]]\nrun = 'relay on'", "commands[1].run: must be a list"),
        ("[[webhooks]]\nurl = 'file:///hunter2'", "webhooks[1].url: must start with"),
        pytest.param("\nweb" + '.a. "b\\""' * 20 + " = 1", "line 2 has over 32 words", id="dots"),
        ("version = 2\nnovelty = 1", "version: this file needs a newer maskwatch"),
        (
            "[[cameras]]\nsource = rtsp://a:hunter2@b",
            "source: Invalid value (at line 2, column 10)",
        ),
        ('[sound]\nfile = "C:\\Users\\a.wav"', "put a Windows path in 'single quotes'"),
        ("name = 'é'".encode("cp1252"), "not UTF-8"),
        pytest.param("a = " + "[" * 5000, "station.toml: ", id="deep"),
        pytest.param("#" * (2 << 20), "larger than 1 MB", id="huge"),
    ],
)
def test_an_error_names_the_file_and_key_but_no_secret(read, text, message):
    with pytest.raises(SettingsError) as raised:
        read(text)
    assert str(raised.value).startswith(f"{read.path}: ")
    assert message in str(raised.value)
    assert "hunter2" not in str(raised.value)


def test_paths_are_beside_the_file_and_options_win(read):
    found = read("[storage]\ndatabase='a.db'\n[web]\nport=1\n[[cameras]]\nsource='clips/a.mp4'")
    found = overridden(found, {"web": {"port": 2}, "storage": {"database": None}})
    assert (found.web.port, found.storage.database) == (2, read.path.parent / "a.db")
    assert Path(found.cameras[0].source.get_secret_value()) == read.path.parent / "clips/a.mp4"


def test_settings_never_print_a_secret(read):
    assert "hunter2" not in repr(read("[[cameras]]\nsource = 'rtsp://a:hunter2@b'"))


_texts = st.text(max_size=12) | st.sampled_from(
    ["~nobody-here/x", "a\0b", "rtsp://[", "mqtt://:", "٣"]
)
_scalars = st.one_of(
    _texts.map(json.dumps),
    st.integers().map(str),
    st.floats().map(str),
    st.sampled_from(["true", "1979-05-27", "07:32:00", "9" * 5000]),
)
_values = st.recursive(
    _scalars,
    lambda inner: (
        st.lists(inner, max_size=4).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3).map(
            lambda table: f"{{{', '.join(f'{key} = {value}' for key, value in table.items())}}}"
        )
    ),
    max_leaves=6,
)


@seed(6)
@settings(max_examples=300, deadline=None, database=None)
@given(st.data())
def test_any_value_under_any_key_reads_or_raises_our_error(read, data):
    lines = [line for line in uncommented_example().splitlines() if line and line[0] != "#"]
    index = data.draw(st.sampled_from([n for n, line in enumerate(lines) if " = " in line]))
    key = data.draw(st.just(lines[index].partition(" = ")[0]) | st.sampled_from(KEYS))
    lines[index] = f"{key} = {data.draw(_values)}"
    with suppress(MaskwatchError):
        assert isinstance(read("\n".join(lines)), Settings)


@seed(6)
@settings(max_examples=200, deadline=None, database=None)
@given(st.integers(0, 3000), st.integers(0, 40), st.binary(max_size=8))
def test_damaged_bytes_read_or_raise_our_error(read, start, length, patch):
    content = uncommented_example().encode()
    with suppress(MaskwatchError):
        assert isinstance(read(content[:start] + patch + content[start + length :]), Settings)
