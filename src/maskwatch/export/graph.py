"""Tracing a network to ONNX, and a small builder for the graph around it."""

import io
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import ArrayLike, NDArray
from onnx import helper, numpy_helper
from torch import Tensor, nn

from maskwatch.inference.runtimes import Candidates
from maskwatch.nets.heads import OBJECTNESS, Head, Level, Predictions, Priors, join
from maskwatch.nets.network import Network

OPSET = 17
IR_VERSION = 8

IMAGE = "image"
"""The file's input: uint8 (1, H, W, 3)."""
PIXELS = "pixels"
"""The traced network's input: float (1, 3, H, W) from 0 to 1."""


def channels_last(map_name: str) -> str:
    """The name by which the decoder reads one of the network's output maps."""
    return f"{map_name}/nhwc"


class Graph:
    """Nodes and constants, collected in order."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[str, onnx.TensorProto] = {}

    def add(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, values: ArrayLike, name: str = "") -> str:
        name = name or f"constant_{len(self.constants)}"
        self.constants[name] = numpy_helper.from_array(np.asarray(values), name)
        return name

    def reshape(self, tensor: str, *shape: int) -> str:
        """As in ONNX, 0 keeps a dimension and -1 takes what is left."""
        return self.add("Reshape", tensor, self.constant(np.array(shape, np.int64)))

    def read_image(self, image: str, output: str) -> str:
        """Channels-last bytes as channels-first floats. An int8 runtime does neither step."""
        planes = self.add("Transpose", image, perm=[0, 3, 1, 2])
        scale, zero = self.constant(np.float32(1 / 255)), self.constant(np.uint8(0))
        return self.add("DequantizeLinear", planes, scale, zero, output=output)

    def finish(self, decoder: onnx.ModelProto, classes: int) -> onnx.ModelProto:
        def floats(name: str, *shape: int | str) -> onnx.ValueInfoProto:
            return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

        image = helper.make_tensor_value_info(
            IMAGE, onnx.TensorProto.UINT8, [1, "height", "width", 3]
        )
        boxes, objectness, probabilities = Candidates._fields
        needed, nodes = set(Candidates._fields), []
        for node in reversed([*self.nodes, *decoder.graph.node]):  # a runtime runs dead nodes too
            if needed.intersection(node.output):
                needed.update(node.input)
                nodes.append(node)
        graph = helper.make_graph(
            nodes[::-1],
            "maskwatch",
            [image, floats("conf")],
            [floats(boxes, "n", 4), floats(objectness, "n"), floats(probabilities, "n", classes)],
            [tensor for name, tensor in self.constants.items() if name in needed],
        )
        return helper.make_model(
            graph,
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
            producer_name="maskwatch",
        )


def weights_of(model: onnx.ModelProto) -> dict[str, NDArray[Any]]:
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}


def attributes_of(node: onnx.NodeProto) -> dict[str, Any]:
    return {entry.name: helper.get_attribute_value(entry) for entry in node.attribute}


class _Decoder(nn.Module):
    """Picks the cells that reach `conf`; only those get the output layers' biases and are decoded.

    Doing that for every cell would add a tenth to the time. Even a tiny operator costs a
    microsecond or two, so all levels are handled together, through tables.
    """

    def __init__(self, head: Head) -> None:
        super().__init__()
        self.head = head
        counts = [len(level.anchors) for level in head.levels]
        self.anchor_counts = torch.tensor(counts)
        self.first_slots = self.anchor_counts.cumsum(0) - self.anchor_counts
        # A slot is one anchor of one level.
        self.slots = join(
            [
                head.priors(level, torch.tensor([[0, 0, anchor] for anchor in range(count)]))
                for level, count in zip(head.levels, counts, strict=True)
            ]
        )

    def forward(self, conf: Tensor, *maps_then_biases: Tensor) -> Predictions:
        head, count = self.head, len(self.head.levels)
        maps = maps_then_biases[:count]
        biases = [bias.reshape(-1, head.channels) for bias in maps_then_biases[count:]]
        logits = [self._objectness(*level) for level in zip(head.levels, maps, biases, strict=True)]
        index = (torch.cat(logits).sigmoid() >= conf).nonzero().reshape(-1)

        sizes = torch.cat([torch._shape_as_tensor(level) for level in logits])
        ends = sizes.cumsum(0)
        level = (index >= ends[:, None]).long().sum(0)
        within, anchors = index - (ends - sizes)[level], self.anchor_counts[level]
        cell, slot = within.div(anchors, rounding_mode="trunc"), within % anchors
        slot = slot + self.first_slots[level]
        columns = torch.stack([torch._shape_as_tensor(level) for level in maps])[:, 2][level]
        place = torch.stack([cell % columns, cell.div(columns, rounding_mode="trunc")], 1)
        priors = Priors(place.float(), *(table[slot] for table in self.slots[1:]))
        cells = torch.cat([level.reshape(-1, head.channels) for level in maps])
        return head.decode(cells[index] + torch.cat(biases)[slot], priors)

    def _objectness(self, level: Level, level_map: Tensor, bias: Tensor) -> Tensor:
        """The logit of each cell and anchor. Transposing first beats a slice of every Kth value."""
        planes = level_map.reshape(-1, self.head.channels).t()
        logits = planes.reshape(self.head.channels, 1, -1)[OBJECTNESS].reshape(-1)
        if len(level.anchors) == 1:
            return logits + bias[0, OBJECTNESS]
        by_anchor = logits.reshape(
            -1, len(level.anchors)
        ).t()  # a short last axis broadcasts slowly
        return (by_anchor + bias[:, OBJECTNESS, None]).t().reshape(-1)


def trace(network: Network, stride: int) -> tuple[onnx.ModelProto, onnx.ModelProto]:
    """A folded network from `PIXELS` to its maps, and the decoder of those maps.

    The decoder adds the output layers' biases itself, so whoever joins the two leaves them out.
    """
    example = torch.zeros(1, 3, 2 * stride, 3 * stride)
    names = [f"map_{index}" for index in range(len(network.outputs))]
    body = _trace(network, {PIXELS: example}, names, {PIXELS: (2, 3)})
    maps = {
        channels_last(name): level_map.permute(0, 2, 3, 1)
        for name, level_map in zip(names, network(example), strict=True)
    }
    biases = {
        name: bias for name, bias in network.outputs.named_parameters("outputs") if bias.ndim == 1
    }
    inputs = {"conf": torch.tensor(0.0), **maps, **biases}
    decoder = _trace(
        _Decoder(network.head), inputs, Candidates._fields, dict.fromkeys(maps, (1, 2))
    )
    for node in decoder.graph.node:  # keep its inner names apart from the network's
        node.name = ""
        for tensors in (node.input, node.output):
            shared = {"", *inputs, *Candidates._fields}
            tensors[:] = [name if name in shared else f"decode/{name}" for name in tensors]
    return body, decoder


def _trace(
    module: nn.Module,
    inputs: dict[str, Tensor],
    outputs: Sequence[str],
    varying: dict[str, tuple[int, int]],
) -> onnx.ModelProto:
    file = io.BytesIO()
    # The tracing exporter is deprecated, but is many times faster than its successor and names
    # weights as PyTorch does. What it warns about, the parity check tests.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes={
                name: {axis: f"{name}_{axis}" for axis in axes} for name, axes in varying.items()
            },
            opset_version=OPSET,
            dynamo=False,
            keep_initializers_as_inputs=True,  # or equal tensors would be merged under one name
        )
    traced = onnx.load_model_from_string(file.getvalue())
    del traced.graph.input[len(inputs) :]
    return traced
