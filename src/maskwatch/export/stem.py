"""A 3x3 first convolution, rearranged for the fast integer kernel, which three channels miss.

Four neighbouring pixels are read as twelve channels, and the outputs that start among them are made
together, as more filters. That is more arithmetic, and several times less time.
"""

from typing import Any

import numpy as np

from maskwatch.export.graph import IMAGE, Graph

GROUP = 4
"""Pixels read as one."""


def suits(settings: dict[str, Any]) -> bool:
    usual = {"kernel_shape": [3, 3], "pads": [1] * 4, "dilations": [1, 1], "group": 1}
    return usual.items() <= settings.items() and settings["strides"] in ([1, 1], [2, 2])


class GroupedStem:
    def __init__(self, graph: Graph, settings: dict[str, Any]) -> None:
        self._graph = graph
        self._stride = settings["strides"][0]
        self._copies = GROUP // self._stride
        self.settings = {"kernel_shape": [3, 2], "pads": [1, 0, 1, 0], "strides": [self._stride, 1]}

    def image(self) -> str:
        """(1, H, W / 4 + 1, 12) bytes, with the left padding, so that a window spans two groups."""
        graph = self._graph
        margins = graph.constant(np.array([0, 0, 3, 0, 0, 3 * (GROUP - 1)], np.int64))
        rows = graph.add("Pad", graph.reshape(IMAGE, 0, 0, -1), margins)
        return graph.reshape(rows, 0, 0, -1, 3 * GROUP)

    def weight(self, weight: str) -> str:
        """(O, 3, 3, 3) as (copies x O, 12, 3, 2), each copy further right among zeros."""
        graph, copies = self._graph, []
        for left in range(0, GROUP, self._stride):
            margins = np.array([0, 0, 0, left, 0, 0, 0, 2 * GROUP - 3 - left], np.int64)
            copies.append(graph.add("Pad", weight, graph.constant(margins)))
        split = graph.reshape(graph.add("Concat", *copies, axis=0), 0, 3, 3, 2, GROUP)
        return graph.reshape(graph.add("Transpose", split, perm=[0, 4, 1, 2, 3]), 0, -1, 3, 2)

    def repeat(self, per_filter: str) -> str:
        return self._graph.add("Concat", *[per_filter] * self._copies, axis=0)

    def ungroup(self, output: str, filters: int, name: str) -> str:
        """Its bytes as the original's. Channels last, this moves nothing."""
        graph = self._graph
        cells = graph.reshape(graph.add("Transpose", output, perm=[0, 2, 3, 1]), 0, 0, -1, filters)
        return graph.add("Transpose", cells, perm=[0, 3, 1, 2], output=name)
