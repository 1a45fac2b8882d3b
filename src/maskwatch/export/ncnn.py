"""A network and its head for ncnn: a `.param` graph, a `.bin` of weights and `.json` metadata."""

import shutil
import subprocess
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pnnx
import torch
from torch import Tensor, nn

from maskwatch.cpu import usable_cores
from maskwatch.errors import ModelError
from maskwatch.export.bundle import replacing_all
from maskwatch.export.parity import ParityReport, check_parity
from maskwatch.inference.modelfile import METADATA_KEY
from maskwatch.inference.runtimes.ncnn import NcnnRuntime
from maskwatch.nets.folding import fold
from maskwatch.nets.heads import Priors
from maskwatch.nets.network import Network
from maskwatch.nets.weights import Model, measured


class _FixedSize(nn.Module):
    """ncnn cannot select cells or build a grid, so the priors of one input size are constants."""

    def __init__(self, network: Network, example: Tensor) -> None:
        super().__init__()
        self.network = network
        _, priors = network.head.flatten(network(example))
        self.priors = Priors(*(values[None] for values in priors))

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        raw, _ = self.network.head.flatten(self.network(images))
        return tuple(self.network.head.decode(raw, self.priors))


def export_ncnn(model: Model, path: Path, photos: Sequence[Path] = ()) -> ParityReport:
    """Write `path`, its `.bin` and its `.json`, unless the result disagrees with PyTorch."""
    info = replace(measured(model), precision="float32")
    width, height = info.input_size(info.imgsz)
    example = torch.zeros(1, 3, height, width)
    with replacing_all(path, ".param", ".bin", ".json") as (graph, weights, metadata):
        _convert(_FixedSize(fold(model.network), example), example, graph, weights)
        metadata.write_text(info.to_metadata()[METADATA_KEY], encoding="utf-8")
        return check_parity(model, NcnnRuntime(graph, "ncnn", usable_cores()), photos)


def _convert(module: nn.Module, example: Tensor, graph: Path, weights: Path) -> None:
    # pnnx's Python wrapper ignores failures and leaves files about, so we run its program.
    with TemporaryDirectory() as folder:
        with warnings.catch_warnings(action="ignore"):  # the parity check tests what it warns of
            torch.jit.trace(module.eval(), example, check_trace=False).save(f"{folder}/net.pt")
        shape = ",".join(map(str, example.shape))
        command = [pnnx.EXEC_PATH, "net.pt", f"inputshape=[{shape}]", "fp16=0"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise ModelError(f"pnnx failed to convert the network: {done.stderr[-200:]!r}")
        shutil.copyfile(f"{folder}/net.ncnn.param", graph)
        shutil.copyfile(f"{folder}/net.ncnn.bin", weights)
