"""A sheet of close-ups of the worst errors, which are as often the labels' as the model's."""

import numpy as np

from maskwatch.arrays import Floats, Pixels
from maskwatch.boxes import centres, sizes
from maskwatch.datasets import Sample
from maskwatch.datasets.classes import UNKNOWN_NAME
from maskwatch.datasets.sheet import Tile, label_colour, lay_out
from maskwatch.media.draw import draw_boxes
from maskwatch.media.images import open_image
from maskwatch.media.scaling import resize
from maskwatch.metrics.matching import Comparison
from maskwatch.metrics.outcomes import Mistake, Outcomes

_SIDE, _COLUMNS = 200, 8
_LABEL_COLOUR = (255, 255, 255)
_CONTEXT = 2.5


def mistake_sheet(outcomes: Outcomes, each: int = 2 * _COLUMNS) -> Pixels | None:
    """None if nothing is wrong."""
    tiles = [_tile(outcomes.comparison, mistake) for mistake in outcomes.worst(each)]
    return lay_out(tiles, _SIDE, _COLUMNS, "White: labels. Colour: the model.") if tiles else None


def _tile(comparison: Comparison, mistake: Mistake) -> Tile:
    truths, guesses = comparison.truths, comparison.guesses
    words = []
    if (row := mistake.truth) is not None:
        image, focus = truths.image[row], truths.xyxy[row]
        words.append((*comparison.dataset.names, UNKNOWN_NAME)[truths.given[row]])
    if (row := mistake.guess) is not None:
        image, focus = guesses.image[row], guesses.xyxy[row]
        words.append(comparison.model_names[guesses.given[row]])

    sample = comparison.dataset[image]
    boxes, colours = sample.xyxy, [_LABEL_COLOUR] * len(sample.xyxy)
    if row is not None:
        boxes, colours = np.vstack([focus, boxes]), [label_colour(words[-1]), *colours]
    pixels, boxes = _close_up(sample, focus, boxes)
    heading = mistake.kind + (f" at {guesses.confidence[row]:.2f}" if row is not None else "")
    lines = [heading, " called ".join(words), sample.image.name]
    return draw_boxes(pixels, boxes, [""] * len(boxes), colours), lines


def _close_up(sample: Sample, focus: Floats, boxes: Floats) -> tuple[Pixels, Floats]:
    """The surroundings of `focus`, and where `boxes` fall in them."""
    frame = np.array([sample.width, sample.height])
    extent = np.minimum(max(round(_CONTEXT * sizes(focus).max()), 32), frame)
    corner = (centres(focus) - extent / 2).round().clip(0, frame - extent).astype(int)
    (left, top), (right, bottom) = corner, corner + extent
    scale = _SIDE / extent.max()
    width, height = np.maximum((extent * scale).round().astype(int), 1).tolist()
    crop = np.ascontiguousarray(open_image(sample.image).image[top:bottom, left:right])
    return resize(crop, width, height), ((boxes - np.tile(corner, 2)) * scale).astype(np.float32)
