"""The paper's claim that FDDB's false positives are mostly half faces that nobody labelled.

A second detector, `large`, is the witness, so the verdicts are model-labelled.
"""

from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

from maskwatch import Detector
from maskwatch.arrays import Floats
from maskwatch.boxes import centres, iou, sizes
from maskwatch.datasets import Sample
from maskwatch.files import replacing
from maskwatch.media.draw import draw_boxes
from maskwatch.media.images import open_image
from maskwatch.metrics import Evaluation

WITNESS = "large"
VERDICTS = LABELLED, HALF, WHOLE, UNCONFIRMED = (
    "on a labelled face",
    "unlabelled face at the edge",
    "other unlabelled face",
    "not confirmed",
)

EDGE = 0.1
"""A box this share of its size from the photo's edge, or nearer, is taken to be cut by it."""
AGREEMENT = 0.3
THUMBNAIL, COLUMNS = 96, 12


def verdict(box: Floats, sample: Sample, witnessed: Floats) -> str:
    # FDDB's ellipses take in the whole head, so a good WIDER FACE box can miss IoU 0.5.
    centre = centres(box)
    is_within = ((sample.xyxy[:, :2] < centre) & (centre < sample.xyxy[:, 2:])).all(1)
    if (is_within & (iou(box[None], sample.xyxy)[0] > 0.1)).any():
        return LABELLED
    if not (iou(box[None], witnessed) > AGREEMENT).any():
        return UNCONFIRMED
    room = np.minimum(box[:2], (sample.width, sample.height) - box[2:])
    return HALF if (room <= EDGE * sizes(box)).any() else WHOLE


def sort_false_positives(evaluation: Evaluation, conf: float, sheet: Path) -> dict[str, int]:
    """Count them by verdict, and draw two rows of each, evenly spread, to check by eye."""
    guesses, witness = evaluation.guesses, Detector(WITNESS)
    mistakes = evaluation.outcomes(conf).worst(len(guesses.xyxy))
    rows = [mistake.guess for mistake in mistakes if mistake.kind == "false alarm"]
    photos = sorted({int(guesses.image[row]) for row in rows})
    found = witness.map(evaluation.dataset[photo].image for photo in photos)
    witnessed = {photo: faces.xyxy for photo, faces in zip(photos, found, strict=True)}
    cases = []
    for row in rows:
        sample, box = evaluation.dataset[guesses.image[row]], guesses.xyxy[row]
        cases.append((verdict(box, sample, witnessed[guesses.image[row]]), sample, box))

    canvas = Image.new("RGB", (COLUMNS * THUMBNAIL, 2 * len(VERDICTS) * THUMBNAIL))
    for band, name in enumerate(VERDICTS):
        own = [case[1:] for case in cases if case[0] == name]
        for place, case in enumerate(own[:: len(own) // (2 * COLUMNS) or 1][: 2 * COLUMNS]):
            line, column = divmod(place, COLUMNS)
            canvas.paste(_thumbnail(*case), (column * THUMBNAIL, (2 * band + line) * THUMBNAIL))
    with replacing(sheet) as scratch:
        canvas.save(scratch)
    return dict(Counter(case[0] for case in cases))


def _thumbnail(sample: Sample, box: Floats) -> Image.Image:
    """The box and its surroundings; what lies outside the photo is black."""
    reach = float(sizes(box).max())
    window = np.r_[centres(box) - reach, centres(box) + reach]
    view = Image.fromarray(open_image(sample.image).image).crop(window.tolist())
    inner = (box - np.tile(window[:2], 2)) * THUMBNAIL / (2 * reach)
    pixels = np.array(view.resize((THUMBNAIL, THUMBNAIL)))
    return Image.fromarray(draw_boxes(pixels, inner[None], [""], [(255, 220, 0)]))
