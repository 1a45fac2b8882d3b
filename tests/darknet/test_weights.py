import struct

import numpy as np
import pytest

from maskwatch import MaskwatchError
from maskwatch.darknet.reader import read_cfg
from maskwatch.darknet.weights import read_weights, write_weights

OLD_HEADER = struct.pack("<4i", 0, 1, 0, 7)
NEW_HEADER = struct.pack("<3iQ", 0, 2, 0, 7)


def counting(cfg):
    return np.arange(cfg.parameters, dtype="<f4")


@pytest.mark.parametrize("header", [OLD_HEADER, NEW_HEADER, struct.pack("<3iQ", 1, 0, 0, 7)])
def test_both_header_lengths_read_and_write_back_bit_for_bit(cfg, tmp_path, header):
    content = header + counting(cfg).tobytes()
    (tmp_path / "in").write_bytes(content)
    weights = read_weights(tmp_path / "in", cfg)
    first = weights.filters[0]
    assert weights.seen == 7
    assert (first.bias[0], *first.norm[:, 0], first.kernel[0, 0, 0, 0]) == (0, 8, 16, 24, 32)
    assert weights.filters[17].kernel[-1, -1, 0, 0] == cfg.parameters - 1
    write_weights(weights, tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == content


@pytest.mark.parametrize("header", [OLD_HEADER, NEW_HEADER])
@pytest.mark.parametrize("extra", [-4, -1, 4])
def test_the_wrong_length_is_refused_with_both_lengths(cfg, tmp_path, header, extra):
    right = len(header) + 4 * cfg.parameters
    (tmp_path / "w").write_bytes(header.ljust(right + extra, b"\0"))
    with pytest.raises(MaskwatchError, match=f"has {right + extra} bytes, but cfg needs {right}"):
        read_weights(tmp_path / "w", cfg)


@pytest.mark.parametrize(("value", "message"), [(np.nan, "NaN"), (-1, "negative variance")])
def test_values_that_would_detect_nothing_are_refused(cfg, tmp_path, value, message):
    values = counting(cfg)
    values[24] = value
    (tmp_path / "w").write_bytes(NEW_HEADER + values.tobytes())
    with pytest.raises(MaskwatchError, match=f"layer 0 .*{message}"):
        read_weights(tmp_path / "w", cfg)


def test_a_real_file_writes_back_bit_for_bit(real, tmp_path):
    path = real / "yolo-fastest-1.1.weights"
    write_weights(read_weights(path, read_cfg(path.with_suffix(".cfg"))), tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == path.read_bytes()
