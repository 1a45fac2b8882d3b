"""The network as a stage of training runs it, with some of it frozen."""

import copy
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from maskwatch.errors import SettingsError
from maskwatch.nets.folding import conv_norm_pairs as conv_norm_pairs
from maskwatch.nets.network import Network
from maskwatch.training.recipe import Recipe

BACKBONE = "body.backbone"


class FoldedConv(nn.Module):
    """A convolution and a batch norm with fixed statistics, in one pass. Both can still learn."""

    def __init__(self, conv: nn.Conv2d, norm: nn.BatchNorm2d) -> None:
        super().__init__()
        self.conv, self.norm = conv, norm

    def folded(self) -> tuple[Tensor, Tensor]:
        conv, norm = self.conv, self.norm
        assert norm.running_mean is not None and norm.running_var is not None
        gain = norm.weight * torch.rsqrt(norm.running_var + norm.eps)
        mean = norm.running_mean if conv.bias is None else norm.running_mean - conv.bias
        return conv.weight * gain[:, None, None, None], norm.bias - gain * mean

    def forward(self, x: Tensor) -> Tensor:
        conv = self.conv
        return F.conv2d(x, *self.folded(), conv.stride, conv.padding, conv.dilation, conv.groups)


def weights_of(network: Network, modules: Sequence[str]) -> set[nn.Parameter]:
    known = dict(network.named_modules())
    if absent := [name for name in modules if name not in known]:
        choices = ", ".join(name for name in known if name and name.count(".") < 2)
        raise SettingsError(f"the network has no module {absent[0]}; it has {choices}")
    return {weight for name in modules for weight in known[name].parameters()}


def frozen_weights(network: Network, recipe: Recipe) -> set[nn.Parameter]:
    return weights_of(network, recipe.frozen) if recipe.frozen_share else set()


def backbone_weights(network: Network, recipe: Recipe) -> set[nn.Parameter]:
    """What `backbone_rate` slows: the backbone, or `frozen` where the network names none."""
    if recipe.backbone_rate == 1:
        return set()
    return weights_of(network, [BACKBONE] if hasattr(network.body, "backbone") else recipe.frozen)


def staged(network: Network, frozen: set[nn.Parameter], fixed_norms: bool = False) -> Network:
    """A twin that shares the network's tensors. Frozen layers get no gradient and no statistics."""
    for weight in network.parameters():
        weight.requires_grad_(weight not in frozen)
    shared = {id(tensor): tensor for tensor in network.state_dict(keep_vars=True).values()}
    twin = copy.deepcopy(network, shared).train()
    for conv_name, conv, norm_name, norm in list(conv_norm_pairs(twin)):
        if fixed_norms or norm.weight in frozen:
            twin.set_submodule(conv_name, FoldedConv(conv, norm))
            twin.set_submodule(norm_name, nn.Identity())
    return twin


def for_inference(network: Network) -> Network:
    """A twin that follows the network's weights, and is quicker than `network.eval()`."""
    return staged(network, set(network.parameters())).eval()
