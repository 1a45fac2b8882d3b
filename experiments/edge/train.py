"""Train the four bundled models: `python -m experiments.edge.train DATA RUNS`.

2m-YOLO learns the trunk that all four share. The others grow from it in turn, and train only the
layers after the trunk. A stage that was interrupted goes on; one that is finished is skipped.
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from experiments.runs import trained
from maskwatch.darknet.paper import TRUNK
from maskwatch.datasets import Dataset, load_dataset
from maskwatch.training.recipes.edge import SCRATCH

CROWD = 10
"""A photo with this many faces is drawn more often: most of WIDER FACE's faces are in crowds."""

# Small crops buy a CPU more steps, and the trunk sees only 78 pixels at a time.
FIRST = SCRATCH.changed(
    {
        "crop": 128,
        "steps": 1254,
        "rate": 1e-2,
        "schedule": "constant",
        "group_weights": {"crowd": 3},
        "augmentation.on_face": 0.95,
        "augmentation.aim": 0.05,
        "augmentation.rotate": 0.1,
        "augmentation.colour": 0.6,
        "cache_megabytes": 6000,
        "held_back": 0.04,
        "validate_every": 4,
    }
)


def frozen(layers: tuple[int, ...]) -> dict[str, Any]:
    return {"frozen": [f"body.layers.{layer}" for layer in layers], "frozen_share": 1}


# The first convolution costs a fifth of a step, and settles early.
SECOND = {"crop": 160, "schedule": "linear", "warmup_steps": 20} | frozen(TRUNK[:1])
HEADS = SECOND | frozen(TRUNK) | {"crop": 192, "rate": 2e-3, "averaging": 0.03}

STAGES: dict[str, tuple[str, dict[str, Any]]] = {
    "trunk": ("2m-yolo", {}),
    "2m-yolo": ("2m-yolo", SECOND | {"steps": 3639, "rate": 8e-3}),
    "5m-yolo": ("5m-yolo", HEADS | {"steps": 329}),
    "10m-yolo": ("10m-yolo", HEADS | {"steps": 180}),
    # Orthogonalising its 1024 x 4608 matrix would take twice as long as the rest of a step.
    "33m-yolo": (
        "33m-yolo",
        HEADS | {"steps": 292, "crop": 160, "optimiser": "adamw", "rate": 1e-3},
    ),
}


def grouped(data: Path) -> Dataset:
    wider = load_dataset(data / "wider" / "WIDER_train")
    return wider.having(replace(s, group="crowd" if len(s.xyxy) >= CROWD else "") for s in wider)


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds wider/WIDER_train.")],
    runs: Annotated[Path, typer.Argument(help="Each stage gets a folder here.")],
    longer: Annotated[float, typer.Option(help="Multiplies every stage's steps.")] = 1.0,
) -> None:
    wider, start = grouped(data), "none"
    for stage, (model, changes) in STAGES.items():
        folder, recipe = runs / stage, FIRST.changed(changes | {"pretrained": start})
        budget = {"steps": max(round(longer * (recipe.steps or 0)), 1)}
        start = str(trained(folder, wider, model=model, recipe=recipe, changes=budget))
        print(f"{stage}: {folder / 'model.onnx'}")


if __name__ == "__main__":
    typer.run(main)
