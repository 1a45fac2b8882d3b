"""Mosaic, scale, flip, rotation and colour, for a whole batch at once and on any device.

Everything here is a pure function of uniform numbers, the dice, and has fixed shapes, so that a
GPU can compile it. Only reading the pixels differs by device: see `pixels.py`.
"""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from maskwatch.inference.modelfile import ModelInfo
from maskwatch.training.geometry import areas, centres, sizes
from maskwatch.training.labels import Labels
from maskwatch.training.recipe import Augmentation
from maskwatch.training.targets import Targets

TILES = 4
LAYOUT_DICE, COLOUR_DICE = 19, 9
DICE = LAYOUT_DICE + COLOUR_DICE

SMALLEST_AIMED_FACE = 10
MAX_ENLARGEMENT = 4
SMALLEST_OBJECT_AREA = 12
# The share of a box that must be in view for it to be ignored, found, and classified.
SEEN_TO_IGNORE, SEEN_TO_FIND, SEEN_TO_CLASSIFY = 0.2, 0.5, 0.8


class Layout(NamedTuple):
    """Where photos lie in B crops: scaled, shifted, then turned about the tile's centre."""

    photo: Tensor  # (B, TILES) index into the labels
    tile: Tensor  # (B, TILES, 4) whole pixels of the crop; three are empty unless it is a mosaic
    scale: Tensor  # (B, TILES, 2) x is negative for a mirror image
    shift: Tensor  # (B, TILES, 2)
    angle: Tensor  # (B, TILES)

    def to_photo(self, size: Tensor) -> Tensor:
        """(B, TILES, 2, 3) affine maps from the crop to fractions of photos of this `size`."""
        cos, sin, middle = self.angle.cos(), self.angle.sin(), centres(self.tile)
        by_x, by_y = torch.stack([cos, -sin], -1), torch.stack([sin, cos], -1)
        offset = middle - by_x * middle[..., :1] - by_y * middle[..., 1:] - self.shift
        return torch.stack([by_x, by_y, offset], -1) / (self.scale * size)[..., None]


def lay_out(
    labels: Labels, photo: Tensor, dice: Tensor, crop: int, info: ModelInfo, how: Augmentation
) -> Layout:
    roll = iter(dice[:LAYOUT_DICE].unbind())
    tile = _tiles(roll, crop, how.mosaic)
    size, has_face = labels.size[photo], labels.objects[photo] > 0
    face = labels.xyxy[labels.first[photo] + (next(roll) * labels.objects[photo]).long()]

    low, high = how.scale
    zoom = low * (high / low) ** next(roll)
    scale = usual_scale(size, info) * zoom[..., None]
    scale = scale * ((_pair(roll) * 2 - 1) * how.stretch).exp()
    aimed = _aim(roll, size, face, scale, sizes(tile).amin(-1).clamp(min=64), how)
    scale = torch.where(has_face[..., None], aimed, scale)

    slack = sizes(tile) - size * scale
    on_face = sizes(tile) * (0.15 + 0.7 * _pair(roll)) - centres(face) * scale
    on_face = on_face.clamp(slack.clamp(max=0), slack.clamp(min=0))  # show no needless padding
    follows_face = has_face & (next(roll) < how.on_face)
    shift = torch.where(follows_face[..., None], on_face, slack * _pair(roll))

    flips = next(roll) < how.flip
    mirrored = torch.stack([flips, torch.zeros_like(flips)], -1)
    shift = torch.where(mirrored, tile[..., 2:] - shift, tile[..., :2] + shift)

    # Most turns are a tilt of the head; one in ten goes as far as lying down.
    turns = next(roll)
    reach = torch.where(turns < 0.1 * how.rotate, 1.6, 0.5) * (turns < how.rotate)
    angle = reach * (next(roll) - next(roll))
    return Layout(photo, tile, torch.where(mirrored, -scale, scale), shift, angle)


def usual_scale(size: Tensor, info: ModelInfo) -> Tensor:
    """(..., 2) how the finished model scales photos of this size."""
    if info.resize == "pad":
        return (info.imgsz / size.amax(-1, keepdim=True)).expand_as(size)
    width, height = info.input_size(info.imgsz)
    fill = torch.stack([width / size[..., 0], height / size[..., 1]], -1)
    return fill if info.resize == "stretch" else fill.amin(-1, keepdim=True).expand_as(size)


def _pair(roll: Iterator[Tensor]) -> Tensor:
    return torch.stack([next(roll), next(roll)], -1)


def _tiles(roll: Iterator[Tensor], crop: int, mosaic: float) -> Tensor:
    is_mosaic, across, down, _ = next(roll).unbind(1)
    x = torch.where(is_mosaic < mosaic, crop * (0.25 + across / 2), crop).round()
    y = torch.where(is_mosaic < mosaic, crop * (0.25 + down / 2), crop).round()
    zero, end = torch.zeros_like(x), torch.full_like(x, crop)
    corners = [zero, zero, x, y, x, zero, end, y, zero, y, x, end, x, y, end, end]
    return torch.stack(corners, 1).view(-1, TILES, 4)


def _aim(
    roll: Iterator[Tensor],
    size: Tensor,
    face: Tensor,
    scale: Tensor,
    room: Tensor,
    how: Augmentation,
) -> Tensor:
    """Rescale some photos to give `face` any size that fits, so that close-ups are learned too."""
    side = areas(face).clamp(min=1).sqrt()
    least = 0.6 * room / size.amax(-1)
    most = torch.maximum((room / side).clamp(max=MAX_ENLARGEMENT), least)
    least = torch.maximum(least, (SMALLEST_AIMED_FACE / side).clamp(max=1))
    wanted = least * (most / least) ** next(roll)
    current = (scale[..., 0] * scale[..., 1]).sqrt()
    fills = side * current / room
    aims = (next(roll) < how.aim) | ((fills > 0.3) & (next(roll) < how.refit)) | (fills > 1)
    return scale * torch.where(aims, wanted / current, 1.0)[..., None]


def place_boxes(labels: Labels, layout: Layout, depth: int, how: Augmentation) -> Targets:
    """The first `depth` boxes of each tile's photo as they lie in the crop, with gaps."""
    rank = torch.arange(depth, device=layout.photo.device)
    photo = layout.photo[..., None]
    rows = (labels.first[photo] + rank).clamp(max=len(labels.xyxy) - 1)
    xyxy, tile, scale = labels.xyxy[rows], layout.tile[:, :, None], layout.scale[:, :, None]

    # A face turns as the ellipse in its box; turning the corners would inflate it.
    cos, sin = layout.angle.cos()[..., None], layout.angle.sin()[..., None]
    x, y = (centres(xyxy) * scale + layout.shift[:, :, None] - centres(tile)).unbind(-1)
    centre = torch.stack([cos * x - sin * y, sin * x + cos * y], -1) + centres(tile)
    a, b = (sizes(xyxy) * scale / 2).unbind(-1)
    half = torch.stack([torch.hypot(a * cos, b * sin), torch.hypot(a * sin, b * cos)], -1)

    corners = [(centre + way * half).clamp(tile[..., :2], tile[..., 2:]) for way in (-1, 1)]
    clipped = torch.cat(corners, -1)
    area = areas(clipped)
    seen = area / (4 * half[..., 0] * half[..., 1]).clamp(min=1e-3)
    is_object, is_box = rank < labels.objects[photo], rank < labels.boxes[photo]
    found = is_object & (seen >= SEEN_TO_FIND) & (area >= SMALLEST_OBJECT_AREA)
    ignored = is_box & ~found & torch.where(is_object, seen >= SEEN_TO_IGNORE, area > 0)
    legible = (seen >= SEEN_TO_CLASSIFY) & (area >= how.min_class_size**2)
    classes = torch.where(legible[..., None], labels.classes[rows], 1.0)
    return Targets(*(field.flatten(1, 2) for field in (clipped, found, ignored, classes)))


def pack(targets: Targets, rows: int) -> Targets:
    """Close the gaps, keeping each crop's `rows` largest boxes."""
    size = torch.where(targets.is_object | targets.is_ignored, areas(targets.xyxy), -1.0)
    return targets.take(size.topk(rows, sorted=False).indices)


def recolour(pixels: Tensor, dice: Tensor, grain: Tensor, strength: float) -> Tensor:
    """Pixels (B, 3, S, S) in 0..255 as images in 0..1. `grain` is (S, S) uniform noise."""
    rolls = dice[LAYOUT_DICE:, :, :1, None, None]
    exposure, saturate, greys, lift, noisy, pattern = rolls[:6].unbind()
    tint = torch.cat(rolls[6:].unbind(), 1)
    gain = (strength * (0.9 * (exposure - 0.6) + 0.25 * (tint - 0.5))).exp() / 255
    saturation = (1 + strength * (saturate - 0.5)) * (greys >= 0.07 * strength)
    amplitude = strength * (noisy - 0.75).clamp(min=0) * 0.47
    # Scrambling one plane of noise is several times cheaper than drawing a new one for each crop.
    offset = (grain * (50 + 50 * pattern)).frac_().mul_(amplitude)
    offset += strength * 0.16 * (lift - 0.5) - amplitude / 2
    red, green, blue = pixels.split(1, 1)
    grey = (0.3 * red).add_(green, alpha=0.59).add_(blue, alpha=0.11)
    images = torch.addcmul(offset, pixels, gain * saturation)
    return images.addcmul_(grey, gain * (1 - saturation)).clamp_(0, 1)
