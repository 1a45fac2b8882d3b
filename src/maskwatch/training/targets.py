"""What a loss is given, and what it gives back."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor


class Targets(NamedTuple):
    """The labels of B crops, padded to G >= 1 rows. A padding row is neither object nor ignored."""

    xyxy: Tensor
    """(B, G, 4) pixels of the crop, clipped to it. A padding row may have no area."""
    is_object: Tensor
    """(B, G) bool: to be found."""
    is_ignored: Tensor
    """(B, G) bool: neither object nor background, such as a face that the crop cuts in half."""
    classes: Tensor
    """(B, G, C) how well each of the model's classes agrees with the label, from 0 to 1.

    A sure label is one-hot, and an unknown one is all ones. A fraction marks a class that the label
    does not rule out: a set with two states calls some badly worn masks bare, and some masked.
    """

    @property
    def class_known(self) -> Tensor:
        """(B, G) bool: objects whose label says something about their class."""
        if self.classes.shape[-1] == 1:
            return self.is_object
        return self.is_object & (self.classes.amin(-1) < 1)

    def independent_classes(self) -> tuple[Tensor, Tensor]:
        """For one sigmoid a class: (B, G, C) targets, and (B, G, C) weights of 0 or 1."""
        is_class = self.classes == 1
        decided = (is_class | (self.classes == 0)) & self.class_known[..., None]
        return is_class.float(), decided.float()

    def take(self, rows: Tensor) -> "Targets":
        """The (B, N) `rows` of each crop."""
        crop = torch.arange(len(rows), device=rows.device)[:, None]
        return Targets(*(field[crop, rows] for field in self))


Terms = dict[str, Tensor]
"""Named scalars, already weighted. Their sum is minimised, and each is a column of the CSV."""

Loss = Callable[[Sequence[Tensor], Targets], Terms]
"""From a network's raw maps, in float32. A loss module has `build(head, recipe) -> Loss`.

A GPU replays each step as a CUDA graph, so no shape may depend on the data, and nothing may wait
for the device (`.item()`, boolean indexing) or copy to it (`torch.tensor`).
"""
