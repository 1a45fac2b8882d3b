"""Many labelled pictures on one sheet."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from maskwatch.arrays import Pixels
from maskwatch.datasets.classes import IGNORE_NAME, UNKNOWN_NAME, box_names
from maskwatch.datasets.dataset import Dataset, Sample
from maskwatch.errors import MediaError, SettingsError
from maskwatch.files import replacing
from maskwatch.media.draw import Colour, colour_of, draw_boxes
from maskwatch.media.images import FORMAT_OF_SUFFIX, encode_image, open_image
from maskwatch.media.scaling import fitted

Tile = tuple[Pixels, Sequence[str]]
"""A picture and the lines beneath it."""

_PAPER, _INK = (24, 24, 27), (228, 228, 231)
_NO_CLASS_COLOURS = {IGNORE_NAME: (150, 150, 150), UNKNOWN_NAME: (86, 180, 233)}
_GAP, _LINE = 6, 16


def contact_sheet(dataset: Dataset, count: int = 30, side: int = 300) -> Pixels:
    """A seeded choice of images with their labels, in which every class appears."""
    shuffled = [dataset[index] for index in np.random.default_rng(0).permutation(len(dataset))]
    examples = (
        next((sample for sample in shuffled if index in sample.class_id), None)
        for index in range(min(len(dataset.names), count))
    )
    chosen = dict.fromkeys([*filter(None, examples), *shuffled[:count]])
    tiles = []
    for sample in list(chosen)[:count]:
        with suppress(MediaError):  # the check itself reports it
            tiles.append(_tile(sample, dataset.names, side))
    return lay_out(tiles, side, columns=6)


def _tile(sample: Sample, names: Sequence[str], side: int) -> Tile:
    scale = side / max(sample.width, sample.height)
    size = fitted((sample.width, sample.height), (side, side))
    rows = zip(box_names(sample, names), sample.ignore, strict=True)
    captions = [IGNORE_NAME if ignored else name for name, ignored in rows]
    colours = [label_colour(caption) for caption in captions]
    pixels = open_image(sample.image).scaled(*size)
    return draw_boxes(pixels, sample.xyxy * scale, captions, colours), [sample.image.name]


def label_colour(name: str) -> Colour:
    return _NO_CLASS_COLOURS.get(name) or colour_of(name)


def lay_out(tiles: Sequence[Tile], side: int, columns: int, legend: str = "") -> Pixels:
    """Rows of pictures of up to `side` pixels each way."""
    rows = [tiles[start : start + columns] for start in range(0, len(tiles), columns)]
    heights = [max(len(p) + _LINE * len(lines) for p, lines in row) + 2 * _GAP for row in rows]
    width = min(len(tiles), columns) * (side + _GAP) + _GAP
    top = _GAP + (_LINE + _GAP if legend else 0)
    sheet = Image.new("RGB", (width, top + sum(heights)), _PAPER)
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(12)
    draw.text((_GAP, _GAP), legend, _INK, font)
    for row, height in zip(rows, heights, strict=True):
        baseline = top + max(len(pixels) for pixels, _ in row)
        for column, (pixels, lines) in enumerate(row):
            left = _GAP + column * (side + _GAP)
            sheet.paste(Image.fromarray(pixels), (left, baseline - len(pixels)))
            for at, line in enumerate(" ".join(line.split()) for line in lines):
                while font.getlength(line) > side:  # names differ at their ends
                    line = "..." + line[4:]
                draw.text((left, baseline + 2 + at * _LINE), line, _INK, font)
        top += height
    return np.asarray(sheet)


def sheet_format(path: Path) -> str:
    if (image_format := FORMAT_OF_SUFFIX.get(path.suffix.lower())) not in ("JPEG", "PNG"):
        raise SettingsError(f"{path}: a sheet's name must end in .jpg or .png")
    return str(image_format)


def save_sheet(pixels: Pixels, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(encode_image(pixels, sheet_format(path)))
