"""The models that can be trained, and their named recipes."""

from importlib import import_module
from importlib.util import find_spec

from maskwatch.training.recipes.family import Family

FAMILIES: tuple[Family, ...] = tuple(
    import_module(f"{__name__}.{name}").FAMILY
    for name in ("dense", "yolov3", "edge")
    if find_spec(f"{__name__}.{name}")
)
