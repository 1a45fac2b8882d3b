"""The training loop."""

import copy
import math
import time
from dataclasses import asdict, replace
from pathlib import Path

import torch
from torch import Tensor

from maskwatch.errors import ModelError
from maskwatch.inference.modelfile import RUN_WEIGHTS
from maskwatch.nets.weights import Model, save_weights
from maskwatch.training.batches import Batch, Batches
from maskwatch.training.checkpoint import CHECKPOINT, Progress, load_checkpoint, save_checkpoint
from maskwatch.training.hardware import Hardware
from maskwatch.training.objective import Objective
from maskwatch.training.optimisers import Optimisers, rate_at
from maskwatch.training.plan import Plan
from maskwatch.training.records import Observer, write_metrics
from maskwatch.training.stages import backbone_weights, frozen_weights, staged
from maskwatch.training.step import Step, make_step
from maskwatch.training.validation import Validator

SECONDS_BETWEEN_CHECKPOINTS = 60


class Trainer:
    """Building one checks the plan, and writes nothing."""

    def __init__(self, plan: Plan, hardware: Hardware) -> None:
        self.plan, self.recipe, self.hardware = plan, plan.recipe, hardware
        self.network = hardware.place(copy.deepcopy(plan.start.network))
        self.average = copy.deepcopy(self.network)
        self.frozen = frozen_weights(self.network, self.recipe)
        backbone = backbone_weights(self.network, self.recipe)
        self.optimisers = Optimisers(self.network, self.recipe, backbone)
        self.objective = Objective(plan.start, plan.teacher, self.recipe, hardware)
        self.validator = Validator(
            Model(self.average, plan.start.info),
            plan.validation,
            self.objective.loss,
            self.recipe.validation_photos,
        )
        self.batches = Batches(plan.training, plan.weights, plan.start.info, self.recipe, hardware)
        self.progress = Progress()
        self._live, self._averaged = (
            [tensor for tensor in network.state_dict().values() if tensor.is_floating_point()]
            for network in (self.network, self.average)
        )

    @property
    def epochs(self) -> float:
        return self.progress.step * self.recipe.batch / len(self.batches.samples)

    @property
    def spent(self) -> float:
        """The share of the budget that is gone."""
        recipe, progress = self.recipe, self.progress
        used = (self.epochs, progress.step, progress.seconds / 60)
        budgets = (recipe.epochs, recipe.steps, recipe.minutes)
        return max(part / whole for part, whole in zip(used, budgets, strict=True) if whole)

    def run(self, folder: Path, observer: Observer) -> None:
        recipe, progress = self.recipe, self.progress
        step, was_frozen, saved_at = None, None, progress.seconds
        batch = self.batches.at(progress.step)
        clock = None  # it starts after the first step, in which a GPU compiles
        while self.spent < 1:
            is_frozen = self.spent < recipe.frozen_share
            if step is None or is_frozen != was_frozen:
                del step  # DistributedDataParallel's hooks go with it
                step, was_frozen = self.stage(is_frozen), is_frozen
            rate = rate_at(recipe, progress.step, self.spent)
            self.optimisers.set_rate(rate)
            values = step(batch.images, batch.targets)
            following = self.batches.at(progress.step + 1)  # while a GPU is busy with the step

            clock = clock or time.monotonic() - progress.seconds
            terms, norm, progress.seconds = self._agree(values, time.monotonic() - clock)
            if not math.isfinite(sum(terms) + norm):
                raise self._diverged(folder, batch)
            self.update_average()
            for name, value in zip(step.names, terms, strict=True):
                progress.sums[name] = progress.sums.get(name, 0) + value
            epoch, batch = int(self.epochs), following
            progress.step += 1
            observer.stepped(self.spent, self.epochs, sum(terms))

            is_due = progress.seconds - saved_at > SECONDS_BETWEEN_CHECKPOINTS
            if int(self.epochs) > epoch or self.spent >= 1:
                every = recipe.validate_every
                validates = self.spent >= 1 or int(self.epochs) // every > epoch // every
                self.hardware.on_first(self._end_epoch, rate, validates, observer)
                is_due |= validates
            if is_due:
                self.hardware.on_first(self._save, folder)
                saved_at = progress.seconds

    def stage(self, is_frozen: bool) -> Step:
        network = staged(self.network, self.frozen if is_frozen else set(), self.recipe.fixed_norms)
        return make_step(network, self.objective, self.optimisers, self.hardware)

    def update_average(self) -> None:
        # Early on the average spans about the last tenth of the steps, so it is never stale.
        pull = max(self.recipe.averaging, 10 / (10 + self.progress.step))
        torch._foreach_lerp_(self._averaged, self._live, pull)

    def model(self) -> Model:
        """The averaged weights, with the record of how they were made."""
        info, progress = self.plan.start.info, self.progress
        recipe = asdict(self.recipe)
        for key in ("teacher", "pretrained"):  # a model file travels, and should carry no path
            recipe[key] = recipe[key] and Path(recipe[key]).name
        provenance = info.provenance | {
            "photos": len(self.batches.samples),
            "steps": progress.step,
            "crops": progress.step * self.recipe.batch,
            "recipe": recipe,
        }
        return Model(self.average, replace(info, provenance=provenance))

    def restore(self, folder: Path) -> None:
        if (folder / CHECKPOINT).exists():
            parts, self.progress = load_checkpoint(folder)
            self.network.load_state_dict(parts["network"])
            self.average.load_state_dict(parts["average"])
            self.optimisers.load(parts["optimiser"])

    def write_results(self, folder: Path) -> None:
        save_weights(self.model(), folder / RUN_WEIGHTS)
        write_metrics(folder, self.progress.history)

    def _agree(self, values: Tensor, seconds: float) -> tuple[list[float], float, float]:
        """All processes must see one loss, norm and time, or they would not stop together."""
        own = torch.cat([values, values.new_tensor([seconds])])
        *terms, norm, seconds = self.hardware.mean(own).tolist()
        return terms, norm, seconds

    def _save(self, folder: Path) -> None:
        if not all(tensor.isfinite().all() for tensor in self._live):
            raise self._diverged(folder, self.batches.at(self.progress.step - 1))
        parts: dict[str, dict[str, Tensor]] = {
            "network": self.network.state_dict(),
            "average": self.average.state_dict(),
            "optimiser": self.optimisers.state(),
        }
        save_checkpoint(folder, parts, self.progress)
        self.write_results(folder)

    def _end_epoch(self, rate: float, validates: bool, observer: Observer) -> None:
        progress = self.progress
        steps = progress.step - (progress.history[-1]["step"] if progress.history else 0)
        terms = {f"train_{name}": total / steps for name, total in progress.sums.items()}
        row = {"epoch": self.epochs, "step": progress.step, "seconds": progress.seconds}
        row |= {"rate": rate, "train_loss": sum(terms.values())} | terms
        if validates:
            row |= self.validator()
        progress.history.append(row)
        progress.sums.clear()
        observer.finished_epoch(row)

    def _diverged(self, folder: Path, batch: Batch) -> ModelError:
        listing = folder / "failed_batch.txt"
        if self.hardware.rank == 0:
            photos = (self.batches.samples[index].image for index in batch.photos.unique().tolist())
            listing.write_bytes(b"".join(bytes(photo) + b"\n" for photo in photos))
        return ModelError(
            f"{folder}: the loss is not finite at step {self.progress.step + 1}, on the photos in "
            f"{listing.name}. The last good checkpoint is kept; resume with a lower rate"
        )
