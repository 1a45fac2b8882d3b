"""Boxes and captions, drawn straight into arrays so that video pays for no conversion."""

import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from maskwatch.arrays import Floats, Pixels
from maskwatch.detections import Detections
from maskwatch.errors import SettingsError
from maskwatch.states import BARE, INCORRECT, MASKED, in_plain_words

Colour = tuple[int, int, int]
Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
_STATE_COLOURS = {BARE: (213, 94, 0), MASKED: (0, 158, 115), INCORRECT: (230, 159, 0)}
_OTHER_COLOURS = ((0, 114, 178), (204, 121, 167), (86, 180, 233), (240, 228, 66))

# Tried, where installed, for letters that Pillow's own font lacks.
_SYSTEM_FONTS = (
    "DejaVuSans.ttf",
    "NotoSansCJK-Regular.ttc",
    "Arial Unicode.ttf",
    "arial.ttf",
    "msyh.ttc",
)


def colour_of(label: str) -> Colour:
    return _STATE_COLOURS.get(label) or _OTHER_COLOURS[zlib.crc32(label.encode()) % 4]


def annotate(pixels: Pixels, faces: Detections, font: str | None = None) -> Pixels:
    """A copy of `pixels` with each face's box, label and confidence."""
    captions = []
    for face in faces:
        words = in_plain_words(face.label, faces.names)
        words = words if _font_for(words, font) else f"class {face.class_id}"
        captions.append(f"{words} {face.confidence:.2f}")
    return draw_boxes(pixels, faces.xyxy, captions, [colour_of(x) for x in faces.labels], font)


def draw_boxes(
    pixels: Pixels,
    xyxy: Floats,
    captions: Sequence[str],
    colours: Sequence[Colour],
    font: str | None = None,
) -> Pixels:
    """A copy of `pixels` with the boxes. One much narrower than its caption goes without it."""
    canvas = pixels.copy()
    height, width, _ = canvas.shape
    text_size = max(15, round(max(width, height) / 72))
    corners = np.round(xyxy).astype(int).clip(0, [width, height, width, height]).tolist()
    # In reverse, so that the first and best box ends on top.
    for (x1, y1, x2, y2), caption, colour in [*zip(corners, captions, colours, strict=True)][::-1]:
        line = max(1, min(text_size // 5, (x2 - x1) // 12))
        box = canvas[y1:y2, x1:x2]
        box[:line] = box[-line:] = box[:, :line] = box[:, -line:] = colour
        if caption and x2 - x1 >= 1.5 * text_size:
            tag = _caption(caption, colour, text_size, font)[:height, :width]
            top, left = max(y1 - tag.shape[0], 0), min(x1, width - tag.shape[1])
            canvas[top : top + tag.shape[0], left : left + tag.shape[1]] = tag
    return canvas


@lru_cache(maxsize=512)
def _caption(text: str, colour: Colour, size: int, preferred: str | None) -> Pixels:
    font = _font_for(text, preferred, size) or ImageFont.load_default(size)
    margin = size // 4
    tag = Image.new("RGB", (round(font.getlength(text)) + 2 * margin, size + 2 * margin), colour)
    ink = "black" if np.dot(colour, (0.3, 0.59, 0.11)) > 150 else "white"
    ImageDraw.Draw(tag).text((margin, tag.height / 2), text, ink, font, anchor="lm")
    return np.asarray(tag)


def check_font(font: str | None) -> None:
    if font and not _load(font, 16):
        raise SettingsError(f"{font}: cannot read this font")


def _font_for(text: str, preferred: str | None, size: int = 16) -> Font | None:
    """The first font that has every letter of `text`."""
    check_font(preferred)
    for name in (preferred, None, *_SYSTEM_FONTS):
        if all(_has_letter(name, letter) for letter in text):
            return _load(name, size)
    return None


@lru_cache(maxsize=64)
def _load(name: str | None, size: int) -> Font | None:
    try:
        return ImageFont.truetype(name, size) if name else ImageFont.load_default(size)
    except OSError:
        return None


@lru_cache(maxsize=4096)
def _has_letter(name: str | None, letter: str) -> bool:
    """A missing letter is drawn just as an unassigned code point is."""
    font = _load(name, 16)
    return font is not None and (
        letter == " " or bytes(font.getmask(letter)) != bytes(font.getmask("\U0010fffe"))
    )
