"""A traced network as quantise and dequantise pairs, laid out for the fastest integer kernels.

Weights keep PyTorch's names and shapes; the runtime folds any rearrangement when it loads them.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import onnx

from maskwatch.export import stem
from maskwatch.export.calibration import Calibration
from maskwatch.export.graph import IMAGE, PIXELS, Graph, attributes_of, channels_last, weights_of
from maskwatch.export.rounding import round_weights
from maskwatch.nets.folding import SCALE_SUFFIX

# These only move values about, so they run on bytes if their output keeps the input's grid.
_MOVES = frozenset({"Identity", "MaxPool", "Pad", "Resize", "Slice", "Split"})


class _Grid(NamedTuple):
    """A real value is (byte - zero) x scale."""

    scale: float
    zero: int


class Int8Graph(Graph):
    def __init__(self, body: onnx.ModelProto, calibration: Calibration) -> None:
        super().__init__()
        self._calibration = calibration
        self._weights = weights_of(body)
        self._grids = {PIXELS: _Grid(1 / 255, 0)}
        self._maps = {output.name for output in body.graph.output}
        self._readers: dict[str, list[onnx.NodeProto]] = defaultdict(list)
        self._literals = {}
        for node in body.graph.node:
            for name in node.input:
                self._readers[name].append(node)
            if node.op_type == "Constant":
                self._literals[node.output[0]] = onnx.numpy_helper.to_array(node.attribute[0].t)
        if not self._has_patch_stem():
            self.read_image(IMAGE, PIXELS)
        for node in body.graph.node:
            if node.op_type == "Conv":
                self._convolution(node)
            elif self._is_doubling(node):
                self._double(node.input[0], node.output[0])
            else:
                self._copy(node)

    def _copy(self, node: onnx.NodeProto) -> None:
        for name in self._weights.keys() & set(node.input):
            self.constant(self._weights[name], name)
        copy = onnx.NodeProto()
        copy.CopyFrom(node)
        copy.output[:] = map(self._before_rounding, node.output)
        self.nodes.append(copy)
        for name in node.output:
            self._round(name, self._grids.get(node.input[0]) if node.op_type in _MOVES else None)

    def _convolution(self, node: onnx.NodeProto) -> None:
        source, weight_name, *optional_bias = node.input
        (output,), settings = node.output, attributes_of(node)
        exact, input_scale = self._weights[weight_name], self._grids[source].scale
        bias_name = optional_bias[0] if optional_bias else f"{weight_name}.offset"
        bias = self._weights.get(bias_name, np.zeros(len(exact), np.float32))
        patches = self._calibration.patches[weight_name]
        rounded = round_weights(exact, bias, patches, input_scale)
        weight = self.constant(rounded.weight, weight_name)
        scale = self.constant(rounded.scale, weight_name + SCALE_SUFFIX)
        zeros = self.constant(np.zeros(len(exact), np.int8))

        if output in self._maps:
            self.constant(rounded.bias, bias_name)
            self._output_layer(node, weight, scale, zeros)
            return
        if source == PIXELS and self._has_patch_stem():
            # Three channels miss the fast kernel. Four neighbouring pixels, read as twelve, do not.
            source = self.read_image(self.reshape(IMAGE, 0, 0, -1, 12), PIXELS)
            weight = self.reshape(self.add("Transpose", weight, perm=[0, 3, 1, 2]), 0, 12, 4, 1)
            settings |= {"kernel_shape": [4, 1], "strides": [4, 1]}
        bias_scale = rounded.scale * np.float32(input_scale)
        whole_bias = self.constant(np.round(rounded.bias / bias_scale).astype(np.int32), bias_name)
        bias_scale_name = self.constant(bias_scale, bias_name + SCALE_SUFFIX)
        grouped = None
        if node.input[0] == PIXELS and stem.suits(settings) and self._is_rounded(output):
            grouped = stem.GroupedStem(self, settings)
            source, weight = self.read_image(grouped.image(), ""), grouped.weight(weight)
            per_filter = map(grouped.repeat, (scale, zeros, whole_bias, bias_scale_name))
            (scale, zeros, whole_bias, bias_scale_name), settings = per_filter, grouped.settings
        result = self.add(
            "Conv",
            source,
            self.add("DequantizeLinear", weight, scale, zeros, axis=0),
            self.add("DequantizeLinear", whole_bias, bias_scale_name, axis=0),
            output=self._before_rounding(output),
            **settings,
        )
        if grouped:
            grid = self._grids[output] = self._grid_of(output)
            together = self.add("QuantizeLinear", result, *self._spell(grid))
            self._dequantise(grouped.ungroup(together, len(exact), f"{output}/bytes"), grid, output)
        else:
            self._round(output)

    def _output_layer(self, node: onnx.NodeProto, weight: str, scale: str, zeros: str) -> None:
        """Its result stays float: bytes are too coarse for both box offsets and scores."""
        source, settings, output = node.input[0], attributes_of(node), channels_last(node.output[0])
        if settings["kernel_shape"] == [1, 1]:  # an integer matrix product can give floats
            matrix = self.add("Transpose", self.reshape(weight, 0, -1))
            matrix = self.add("DequantizeLinear", matrix, scale, zeros, axis=1)
            cells = self._dequantise(self._bytes_channels_last(source), self._grids[source])
            self.add("MatMul", cells, matrix, output=output)
        else:
            weight = self.add("DequantizeLinear", weight, scale, zeros, axis=0)
            planes = self.add("Conv", source, weight, **settings)
            self.add("Transpose", planes, output=output, perm=[0, 2, 3, 1])

    def _double(self, source: str, output: str) -> None:
        """Nearest upsampling as block copies, a tenth of what Resize costs on bytes."""
        channels, grid = self._calibration.channels[source], self._grids[source]
        cells = self._bytes_channels_last(source)
        wide = self.reshape(self.add("Concat", cells, cells, axis=3), 0, 0, -1, channels)
        rows = self.reshape(wide, -1, 1, 0, channels)
        tall = self.reshape(self.add("Concat", rows, rows, axis=1), 1, -1, 0, channels)
        doubled = self.add("Transpose", tall, perm=[0, 3, 1, 2], output=f"{output}/bytes")
        self._grids[output] = grid
        self._dequantise(doubled, grid, output)

    def _has_patch_stem(self) -> bool:
        first, *others = self._readers[PIXELS]
        patch = {"kernel_shape": [4, 4], "strides": [4, 4], "pads": [0] * 4, "group": 1}
        return not others and patch.items() <= attributes_of(first).items()

    def _is_doubling(self, node: onnx.NodeProto) -> bool:
        return (
            node.op_type == "Resize"
            and attributes_of(node)["mode"] == b"nearest"
            and list(self._literals.get(node.input[2], ())) == [1, 1, 2, 2]
        )

    def _is_rounded(self, name: str) -> bool:
        """Every feature map is, but for one that a ReLU reads: the runtime fuses the two."""
        before_relu = [reader.op_type for reader in self._readers[name]] == ["Relu"]
        return name in self._calibration.ranges and not before_relu

    def _before_rounding(self, name: str) -> str:
        return f"{name}/exact" if self._is_rounded(name) else name

    def _round(self, name: str, grid: _Grid | None = None) -> None:
        if not self._is_rounded(name):
            return
        grid = self._grids[name] = grid or self._grid_of(name)
        self.add("QuantizeLinear", f"{name}/exact", *self._spell(grid), output=f"{name}/bytes")
        self._dequantise(f"{name}/bytes", grid, name)

    def _grid_of(self, name: str) -> _Grid:
        readers = self._readers[name]
        if [reader.op_type for reader in readers] == ["MaxPool"]:
            name = readers[0].output[0]  # no steps are spent on values that the pool drops
        low, high = self._calibration.ranges[name]
        scale = max(high - low, 1e-6) / 255
        return _Grid(scale, round(-low / scale))

    def _bytes_channels_last(self, name: str) -> str:
        return self.add("Transpose", f"{name}/bytes", perm=[0, 2, 3, 1])

    def _dequantise(self, tensor: str, grid: _Grid, output: str = "") -> str:
        return self.add("DequantizeLinear", tensor, *self._spell(grid), output=output)

    def _spell(self, grid: _Grid) -> tuple[str, str]:
        return self.constant(np.float32(grid.scale)), self.constant(np.uint8(grid.zero))
