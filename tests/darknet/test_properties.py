"""Whatever the files hold, the readers give a result or a MaskwatchError, and stay small."""

import tracemalloc
from contextlib import contextmanager, suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maskwatch import MaskwatchError
from maskwatch.darknet.reader import MAX_TEXT_BYTES, parse_cfg, read_cfg
from maskwatch.darknet.weights import read_weights
from maskwatch.darknet.writer import cfg_text

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=120)

KEYS = """width height filters size stride pad padding groups group_id layers from mask anchors num
classes scale_x_y probability activation batch_normalize letter_box""".split()  # noqa: SIM905
numbers = st.integers(-20, 20) | st.sampled_from([64, 65_536, 2**31, 10**40]) | st.floats()
values = st.lists(numbers, max_size=4).map(lambda row: ",".join(map(str, row))) | st.text()
lines = (
    st.builds("{}={}".format, st.sampled_from(KEYS), values)
    | st.sampled_from(["[net]", "[conv]", "[maxpool]", "[route]", "[upsample]", "[yolo]", ""])
    | st.text()
)


@contextmanager
def bounded(megabytes=2):
    tracemalloc.start()
    try:
        with suppress(MaskwatchError):
            yield
        assert tracemalloc.get_traced_memory()[1] < megabytes * 1e6
    finally:
        tracemalloc.stop()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "file"


@seeded
@given(edits=st.lists(st.tuples(st.integers(0, 999), lines | values), min_size=1, max_size=3))
def test_an_edited_cfg_is_refused_or_survives_writing(text, path, edits):
    rows = [row for row in text.splitlines() if row]
    for place, new in edits:
        key, equals, _ = rows[place % len(rows)].partition("=")
        is_value = equals and "=" not in new and "[" not in new
        rows[place % len(rows)] = f"{key}={new}" if is_value else new
    cfg = None
    with bounded():
        cfg = parse_cfg("\n".join(rows))
        path.write_bytes(bytes(20))
        read_weights(path, cfg)  # however much the cfg asks for, nothing is allocated for it
    assert cfg is None or parse_cfg(cfg_text(cfg)) == cfg


@seeded
@given(st.binary() | st.lists(lines).map(lambda rows: "\n".join(["[net]", *rows]).encode()))
def test_any_bytes_as_a_cfg(path, content):
    path.write_bytes(content)
    with bounded():
        read_cfg(path)


@seeded
@given(start=st.binary(max_size=64), extra=st.sampled_from([16, 20, 21, None]))
def test_any_bytes_as_weights(cfg, path, start, extra):
    path.write_bytes(start.ljust(4 * cfg.parameters + extra if extra else 0, b"\0"))
    with bounded():
        assert read_weights(path, cfg).filters.keys() == cfg.convolutions.keys()


@pytest.mark.parametrize(
    "body",
    [
        "[dropout]\n" * 30_000,
        "[yolo]\nnum=65536\nanchors=1,1\n" * 1000,
        "[max]\n" + "[route]\nlayers=-1,-1,-1,-1\n" * 1000,
        "[max]\n[route]\nlayers=" + "0," * 50_000,
        "[conv]\nfilters=65536\nsize=65535\npad=1\n" * 1000,
        "[conv]\nfilters=" + "9" * 500_000,
    ],
    ids=["layers", "anchors", "doubling", "sources", "parameters", "digits"],
)
def test_a_huge_network_is_refused_in_little_memory(path, body):
    path.write_text("[net]\nwidth=32\nheight=32\n" + body)
    assert path.stat().st_size < MAX_TEXT_BYTES
    with bounded(megabytes=30), pytest.raises(MaskwatchError) as refusal:
        read_cfg(path)
    assert len(str(refusal.value)) < len(str(path)) + 200
