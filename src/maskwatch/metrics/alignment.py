"""Which classes a model can be scored on, given what the labels tell."""

from typing import NamedTuple

import numpy as np

from maskwatch.arrays import Indices
from maskwatch.datasets import UNKNOWN, Dataset, Kind
from maskwatch.datasets.classes import plain_name, resolve_classes
from maskwatch.errors import DataError
from maskwatch.states import STATES

_STATE_COUNT = {Kind.FACES: 1, Kind.TWO_STATE: 2, Kind.THREE_STATE: 3}


class Alignment(NamedTuple):
    names: tuple[str, ...]
    kind: Kind
    of_label: Indices
    """The scored class of each of the set's, then (at index -1) that of a box with no class."""
    of_model: Indices
    """The scored class of each of the model's, or `UNKNOWN`."""

    @property
    def any_face(self) -> bool:
        return self.kind is Kind.FACES


def align(dataset: Dataset, model_names: tuple[str, ...]) -> Alignment:
    """States are merged down to what the coarser side tells: a mask worn badly is still a mask,
    and every state is a face. Other classes meet by name."""
    model = resolve_classes(model_names, {})
    if dataset.kind is not Kind.OTHER and model.kind is not Kind.OTHER:
        kind = min(dataset.kind, model.kind, key=_STATE_COUNT.__getitem__)
        last = _STATE_COUNT[kind] - 1
        states = [model.mapping[name] for name in model_names]
        return Alignment(
            STATES[: last + 1],
            kind,
            np.append(np.arange(len(dataset.names)).clip(max=last), UNKNOWN if last else 0),
            np.array([min(STATES.index(s), last) if s in STATES else UNKNOWN for s in states]),
        )

    index_of = {plain_name(name): index for index, name in enumerate(dataset.names)}
    # The model's names as a set of states would read them, so that `no_mask` meets `face`.
    index_of |= {
        plain_name(name): dataset.names.index(state)
        for name in model_names
        if dataset.kind is not Kind.OTHER
        and (state := resolve_classes([name], {}).mapping[name]) in dataset.names
    }
    of_model = np.array([index_of.get(plain_name(name), UNKNOWN) for name in model_names])
    if (of_model == UNKNOWN).all():
        raise DataError(
            f"{dataset.path}: its classes ({', '.join(dataset.names)}) are not the model's"
            f" ({', '.join(model_names)}); pair them with --rename OLD=NEW"
        )
    of_label = np.append(np.arange(len(dataset.names)), UNKNOWN)
    return Alignment(dataset.names, Kind.OTHER, of_label, of_model)
