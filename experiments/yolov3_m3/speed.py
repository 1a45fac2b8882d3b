"""Size and speed of Table V's YOLO rows, which need no training. Run it on an idle machine."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn

from benchmarks.measure import Bars, interleaved
from experiments.runs import remembered
from experiments.yolov3_m3.study import Study, main
from maskwatch import Detector
from maskwatch.arrays import Pixels
from maskwatch.export.onnx import export_onnx
from maskwatch.inference.modelfile import bundled_names
from maskwatch.media.images import PORTRAIT, open_image
from maskwatch.nets.weights import Model, load_weights
from maskwatch.states import BARE, MASKED
from maskwatch.training.recipe import Recipe
from maskwatch.training.recipes.family import Blueprint
from maskwatch.training.recipes.yolov3 import IMGSZ, MODELS, create

ROUNDS = 7


def photo() -> Pixels:
    """Square, so that no model gains from a smaller input."""
    return open_image(PORTRAIT).scaled(IMGSZ, IMGSZ)


def in_pytorch(network: nn.Module, detect: Callable[[torch.Tensor], object]) -> dict[str, float]:
    """The size of the float weights, and frames a second with them."""
    images = torch.tensor(photo())[None].permute(0, 3, 1, 2) / 255
    with torch.inference_mode():
        seconds = interleaved({"": lambda: detect(images)}, ROUNDS // 2)[""]
    size = sum(tensor.nbytes for tensor in network.state_dict().values())
    return {"megabytes": size / 1e6, "pytorch_fps": 1 / seconds}


def _model(name: str) -> Model:
    if name in bundled_names():
        return load_weights(name)
    # Neither weights nor anchors change the speed.
    sizes = np.random.default_rng(0).uniform(0.02, 0.5, (50, 2)).astype(np.float32)
    return create(Blueprint(name, (BARE, MASKED), Recipe(pretrained="none"), sizes))


def _file(study: Study, name: str) -> Path | str:
    if name in bundled_names():
        return name
    path = study.out / "untrained" / f"{name}.onnx"
    if not path.is_file():
        export_onnx(_model(name), path, [PORTRAIT])
    return path


def _measure(study: Study, name: str) -> dict[str, float]:
    detector, pixels = Detector(_file(study, name), imgsz=IMGSZ), photo()
    seconds = interleaved({"": lambda: detector(pixels)}, ROUNDS)[""]
    network = _model(name).network.eval()
    return {"detector_fps": 1 / seconds} | in_pytorch(network, network.predict)


def speed_file(study: Study, name: str) -> Path:
    return study.out / "speed" / f"{name}.json"


def speed_of(study: Study, name: str) -> dict[str, float]:
    figures: dict[str, float] = remembered(speed_file(study, name), partial(_measure, study, name))
    return figures


def run(study: Study) -> None:
    figures = {name: speed_of(study, name) for name in (*MODELS, "small", "large")}
    ours, original = figures["yolov3-m3"], figures["yolov3"]
    bars = Bars()
    bars.at_most("percent from 26.5 MB", 100 * abs(ours["megabytes"] / 26.5 - 1), 5)
    bars.at_least("frames a second", ours["detector_fps"], 27)
    bars.at_least("times the speed of yolov3", ours["detector_fps"] / original["detector_fps"], 6.5)
    bars.exit()


if __name__ == "__main__":
    main(run, __doc__)
