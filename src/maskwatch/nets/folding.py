"""Folding batch norms into their convolutions for export, and unfolding them again.

An exported file names each convolution's tensors as PyTorch does and carries the batch norms in
its metadata. So one small file is enough to run a model, convert it and go on training it.
"""

import base64
import copy
from collections.abc import Iterator
from itertools import pairwise

import onnx
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from maskwatch.nets.network import Network

NORMS_KEY = "maskwatch.norms"
SCALE_SUFFIX = ".scale"
"""An integer tensor's scales, one for each output channel, go by its name and this."""


def fold(network: Network) -> Network:
    """A copy for inference on the CPU, with no batch norm left after a convolution."""
    folded = copy.deepcopy(network).cpu().float().eval().requires_grad_(False)
    folded.to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    for conv_name, conv, norm_name, norm in list(conv_norm_pairs(folded)):
        folded.set_submodule(conv_name, fuse_conv_bn_eval(conv, norm))
        folded.set_submodule(norm_name, nn.Identity())
    return folded


def norms_metadata(network: Network) -> dict[str, str]:
    tensors = {
        f"{name}.{key}": tensor.cpu()
        for _, _, name, norm in conv_norm_pairs(network)
        for key, tensor in norm.state_dict().items()
    }
    return {NORMS_KEY: base64.b64encode(safetensors.torch.save(tensors)).decode()}


@torch.no_grad()
def restore(network: Network, exported: onnx.ModelProto) -> None:
    """Give `network` the function of the exported file, with its original batch statistics."""
    stored = {tensor.name: tensor for tensor in exported.graph.initializer}

    def read(name: str) -> Tensor:
        if onnx.external_data_helper.uses_external_data(stored[name]):
            raise KeyError(name)
        values = torch.tensor(onnx.numpy_helper.to_array(stored[name])).float()
        if name + SCALE_SUFFIX in stored:
            values *= read(name + SCALE_SUFFIX).reshape(-1, *[1] * (values.ndim - 1))
        return values

    norms = {entry.key: entry.value for entry in exported.metadata_props}[NORMS_KEY]
    state = safetensors.torch.load(base64.b64decode(norms))
    for conv_name, conv, norm_name, norm in conv_norm_pairs(network):
        gain = state[f"{norm_name}.weight"] / (state[f"{norm_name}.running_var"] + norm.eps).sqrt()
        weight = read(f"{conv_name}.weight") / gain[:, None, None, None]
        state[f"{conv_name}.weight"] = weight.nan_to_num(0, 0, 0)  # a dead channel has no gain
        shift = gain * state[f"{norm_name}.running_mean"]
        state[f"{norm_name}.bias"] = read(f"{conv_name}.bias") + shift
        if conv.bias is not None:
            state[f"{conv_name}.bias"] = torch.zeros_like(conv.bias)
    state |= {name: read(name) for name in network.state_dict() if name not in state}
    network.load_state_dict(state)


def conv_norm_pairs(network: nn.Module) -> Iterator[tuple[str, nn.Conv2d, str, nn.BatchNorm2d]]:
    for path, block in network.named_modules():
        if isinstance(block, nn.Sequential):
            for (first, conv), (second, norm) in pairwise(block.named_children()):
                if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                    yield f"{path}.{first}", conv, f"{path}.{second}", norm
