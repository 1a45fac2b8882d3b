"""Starting one network from another's weights."""

import torch

from maskwatch.errors import ModelError
from maskwatch.nets.heads import OBJECTNESS
from maskwatch.nets.weights import Model


@torch.no_grad()
def carry_over(source: Model, target: Model) -> None:
    """Copy each tensor whose name and shape match. Class outputs follow their class's name."""
    given, wanted = source.network.state_dict(), target.network.state_dict()
    old, new = source.info.names, target.info.names
    shared = OBJECTNESS + 1
    channels = [(index, index) for index in range(shared)]
    channels += [(shared + old.index(n), shared + new.index(n)) for n in new if n in old]
    copied = False
    for name in given.keys() & wanted.keys():
        tensor, place = given[name], wanted[name]
        if name.startswith("outputs."):
            tensor = tensor.unflatten(0, (-1, shared + len(old))).transpose(0, 1)
            place = place.unflatten(0, (-1, shared + len(new))).transpose(0, 1)
            if tensor.shape[1:] == place.shape[1:]:
                for before, after in channels:
                    place[after] = tensor[before]
        elif tensor.shape == place.shape:
            place.copy_(tensor)
            copied = True
    if not copied:
        raise ModelError(f"{source.info.name} has no layer in common with {target.info.name}")
