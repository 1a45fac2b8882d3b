"""From data sets with different classes to one table of boxes in a model's classes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from maskwatch.arrays import Floats
from maskwatch.boxes import areas
from maskwatch.datasets.dataset import Dataset, Kind
from maskwatch.errors import DataError
from maskwatch.states import BARE, INCORRECT, MASKED, STATES, tells_mask_state

# Sets with two states call a badly worn mask either; this is how well it agrees with each.
HIDDEN_INCORRECT = 0.3


def class_names(datasets: Sequence[Dataset], known: tuple[str, ...] = ()) -> tuple[str, ...]:
    """The classes that these sets call for. A model that has `known` states keeps them all."""
    names = dict.fromkeys(name for dataset in datasets for name in dataset.names)
    if any(dataset.kind is Kind.OTHER for dataset in datasets):
        return known if set(names) <= set(known) else tuple(names)
    if tells_mask_state(known) and set(names) <= set(known):
        return known
    return tuple(state for state in STATES if state in names)


def agreement(labels: tuple[str, ...], kind: Kind, names: tuple[str, ...]) -> Floats:
    """How well each of `names` agrees with each of `labels`, then with an unknown label."""
    table = np.ones((len(labels) + 1, len(names)), np.float32)
    is_any_face = names == (BARE,) and kind is not Kind.OTHER
    if is_any_face or (kind is Kind.FACES and tells_mask_state(names)):
        return table
    for row, label in zip(table, labels, strict=False):
        if label == INCORRECT and label not in names:
            label = MASKED
        if label not in names:
            raise DataError(
                f"the data's class {label} is not among the model's: {', '.join(names)}"
            )
        row[:] = [name == label for name in names]
        if kind is Kind.TWO_STATE and label != INCORRECT and INCORRECT in names:
            row[names.index(INCORRECT)] = HIDDEN_INCORRECT
    return table


class Labels(NamedTuple):
    """The boxes of N photos, end to end: each photo's objects, largest first, then its regions."""

    size: Tensor  # (N, 2) width and height
    first: Tensor  # (N,) the row of the photo's first box
    objects: Tensor  # (N,) how many
    boxes: Tensor  # (N,) how many, with ignored regions
    xyxy: Tensor  # (rows, 4)
    classes: Tensor  # (rows, C) as in Targets

    def to(self, device: torch.device) -> "Labels":
        return Labels(*(field.to(device) for field in self))


def tabulate(datasets: Sequence[Dataset], names: tuple[str, ...]) -> Labels:
    size, objects, xyxy, classes = [], [], [], []
    for dataset in datasets:
        kinds = {dataset.kind, *dataset.group_kinds.values()}
        tables = {kind: agreement(dataset.names, kind, names) for kind in kinds}
        for sample in dataset:
            if not all(-1 <= index < len(dataset.names) for index in sample.class_id.tolist()):
                raise DataError(f"{sample.image}: a class is outside {', '.join(dataset.names)}")
            area = areas(sample.xyxy)
            ignore = sample.ignore | ~(area > 0)
            order = np.lexsort((-area, ignore))
            size.append((sample.width, sample.height))
            objects.append(int((~ignore).sum()))
            xyxy.append(sample.xyxy[order])
            classes.append(tables[dataset.kind_of(sample)][sample.class_id[order]])
    boxes = torch.tensor([len(rows) for rows in xyxy])
    # A spare row keeps `first` in range for photos at the end that have no boxes.
    xyxy.append(np.zeros((1, 4), np.float32))
    classes.append(np.ones((1, len(names)), np.float32))
    return Labels(
        torch.tensor(size, dtype=torch.float32),
        boxes.cumsum(0) - boxes,
        torch.tensor(objects),
        boxes,
        torch.from_numpy(np.concatenate(xyxy, dtype=np.float32)),
        torch.from_numpy(np.concatenate(classes)),
    )
