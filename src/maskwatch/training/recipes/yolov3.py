"""The YOLOv3 models, and the recipes of the YOLOv3-M3 paper and of the bundled weights."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from maskwatch.darknet.tiny import yolov3_tiny
from maskwatch.datasets import anchors as clustering
from maskwatch.errors import SettingsError
from maskwatch.inference.modelfile import ModelInfo
from maskwatch.nets import imagenet
from maskwatch.nets.darknet import architecture_of
from maskwatch.nets.weights import Model, build_network
from maskwatch.nets.yolov3 import NECKS
from maskwatch.states import BARE, MASKED
from maskwatch.training.anchor_loss import QUICK
from maskwatch.training.recipe import Augmentation, Recipe
from maskwatch.training.recipes.family import Blueprint, Family

IMGSZ = 416
TINY = "yolov3-tiny"
BACKBONE_OF = {
    "yolov3-m3": "mobilenetv3-large",
    "yolov3": "darknet53",
    "yolov3-mobilenetv3-large": "mobilenetv3-large",
    "yolov3-mobilenetv3-small": "mobilenetv3-small",
}
MODELS = (*BACKBONE_OF, TINY)

PUBLISHED_ANCHORS = (
    *((8, 13), (17, 29), (33, 40)),
    *((41, 58), (60, 88), (79, 113)),
    *((121, 124), (133, 206), (234, 270)),
)
"""The paper's own k-means++ result (Table III), at 416."""

PAPER_THRESHOLD = 0.6

# The paper names no optimiser and no augmentation. Adam fits its rate.
PAPER = Recipe(
    box_loss="ciou",
    crop=IMGSZ,
    batch=32,
    epochs=100,
    augmentation=Augmentation(mosaic=0, scale=(0.7, 1.3), aim=0, refit=0, on_face=0, rotate=0),
    optimiser="adam",
    rate=1e-4,
    weight_decay=0,
    warmup_steps=0,
    schedule="constant",
    averaging=1,
    frozen_share=0.5,
    held_back=0.1,
)

SCRATCH = Recipe(
    scale_xy=2,
    box_loss="ciou",
    loss=QUICK | {"min_size": 6},
    crop=320,
    batch=16,  # on one thread, PyTorch takes a slow path for the 1x1 convolutions of fewer
    epochs=50,
    augmentation=Augmentation(mosaic=0.5, scale=(0.7, 1.8), aim=0.15, refit=0.3, on_face=0.85),
    optimiser="adamw",
    rate=2e-3,
    weight_decay=0.02,
    warmup_steps=40,
    averaging=0.01,
)

FINETUNE = replace(
    SCRATCH, fresh=False, epochs=10, rate=2e-4, warmup_steps=10, fixed_norms=True, validate_every=2
)

# Small crops buy a CPU more steps. Later stages on larger ones teach context and close-ups.
BUNDLED_1 = replace(
    SCRATCH,
    classes=(BARE, MASKED),
    anchors="published",
    crop=160,
    epochs=None,
    steps=1010,
    augmentation=replace(SCRATCH.augmentation, rotate=0.1, colour=0.6),
    group_weights={"mafa": 3, "wider": 1.3, "smart": 0.5, "ilc": 0.5, "aditya": 0.7, "neg": 0.4},
    rate=1.5e-3,
    schedule="constant",
    frozen=("body.backbone.0", "body.backbone.1"),
    frozen_share=1,
    held_back=0.04,
    validate_every=2,
)
BUNDLED_2 = BUNDLED_1.changed(
    {
        "fresh": False,
        "crop": 256,
        "steps": 938,
        "rate": 1e-3,
        "schedule": "linear",
        "warmup_steps": 10,
        "averaging": 0.02,
        "augmentation.scale": (0.7, 1.6),
    }
)
BUNDLED_3 = BUNDLED_2.changed(
    {
        "crop": 352,
        "steps": 216,
        "rate": 2.5e-4,
        "frozen": (*BUNDLED_1.frozen, "body.backbone.2"),
        "augmentation.mosaic": 0.4,
        "augmentation.refit": 0.15,
    }
)
BUNDLED_4 = BUNDLED_2.changed(
    {"steps": 4500, "warmup_steps": 30, "averaging": 0.005, "validate_every": 3}
)
# The paper's 100 epochs at 416, from the bundled weights, with nothing frozen.
FULL = BUNDLED_2.changed(
    {"crop": IMGSZ, "batch": 32, "epochs": 100, "warmup_steps": 200, "frozen_share": 0}
)


def create(blueprint: Blueprint) -> Model:
    name, recipe = blueprint.model, blueprint.recipe
    imgsz = recipe.imgsz or IMGSZ
    if name == TINY:
        if recipe.backbone:
            raise SettingsError(f"{TINY} has no choice of backbone")
        anchors = _anchors(blueprint, 6, imgsz)
        cfg = yolov3_tiny(len(blueprint.names), anchors, imgsz, recipe.scale_xy)
        architecture: dict[str, Any] = architecture_of(cfg)
    else:
        backbone = recipe.backbone or BACKBONE_OF[name]
        if backbone not in NECKS:
            raise SettingsError(f"backbone: {backbone!r} is not one of {', '.join(NECKS)}")
        architecture = {
            "family": "yolov3",
            "backbone": backbone,
            "neck": asdict(NECKS[backbone]),
            "anchors": _anchors(blueprint, 9, imgsz),
            "scale_xy": recipe.scale_xy,
        }
    info = ModelInfo(name, blueprint.names, architecture, imgsz)
    # An objectness that predicts IoU is lower, and means "a face" whatever the doubt about a mask.
    if recipe.loss.get("scores") != "quality":
        info = replace(info, confidence="class_score", conf=PAPER_THRESHOLD)
    return _pretrained(Model(build_network(info), info), recipe.pretrained)


def _anchors(blueprint: Blueprint, count: int, imgsz: int) -> tuple[tuple[float, float], ...]:
    recipe = blueprint.recipe
    method = recipe.anchors or ("kmeans++" if blueprint.model == "yolov3-m3" else "kmeans")
    if method == "published" and count == len(PUBLISHED_ANCHORS):
        return tuple((w * imgsz / IMGSZ, h * imgsz / IMGSZ) for w, h in PUBLISHED_ANCHORS)
    if method not in clustering.METHODS:
        raise SettingsError(f"anchors: {method!r} is not kmeans, kmeans++ or, for nine, published")
    sizes = blueprint.box_sizes * imgsz
    found = clustering.cluster(sizes, count, method, recipe.seed)
    return tuple((round(width, 1), round(height, 1)) for width, height in found.tolist())


def _pretrained(model: Model, source: str) -> Model:
    backbone = model.info.architecture.get("backbone", "")
    if source == "none" or (source == "imagenet" and backbone not in imagenet.REPOSITORIES):
        return model
    if backbone not in imagenet.REPOSITORIES:
        raise SettingsError("pretrained: only a MobileNetV3 takes a file; see --init for others")
    path = imagenet.download(backbone) if source == "imagenet" else Path(source)
    imagenet.load_imagenet(model.network.get_submodule("body.backbone"), path)
    origin = imagenet.REPOSITORIES[backbone] if source == "imagenet" else path.name
    return Model(model.network, replace(model.info, provenance={"backbone_weights": origin}))


FAMILY = Family(
    "yolov3",
    MODELS.__contains__,
    create,
    {
        "finetune": FINETUNE,
        "scratch": SCRATCH,
        "paper": PAPER,
        "paper-baseline": replace(PAPER, box_loss="original", anchors="kmeans"),
        "bundled-1": BUNDLED_1,
        "bundled-2": BUNDLED_2,
        "bundled-3": BUNDLED_3,
        "bundled-4": BUNDLED_4,
        "full": FULL,
    },
)
