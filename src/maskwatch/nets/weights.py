"""Networks with their metadata, and the safetensors files that hold them. Nothing is unpickled."""

from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from maskwatch.errors import ModelError, cause
from maskwatch.files import replacing
from maskwatch.inference.modelfile import RUN_WEIGHTS, ModelInfo, ModelRef, find_model
from maskwatch.nets.network import Network

FAMILIES = ("dense", "yolov3", "darknet")
"""Modules of this package that have a `build(architecture, classes) -> Network`."""


@dataclass(frozen=True)
class Model:
    network: Network
    info: ModelInfo


def build_network(info: ModelInfo) -> Network:
    """The network that `info` describes, with fresh weights."""
    family = info.architecture.get("family")
    if family not in FAMILIES:
        raise ModelError(f"{info.name}: network family {family!r} needs a newer maskwatch")
    module = import_module(f"maskwatch.nets.{family}")
    network: Network = module.build(info.architecture, len(info.names))
    return network


def save_weights(model: Model, path: Path) -> None:
    tensors = {key: value.cpu().contiguous() for key, value in model.network.state_dict().items()}
    with replacing(path) as scratch:
        save_file(tensors, scratch, measured(model).to_metadata())


def load_weights(model: ModelRef) -> Model:
    """The trainable form, in evaluation mode, of a bundled name, a run's folder or a file."""
    path = _weights_file(model)
    try:
        with safe_open(path, "pt") as file:
            info = ModelInfo.from_metadata(file.metadata(), path)
            tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        network = build_network(info)
        network.load_state_dict(tensors)
    except (OSError, SafetensorError, RuntimeError) as error:
        raise ModelError(f"{path}: cannot load the weights ({cause(error)})") from error
    return Model(network.eval(), info)


def _weights_file(model: ModelRef) -> Path:
    unfinished_run = Path(model) / RUN_WEIGHTS
    return (
        unfinished_run
        if unfinished_run.is_file()
        else find_model(model).with_suffix(".safetensors")
    )


def measured(model: Model) -> ModelInfo:
    """The model's metadata with its size and cost filled in, counted as Darknet counts them."""
    network, info = model.network, model.info
    state = network.state_dict().values()
    parameters = sum(tensor.numel() for tensor in state if tensor.is_floating_point())
    multiply_adds = []

    def count(layer: nn.Module, _: object, output: Tensor) -> None:
        assert isinstance(layer, nn.Conv2d)
        multiply_adds.append(layer.weight[0].numel() * output.numel())

    convolutions = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d)]
    hooks = [layer.register_forward_hook(count) for layer in convolutions]
    modes = {layer: layer.training for layer in network.modules()}
    width, height = info.input_size(info.imgsz)
    with torch.no_grad():
        network.eval()(torch.zeros(1, 3, height, width, device=convolutions[0].weight.device))
    for layer, training in modes.items():
        layer.training = training
    for hook in hooks:
        hook.remove()
    return replace(info, parameters=parameters, bflops=round(2 * sum(multiply_adds) / 1e9, 3))
