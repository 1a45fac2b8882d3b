"""Whatever a label file holds, a reader gives a sound data set or a MaskwatchError."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maskwatch import MaskwatchError
from maskwatch.datasets import UNKNOWN, load_dataset
from tests.labelled import LAYOUTS, lay_out, write

seeded = settings(max_examples=80, derandomize=True, database=None, deadline=None)

TOKENS = [b"nan", b"inf", b"-", b"1e999", b"9" * 30, b"\n", b" ", b"\0", b"\xff", b"[" * 2000]
TOKENS += [b"null", b"{}", b"[]", b'"', b"<", b"&x;", b":", b"*a", b"0", b"\\ud800", "٣".encode()]
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from([b"", *TOKENS])),
    min_size=1,
    max_size=3,
)
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("a1 \0é", max_size=4),
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(st.just("id"), inner),
    max_leaves=6,
)


def assert_sound_or_refused(folder):
    try:
        dataset = load_dataset(folder)
    except MaskwatchError as error:
        assert str(folder) in str(error)
        return
    for sample in dataset:
        xyxy = sample.xyxy
        assert (xyxy.dtype, sample.class_id.dtype, sample.ignore.dtype) == ("f4", "i8", "?")
        assert xyxy.shape == (len(sample.class_id), 4) == (len(sample.ignore), 4)
        assert ((xyxy >= 0) & (xyxy <= [sample.width, sample.height] * 2)).all()
        assert (xyxy[:, 2:] > xyxy[:, :2])[~sample.ignore].all()
        assert np.isin(sample.class_id, range(UNKNOWN, len(dataset.names))).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("layout", "name"), [(layout, name) for layout in LAYOUTS for name in LAYOUTS[layout][1]]
)
def test_damaged_files(tmp_path, layout, name):
    # An edit could leave a bare "/", and send the reader through the whole disk.
    original = (lay_out(tmp_path, layout) / name).read_bytes().replace(b"data/", b"")
    original = original.replace(b"C:\\darknet\\data\\", b"")

    @seeded
    @given(EDITS)
    def check(edits):
        content = original
        for place, length, token in edits:
            at = round(place * len(content))
            content = content[:at] + token + content[at + length :]
        write(tmp_path / name, content)
        assert_sound_or_refused(tmp_path)

    check()


def places_in(value):
    """Every (container, key) of a JSON document."""
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    return [place for key in keys for place in [(value, key), *places_in(value[key])]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("layout", ["coco", "jsonl"])
def test_json_of_the_wrong_shape(tmp_path, layout):
    lay_out(tmp_path, layout)
    ((name, text),) = LAYOUTS[layout][1].items()

    @settings(seeded, max_examples=200)
    @given(st.data(), JSON_VALUES)
    def check(data, value):
        places = places_in(document := json.loads(text))
        container, key = places[data.draw(st.integers(0, len(places) - 1))]
        container[key] = value
        write(tmp_path / name, json.dumps(document))
        assert_sound_or_refused(tmp_path)

    check()
