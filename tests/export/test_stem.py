import numpy as np
import onnxruntime
import pytest

from maskwatch.darknet.reader import parse_cfg
from maskwatch.export import stem
from maskwatch.export.onnx import build_onnx
from maskwatch.nets.darknet import describe
from maskwatch.nets.weights import Model, build_network

CFG = """
[net]\nwidth=64\nheight=32
[convolutional]\nfilters=16\nsize=3\nstride={stride}\npad=1\nactivation=leaky
[maxpool]\nstride=4
[convolutional]\nfilters=6\nactivation=linear
[yolo]\nanchors=8,8\nclasses=1
"""


@pytest.mark.parametrize("stride", [1, 2])
def test_the_grouped_stem_gives_the_plain_ones_result(stride, portrait, monkeypatch):
    info = describe(parse_cfg(CFG.format(stride=stride)), "net", ("face",))
    model = Model(build_network(info).eval(), info)
    grouped = build_onnx(model, [portrait], "int8")
    monkeypatch.setattr(stem, "suits", lambda _: False)
    plain = build_onnx(model, [portrait], "int8")
    assert len(grouped.graph.node) > len(plain.graph.node)
    image = np.random.default_rng(0).integers(0, 256, (1, 24, 40, 3), np.uint8)
    feed = {"image": image, "conf": np.array(0, np.float32)}
    ours, theirs = (
        onnxruntime.InferenceSession(graph.SerializeToString()).run(None, feed)[0]
        for graph in (grouped, plain)
    )
    np.testing.assert_array_equal(ours, theirs)
