"""Time, train and score Table V's torchvision detectors, in an environment that has torchvision.

They compute their own losses, so they get the trainer's batches and rates but not its loop.
"""

import math
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from experiments.runs import remembered
from experiments.yolov3_m3.comparison import TORCHVISION_SCORES
from experiments.yolov3_m3.scores import Scores, summary
from experiments.yolov3_m3.speed import in_pytorch, speed_file
from experiments.yolov3_m3.study import Study, main
from experiments.yolov3_m3.torchvision_models import BUILDERS
from maskwatch.datasets import train_val
from maskwatch.detections import Detections
from maskwatch.errors import ModelError
from maskwatch.inference.modelfile import ModelInfo
from maskwatch.inference.placement import PADDING
from maskwatch.media.images import open_image
from maskwatch.metrics import SCORE_FLOOR, evaluate
from maskwatch.training.batches import Batches
from maskwatch.training.checkpoint import CHECKPOINT, Progress, load_checkpoint, save_checkpoint
from maskwatch.training.hardware import Hardware, open_hardware
from maskwatch.training.optimisers import rate_at
from maskwatch.training.recipes.yolov3 import IMGSZ, PAPER_THRESHOLD
from maskwatch.training.targets import Targets

BACKBONE_WEIGHTS = "DEFAULT"


def run(study: Study) -> None:
    for name in BUILDERS:
        remembered(speed_file(study, name), partial(_measure, name))
    for name in filter(study.may_train, BUILDERS):
        remembered(study.folder(name) / TORCHVISION_SCORES, partial(_train_and_score, study, name))


def _measure(name: str) -> dict[str, float]:
    network = BUILDERS[name](None, PAPER_THRESHOLD).eval()
    return in_pytorch(network, network)


def _train_and_score(study: Study, name: str) -> Scores:
    with open_hardware(study.device) as hardware:
        torch.manual_seed(study.recipe.seed)
        network = BUILDERS[name](BACKBONE_WEIGHTS, SCORE_FLOOR).to(hardware.device)
        _train(network.train(), study, study.folder(name), hardware)
        detect = partial(_detect, network.eval(), study.training.names, hardware.device)
        return summary(evaluate(detect, study.test))


def _train(network: nn.Module, study: Study, folder: Path, hardware: Hardware) -> None:
    recipe = study.recipe.changed({"crop": IMGSZ})  # these networks rescale whatever they are given
    photos, _ = train_val(study.training, recipe.held_back, recipe.seed)
    batches = Batches([photos], [1], ModelInfo("", photos.names, {}, IMGSZ), recipe, hardware)
    epoch = math.ceil(len(photos) / recipe.batch)
    steps = round(epoch * recipe.epochs)
    backbone = [weight for weight in network.backbone.parameters() if weight.requires_grad]
    optimiser = torch.optim.Adam(network.parameters())
    first = _restore(folder, network, optimiser) if (folder / CHECKPOINT).is_file() else 0
    for step in range(first, steps):
        for weight in backbone:
            weight.requires_grad_(step / steps >= recipe.frozen_share)
        optimiser.param_groups[0]["lr"] = rate_at(recipe, step, step / steps)
        images, targets, _ = batches.at(step)
        loss = sum(network(list(images.float()), _labels(targets)).values())
        if not loss.isfinite():
            raise ModelError(f"{folder}: the loss is not finite at step {step + 1}")
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), recipe.max_gradient_norm)
        optimiser.step()
        if (step + 1) % epoch == 0:
            moments = {str(key): state for key, state in optimiser.state_dict()["state"].items()}
            save_checkpoint(folder, {"network": network.state_dict()} | moments, Progress(step + 1))


def _restore(folder: Path, network: nn.Module, optimiser: torch.optim.Optimizer) -> int:
    parts, progress = load_checkpoint(folder)
    network.load_state_dict(parts["network"])
    moments = {int(key): state for key, state in parts.items() if key != "network"}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    return progress.step


def _labels(targets: Targets) -> list[dict[str, Tensor]]:
    """torchvision has no ignored regions and no unknown class, so those are left out."""
    crops = zip(targets.xyxy, targets.classes.argmax(-1) + 1, targets.class_known, strict=True)
    return [{"boxes": xyxy[known], "labels": label[known]} for xyxy, label, known in crops]


@torch.inference_mode()
def _detect(
    network: nn.Module, names: tuple[str, ...], device: torch.device, path: Path
) -> Detections:
    frame = open_image(path)
    side = max(frame.width, frame.height)
    width, height = (max(round(n * IMGSZ / side), 1) for n in (frame.width, frame.height))
    square = torch.full((IMGSZ, IMGSZ, 3), PADDING)  # SSD would stretch any other shape
    square[:height, :width] = torch.tensor(frame.scaled(width, height))
    (found,) = network([square.to(device).permute(2, 0, 1) / 255])
    xyxy, score, label = (found[key].cpu().numpy() for key in ("boxes", "scores", "labels"))
    class_scores = np.eye(len(names), dtype=np.float32)[label - 1] * score[:, None]
    return Detections(xyxy * (side / IMGSZ), score, label - 1, class_scores, names)


if __name__ == "__main__":
    main(run, __doc__)
