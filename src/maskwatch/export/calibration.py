"""What a float network's tensors look like on real photos."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from maskwatch.arrays import Floats, Pixels
from maskwatch.cpu import usable_cores
from maskwatch.export.graph import PIXELS, attributes_of
from maskwatch.inference.runtimes.onnxruntime import open_session

PATCHES_PER_PHOTO = 1024

# Larger filters average their rounding errors out, and their moments would cost gigabytes.
MAX_FILTER_SIZE = 1200


@dataclass
class Patches:
    """Running moments of what a convolution reads: G groups of K values."""

    count: int = 0
    total: NDArray[np.float64] = field(default_factory=lambda: np.zeros(()))
    products: NDArray[np.float64] = field(default_factory=lambda: np.zeros(()))

    def add(self, patches: Floats) -> None:
        """Take in (G, N, K) values."""
        self.count += patches.shape[1]
        self.total = self.total + patches.sum(1, dtype=np.float64)
        if patches.shape[2] <= MAX_FILTER_SIZE:
            self.products = self.products + (patches.mT @ patches).astype(np.float64)

    @property
    def mean(self) -> NDArray[np.float64]:
        """(G, K)"""
        return self.total / self.count

    @property
    def covariance(self) -> NDArray[np.float64] | None:
        """(G, K, K), unless the filter is too large to be worth it."""
        if not self.products.ndim:
            return None
        return self.products / self.count - self.mean[:, :, None] * self.mean[:, None, :]


@dataclass(frozen=True)
class Calibration:
    ranges: dict[str, tuple[float, float]]
    """The least and greatest value of each feature map, taking in zero."""
    channels: dict[str, int]
    patches: dict[str, Patches]
    """By the name of each convolution's weight."""


def calibrate(body: onnx.ModelProto, inputs: Iterable[Pixels]) -> Calibration:
    probe = copy.deepcopy(body)
    names = [name for node in body.graph.node if node.input for name in node.output]
    del probe.graph.output[:]
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = open_session(probe.SerializeToString(), usable_cores())
    convolutions = [node for node in body.graph.node if node.op_type == "Conv"]
    found = Calibration({}, {}, {node.input[1]: Patches() for node in convolutions})
    random = np.random.default_rng(0)
    for pixels in inputs:
        feed = {PIXELS: pixels.transpose(2, 0, 1)[None].astype(np.float32, order="C") / 255}
        tensors = dict(zip(names, session.run(names, feed), strict=True))
        for name, values in tensors.items():
            if values.dtype == np.float32 and values.ndim == 4:
                low, high = found.ranges.get(name, (0.0, 0.0))
                found.ranges[name] = min(low, float(values.min())), max(high, float(values.max()))
                found.channels[name] = values.shape[1]
        tensors |= feed
        for node in convolutions:
            found.patches[node.input[1]].add(_sample(tensors[node.input[0]][0], node, random))
    return found


def _sample(features: Floats, conv: onnx.NodeProto, random: np.random.Generator) -> Floats:
    """Random patches of (C, H, W) features as (G, N, K), ordered like the convolution's weights."""
    settings = attributes_of(conv)
    top, left, bottom, right = settings["pads"]
    (down, across), (row_gap, column_gap) = settings["strides"], settings["dilations"]
    reach = (np.array(settings["kernel_shape"]) - 1) * settings["dilations"] + 1
    padded = np.pad(features, ((0, 0), (top, bottom), (left, right)))
    windows = sliding_window_view(padded, tuple(reach), axis=(1, 2))
    windows = windows[:, ::down, ::across, ::row_gap, ::column_gap].transpose(1, 2, 0, 3, 4)
    rows, columns = windows.shape[:2]
    chosen = random.permutation(rows * columns)[:PATCHES_PER_PHOTO]
    patches: Floats = windows[np.divmod(chosen, columns)]
    return patches.reshape(len(chosen), settings["group"], -1).swapaxes(0, 1)
