"""How a training step's time divides between loading and learning, and crops a second.

    python -m benchmarks.training DATA [--model small] [--crop 512] [--batch 32]

It times the steady state: the photo cache is full, so a larger set costs a decode for each crop.
"""

import argparse
import sys
import time

import torch

from maskwatch.datasets import load_dataset
from maskwatch.training.hardware import open_hardware
from maskwatch.training.loop import Trainer
from maskwatch.training.pixels import PhotoCache
from maskwatch.training.planning import make_plan
from maskwatch.training.step import STEPS_BEFORE_CAPTURE

MOST_LOADING = 1 / 3


def fill_cache(trainer: Trainer) -> int:
    """Load batches until the cache is all but full or holds every photo; return how many."""
    cache, number = trainer.batches.photos, 0
    nearly_full = (trainer.recipe.cache_megabytes << 20) // 50
    while isinstance(cache, PhotoCache) and cache.room > nearly_full:
        if number * trainer.recipe.batch > len(cache.samples):
            break
        trainer.batches.at(number)
        number += 1
    return number


def measure(trainer: Trainer, steps: int) -> tuple[float, float]:
    """Seconds a step for loading and for learning."""
    on_gpu = trainer.hardware.device.type == "cuda"

    def now() -> float:
        if on_gpu:
            torch.cuda.synchronize()
        return time.perf_counter()

    first = fill_cache(trainer)
    step = trainer.stage(trainer.recipe.frozen_share > 0)
    trainer.optimisers.set_rate(trainer.recipe.rate / 100)
    times = []
    for number in range(steps + (STEPS_BEFORE_CAPTURE + 2 if on_gpu else 1)):
        start = now()
        batch = trainer.batches.at(first + number)
        loaded = now()
        step(batch.images, batch.targets)
        trainer.update_average()
        times.append((loaded - start, now() - loaded))
    loading, learning = (sum(column) / steps for column in zip(*times[-steps:], strict=True))
    return loading, learning


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--model", default="small")
    parser.add_argument("--recipe", default="scratch")
    parser.add_argument("--crop", type=int)
    parser.add_argument("--batch", type=int)
    parser.add_argument("--steps", type=int, default=5)
    parser.add_argument("--device")
    asked = parser.parse_args()
    changes = {key: value for key in ("crop", "batch") if (value := getattr(asked, key))}
    data = load_dataset(asked.data)
    plan = make_plan([data], asked.model, asked.recipe, changes, data.having(data.samples[:1]))
    with open_hardware(asked.device) as hardware:
        loading, learning = measure(Trainer(plan, hardware), asked.steps)
    share, recipe = loading / (loading + learning), plan.recipe
    print(
        f"{asked.model}, {asked.recipe}, {recipe.batch} crops of {recipe.crop} on "
        f"{hardware.device} ({hardware.threads} threads): loading {1000 * loading:.0f} ms, "
        f"learning {1000 * learning:.0f} ms, {recipe.batch / (loading + learning):.1f} crops/s; "
        f"loading is {share:.0%} of a step"
    )
    if hardware.device.type == "cpu" and share >= MOST_LOADING:
        sys.exit("loading should be under a third of a step")


if __name__ == "__main__":
    main()
