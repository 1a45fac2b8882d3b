"""What a family of models brings to the trainer. Each module beside this one has a `FAMILY`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from maskwatch.arrays import Floats
from maskwatch.nets.weights import Model
from maskwatch.training.recipe import Recipe


@dataclass(frozen=True)
class Blueprint:
    """A request for a fresh network."""

    model: str
    """What the user gave as `--model`."""
    names: tuple[str, ...]
    recipe: Recipe
    box_sizes: Floats
    """(N, 2) widths and heights of the training boxes over their photo's long side, for anchors."""


@dataclass(frozen=True)
class Family:
    architecture: str
    """The `family` in its models' metadata."""
    builds: Callable[[str], bool]
    """Whether `create` knows this `--model`: a name, or a file such as a cfg."""
    create: Callable[[Blueprint], Model]
    """Random weights, or a pretrained backbone. It is not called when a run resumes."""
    recipes: Mapping[str, Recipe]
    """Presets for `--recipe`. `scratch` and `finetune` are the defaults, and must be there."""
