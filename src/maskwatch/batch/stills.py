"""The image and label files made from one frame."""

import shutil
from pathlib import Path
from typing import Literal

import numpy as np

from maskwatch.arrays import Pixels
from maskwatch.batch.destination import reserve
from maskwatch.detections import Detections
from maskwatch.errors import SettingsError
from maskwatch.media.frames import Frame
from maskwatch.media.images import FORMAT_OF_SUFFIX, ImageFrame, encode_image

LabelFormat = Literal["yolo", "voc"]

WRITABLE_SUFFIXES = frozenset(
    suffix for suffix, kind in FORMAT_OF_SUFFIX.items() if kind not in ("HEIF", "GIF")
)
SOURCE_QUALITY = 95
"""For JPEGs that may be trained on."""


def save_image(pixels: Pixels, stem: Path, suffix: str, quality: int = 90) -> Path:
    content = encode_image(pixels, FORMAT_OF_SUFFIX[suffix.lower()], quality)
    path = reserve(stem, suffix)
    path.write_bytes(content)
    return path


def save_crops(frame: Frame, faces: Detections, folder: Path, stem: Path) -> None:
    """One folder for each class, as image classifiers expect."""
    for number, face in enumerate(faces, 1):
        x1, y1 = np.floor(face.xyxy[:2]).astype(int)
        x2, y2 = np.ceil(face.xyxy[2:]).astype(int)
        label = "".join(c if c.isalnum() or c in " -" else "_" for c in face.label)
        crop = frame.image[y1:y2, x1:x2]
        save_image(crop, folder / label / f"{stem}_{number}", ".jpg", SOURCE_QUALITY)


def start_dataset(folder: Path, names: tuple[str, ...]) -> None:
    """The class names give YOLO's numbers a meaning, and say that `face` is a bare one."""
    from maskwatch.datasets import yolo

    path, text = folder / yolo.NAMES_FILE, yolo.names_text(names)
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    elif path.read_bytes().split() != text.encode().split():
        raise SettingsError(f"{path}: lists other classes; choose another --output")


def save_labelled(frame: Frame, faces: Detections, stem: Path, label_format: LabelFormat) -> None:
    """A clean copy of the picture, with its label file beside it."""
    from maskwatch.datasets import Sample, voc, yolo

    # Labelling tools disagree about EXIF, so a photo that relies on it is stored upright.
    suffix = None
    if isinstance(frame, ImageFrame) and frame.orientation == 1:
        suffix = {"JPEG": ".jpg", "PNG": ".png"}.get(frame.format or "")
    ending = {"yolo": ".txt", "voc": ".xml"}[label_format]
    label = reserve(stem, ending, ".txt", ".xml", ".jpg", ".png")
    image = label.with_suffix(suffix or ".jpg")
    if suffix:
        shutil.copyfile(frame.source, image)
    else:
        image.write_bytes(encode_image(frame.image, "JPEG", SOURCE_QUALITY))
    ignore = np.zeros(len(faces), bool)
    sample = Sample(image, frame.width, frame.height, faces.xyxy, faces.class_id, ignore)
    text = (
        yolo.label_text(sample) if label_format == "yolo" else voc.label_text(sample, faces.names)
    )
    label.write_text(text, encoding="utf-8")
