"""ImageNet weights for MobileNetV3, from the files that timm publishes."""

from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from maskwatch.errors import ModelError, cause
from maskwatch.nets.blocks import ConvBlock
from maskwatch.nets.mobilenet import BasicBlock, SqueezeExcite

REPOSITORIES = {
    "mobilenetv3-large": "timm/mobilenetv3_large_100.ra_in1k",
    "mobilenetv3-small": "timm/mobilenetv3_small_100.lamb_in1k",
}
MEAN = (0.485, 0.456, 0.406)
DEVIATION = (0.229, 0.224, 0.225)


def download(backbone: str) -> Path:
    """The backbone's file in the Hugging Face cache, fetched if it is not there."""
    from huggingface_hub import hf_hub_download

    repository = REPOSITORIES[backbone]
    try:
        return Path(hf_hub_download(repository, "model.safetensors"))
    except Exception as error:  # the client's errors share no base class
        raise ModelError(
            f"{repository}: cannot fetch model.safetensors from huggingface.co ({cause(error)}); "
            "give a copy of it, or `none`, with --set pretrained=..."
        ) from error


def load_imagenet(backbone: nn.Module, path: Path) -> None:
    """Fill a MobileNetV3 from a timm file, and make it take pixels in 0..1."""
    try:
        tensors = load_file(path)
        blocks = {tuple(map(int, key.split(".")[1:3])) for key in tensors if "conv_dw" in key}
        prefixes = [f"blocks.{stage}.{index}" for stage, index in sorted(blocks)]
        stem = next(layer for layer in backbone.modules() if isinstance(layer, ConvBlock))
        layers = {"conv_stem": stem.conv, "bn1": stem.norm}
        ours = [layer for layer in backbone.modules() if isinstance(layer, BasicBlock)]
        if len(ours) != len(prefixes):
            raise ValueError(f"{len(prefixes)} blocks, not {len(ours)}")
        for prefix, block in zip(prefixes, ours, strict=True):
            layers |= {f"{prefix}.{name}": layer for name, layer in _timm_names(block)}
        for name, layer in layers.items():
            layer.load_state_dict({key: tensors[f"{name}.{key}"] for key in layer.state_dict()})
    except (OSError, SafetensorError, KeyError, ValueError, RuntimeError) as error:
        raise ModelError(f"{path}: not timm's weights of this backbone ({cause(error)})") from error
    _absorb_normalisation(stem)


def _timm_names(block: BasicBlock) -> Iterator[tuple[str, nn.Conv2d | nn.BatchNorm2d]]:
    if isinstance(block.expand, ConvBlock):
        parts = {"conv_pw": block.expand, "conv_dw": block.depthwise, "conv_pwl": block.project}
    else:
        parts = {"conv_dw": block.depthwise, "conv_pw": block.project}
    for number, (name, part) in enumerate(parts.items(), 1):
        yield name, part.conv
        yield f"bn{number}", part.norm
    if isinstance(block.gate, SqueezeExcite):
        yield "se.conv_reduce", block.gate.reduce
        yield "se.conv_expand", block.gate.expand


@torch.no_grad()
def _absorb_normalisation(stem: ConvBlock) -> None:
    """Fold (x - mean) / deviation into the stem. Its padding becomes black, not the mean colour."""
    assert stem.norm.running_mean is not None
    stem.conv.weight /= torch.tensor(DEVIATION).view(3, 1, 1)
    stem.norm.running_mean += (stem.conv.weight * torch.tensor(MEAN).view(3, 1, 1)).sum((1, 2, 3))
