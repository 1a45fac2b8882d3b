import re

import pytest

from maskwatch import MaskwatchError
from maskwatch.darknet.layers import Convolution, MaxPool, Route, Shortcut
from maskwatch.darknet.reader import parse_cfg, read_cfg, read_names
from maskwatch.darknet.writer import cfg_text


def test_layers_take_darknets_defaults_and_absolute_sources(cfg):
    assert cfg.layers[4] == Convolution(16, 1, 0, batch_normalize=False, activation="logistic")
    assert cfg.layers[10] == MaxPool(size=5, stride=1, padding=4)
    assert cfg.layers[6] == Shortcut((2,))
    assert cfg.layers[15] == Route((14, 6))
    assert [cfg.shapes[index] for index in (7, 8, 15)] == [(8, 4), (12, 8), (28, 4)]
    assert (cfg.width, cfg.height, cfg.stride, cfg.classes) == (96, 64, 8, 2)


def test_writing_keeps_the_network_and_the_training_options(cfg):
    written = cfg_text(cfg)
    assert parse_cfg(written) == cfg
    assert cfg_text(parse_cfg(written)) == written
    assert "batch=64" in written
    assert "jitter=.3" in written


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("=", " =\t").replace("[convolutional]", " [conv]").encode(),
        lambda text: ("; 口罩\n" + text.replace("30,24", "30,24,")).encode(),
        lambda text: text.replace("pad=1", "pad=1\npad=1\ndilation=1\nxnor=0").encode(),
    ],
)
def test_a_file_as_users_save_it_reads_the_same(cfg, text, tmp_path, saved):
    (tmp_path / "é.cfg").write_bytes(saved(text))
    assert read_cfg(tmp_path / "é.cfg") == cfg


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("jitter=.3", "new_coords=1"),
        ("jitter=.3", "nms_kind=diounms"),
        ("activation=mish", "activation=hard_mish"),
        ("activation=mish", "dilation=2"),
        ("activation=mish", "stride_x=2"),
        ("activation=mish", "share_index=1"),
        ("activation=mish", "actviation=mish"),
        ("activation=mish", "size=5"),
        ("channels=3", "channels=1"),
        ("filters=12", "filters=1.5"),
        ("filters=12", "filters=0"),
        ("scale_x_y=1.1", "scale_x_y=1,1"),
        ("scale_x_y=1.1", "scale_x_y=nan"),
        ("[dropout]", "[sam]"),
        ("[dropout]", "dropout"),
    ],
)
def test_what_would_change_the_result_is_refused_by_name_and_line(text, old, new):
    line = text[: text.index(old)].count("\n") + 1
    name = re.escape(new.partition("=")[0])
    with pytest.raises(MaskwatchError, match=f"^my.cfg, line {line}: .*{name}"):
        parse_cfg(text.replace(old, new), "my.cfg")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("filters=14", "filters=255", "classes=2 needs filters=14 .* not 255"),
        ("layers = -1, 6", "layers = -1, 8", "different sizes"),
        ("layers = -1, 6", "layers = -1, 17", "does not come before"),
        ("layers = -4", "layers = -1", r"reads a \[yolo\]"),
        ("from=-4", "from=-40", "before the first layer"),
        ("from=-4", "from=1", "16 and 8 channels"),
        ("groups=16", "groups=3", "must divide"),
        ("group_id=1", "group_id=2", "group_id"),
        ("pad=1\nactivation=mish", "activation=mish", "crops or grows"),
        ("mask = 0", "mask = 3", "mask names anchor 3"),
        ("num=3", "num=4", "needs 8 numbers"),
        ("width=96", "width=100", "stride 8, which must divide"),
        ("width=96", "", "needs width="),
        ("[net]", "[yolo]", "not a Darknet cfg"),
    ],
)
def test_layers_that_do_not_fit_are_explained(text, old, new, message):
    with pytest.raises(MaskwatchError, match=message):
        parse_cfg(text.replace(old, new))


def test_files_that_are_not_a_cfg(tmp_path):
    path = tmp_path / "x.cfg"
    for content, message in [(b"\xff\xfe[\0", "not UTF-8"), (bytes(2_000_000), "over"), (b"", "")]:
        path.write_bytes(content)
        with pytest.raises(MaskwatchError, match=f"x.cfg: {message}"):
            read_cfg(path)


def test_names(tmp_path):
    path = tmp_path / "obj.names"
    path.write_bytes("\ufeffno mask \r\n口罩\r\n\r\n".encode())
    assert read_names(path, 2) == ("no mask", "口罩")
    with pytest.raises(MaskwatchError, match=r"2 names.*classes=3"):
        read_names(path, 3)
