"""Augmented batches, by step number."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from maskwatch.datasets.dataset import Dataset
from maskwatch.inference.modelfile import ModelInfo
from maskwatch.training.augmentation import TILES, lay_out, pack, place_boxes, recolour
from maskwatch.training.hardware import Hardware
from maskwatch.training.labels import tabulate
from maskwatch.training.pixels import BYTES_A_PIXEL, PhotoAtlas, PhotoCache, stored_size
from maskwatch.training.recipe import Recipe
from maskwatch.training.sampling import Sampler, photo_weights
from maskwatch.training.targets import Targets

# A photo keeps only its largest boxes, and so does a crop where shapes must be fixed.
BOXES_A_PHOTO, BOXES_A_CROP = 384, 192

# A photo may be stored this much smaller than the largest scale that it is commonly drawn at.
STORED_SHARE = 0.75

# A CPU colours about this many pixels at a time, so that the steps between stay in its cache.
PIXELS_IN_CACHE = 1 << 18


class Batch(NamedTuple):
    images: Tensor
    """(B, 3, crop, crop) in 0..1, channels last."""
    targets: Targets
    photos: Tensor
    """(B, TILES) index into the samples, on the CPU."""


class Batches:
    def __init__(
        self,
        datasets: Sequence[Dataset],
        weights: Sequence[float],
        info: ModelInfo,
        recipe: Recipe,
        hardware: Hardware,
    ) -> None:
        self.info, self.recipe, self.hardware = info, recipe, hardware
        self.samples = [sample for dataset in datasets for sample in dataset]
        self.sampler = Sampler(
            photo_weights(datasets, weights, recipe.group_weights),
            hardware.share_of(recipe.batch),
            recipe.seed,
            hardware.rank,
            hardware.processes,
        )
        labels = tabulate(datasets, info.names)
        self.deepest = min(max(int(labels.boxes.max()), 1), BOXES_A_PHOTO)
        self.labels = labels.to(hardware.device)
        seeded = torch.Generator().manual_seed(recipe.seed)
        self.grain = torch.rand(recipe.crop, recipe.crop, generator=seeded).to(hardware.device)

        long_side = STORED_SHARE * info.imgsz * max(recipe.augmentation.scale)
        sizes = (stored_size(sample, long_side) for sample in self.samples)
        self.photos: PhotoAtlas | PhotoCache
        if hardware.holds(sum(width * height for width, height in sizes) * BYTES_A_PIXEL):
            self.photos = PhotoAtlas(self.samples, long_side, hardware.device, hardware.threads)
            self._augment = hardware.compile(self.augment)
        else:
            capacity = recipe.cache_megabytes << 20
            self.photos = PhotoCache(self.samples, long_side, capacity, hardware.threads)
            self._augment = self.augment

    def at(self, step: int) -> Batch:
        photos, dice = self.sampler.draw(step)
        images, targets = self._augment(self.hardware.put(photos), self.hardware.put(dice))
        return Batch(images, targets, photos)

    def augment(self, photos: Tensor, dice: Tensor) -> tuple[Tensor, Targets]:
        labels, crop, how = self.labels, self.recipe.crop, self.recipe.augmentation
        layout = lay_out(labels, photos, dice, crop, self.info, how)
        pixels = self.photos.read(photos, layout.tile, layout.to_photo(labels.size[photos]), crop)
        images = self._colour(pixels.to(dice.device), dice)

        if self.hardware.fixed_shapes:
            targets = place_boxes(labels, layout, self.deepest, how)
            rows = min(BOXES_A_CROP, TILES * self.deepest)
        else:
            depth = int(labels.boxes[photos].max().clamp(1, self.deepest))
            targets = place_boxes(labels, layout, depth, how)
            rows = max(int((targets.is_object | targets.is_ignored).sum(1).max()), 1)
        return images, pack(targets, rows)

    def _colour(self, pixels: Tensor, dice: Tensor) -> Tensor:
        hardware, strength = self.hardware, self.recipe.augmentation.colour
        images = torch.empty_like(
            pixels, dtype=hardware.precision, memory_format=torch.channels_last
        )
        together = (
            len(pixels) if hardware.fixed_shapes else -(-PIXELS_IN_CACHE // self.recipe.crop**2)
        )
        for first in range(0, len(pixels), together):
            part = slice(first, first + together)
            images[part] = recolour(pixels[part].float(), dice[:, part], self.grain, strength)
        return images
