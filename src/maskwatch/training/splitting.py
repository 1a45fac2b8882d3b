"""Which photos a run trains on, and which it holds back."""

from collections.abc import Sequence

from maskwatch.datasets import Dataset, train_val
from maskwatch.errors import DataError
from maskwatch.training.recipe import Recipe


def split(
    datasets: Sequence[Dataset], validation: Dataset | None, recipe: Recipe
) -> tuple[tuple[Dataset, ...], tuple[Dataset, ...]]:
    """What to train on and what to validate on. No photo is in both."""
    training, held_back = [], []
    for dataset in datasets:
        if validation is None and _has_objects(dataset):
            dataset, held = train_val(
                dataset, recipe.held_back, recipe.seed, keep_duplicates_together=True
            )
            held_back.append(held)
        training.append(dataset)
    if validation is not None:
        held_back = [validation.splits.get("val", validation)]
    reserved = {sample.image.resolve() for dataset in held_back for sample in dataset}
    training = [
        dataset.having(
            sample
            for sample in dataset
            if sample.split not in ("val", "test") and sample.image.resolve() not in reserved
        )
        for dataset in training
    ]
    if not any(map(_has_objects, training)):
        paths = ", ".join(str(dataset.path) for dataset in datasets) or "the data"
        raise DataError(
            f"{paths}: has no labelled box to train on, outside its val and test images"
        )
    return tuple(training), tuple(filter(_has_objects, held_back))


def _has_objects(dataset: Dataset) -> bool:
    return not all(sample.ignore.all() for sample in dataset)
