"""COCO: one JSON file a split, with images, annotations and categories."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from maskwatch.datasets.classes import box_names
from maskwatch.datasets.dataset import Defect, Sample
from maskwatch.datasets.entries import Entry, Labels, number, reading
from maskwatch.datasets.folders import Folder, split_named


def label_files(folder: Folder) -> list[Path]:
    """Other programs' JSON may lie in the same folder, and COCO's own captions have no boxes."""
    files = (Path(file) for file in folder.files(".json") if not folder.images_of(file))
    texts = ((file, file.read_bytes()) for file in files)
    return [file for file, text in texts if b'"file_name"' in text and b'"caption"' not in text]


def read(files: Sequence[Path], folder: Folder) -> Labels:
    labels = Labels("COCO")
    for file in files:
        with reading(file):
            _read_file(file, folder, labels)
    return labels


def _read_file(file: Path, folder: Folder, labels: Labels) -> None:
    document = json.loads(file.read_bytes())
    if not isinstance(document, dict):
        raise ValueError("expected an object with images, annotations and categories")
    # Tools write an id as a number in one place and as text in another.
    name_of = {str(item["id"]): _name(item["name"]) for item in document["categories"]}
    image_of = {str(item["id"]): item for item in document["images"]}
    if len(image_of) < len(document["images"]) or len(name_of) < len(document["categories"]):
        raise ValueError("two images or categories have the same id")
    labels.names += name_of.values()
    boxes_of = defaultdict(list)
    for box in document["annotations"]:
        boxes_of[str(box["image_id"])].append(box)
    for image_id in sorted(boxes_of.keys() - image_of.keys()):
        labels.defects.append(Defect(str(file), "boxes of an unlisted image, left out", image_id))

    split = split_named(file.stem) or folder.split_of(str(file))
    for image_id, item in image_of.items():
        with labels.noting_faults(file, f"image {image_id}: "):
            if not (image := _find_image(item["file_name"], file, split, folder, labels)):
                continue
            size = number(item.get("width") or 0), number(item.get("height") or 0)
            entry = Entry(image, str(file), split or folder.split_of(image), size=size)
            for box in boxes_of[image_id]:
                if (category := str(box["category_id"])) not in name_of:
                    raise ValueError(f"category {category} is not listed")
                x, y, width, height = map(number, box["bbox"])
                crowd = any(number(box.get(key) or 0) for key in ("iscrowd", "ignore"))
                entry.add(name_of[category], (x, y, x + width, y + height), crowd)
            labels.entries.append(entry)


def _name(value: object) -> str:
    if not isinstance(value, str | int):
        raise ValueError("a category has no name")
    return str(value).strip()


def _find_image(name: str, file: Path, split: str, folder: Folder, labels: Labels) -> str | None:
    """Splits often number their images alike, so another split's image is never taken."""
    images = folder.locate(name)
    if len(images) > 1:
        beside = os.path.normpath(file.parent / name)
        images = [beside] if beside in images else images
    if split:
        own = [image for image in images if folder.split_of(image) == split]
        images = own or [image for image in images if not folder.split_of(image)]
    return labels.only_image(images, file, name)


def document(samples: Iterable[Sample], names: Sequence[str]) -> dict[str, Any]:
    """`file_name` is each sample's `image` as it stands. Ignored regions are crowds."""
    id_of = {name: index for index, name in enumerate(names, 1)}
    images: list[dict[str, Any]] = []
    boxes: list[dict[str, Any]] = []
    for image_id, sample in enumerate(samples, 1):
        size = {"width": sample.width, "height": sample.height}
        images.append({"id": image_id, "file_name": sample.image.as_posix(), **size})
        rows = zip(box_names(sample, names), sample.xyxy.tolist(), sample.ignore, strict=True)
        boxes += [
            {
                "id": box_id,
                "image_id": image_id,
                "category_id": id_of.setdefault(name, len(id_of) + 1),
                "bbox": [round(value, 2) for value in (x1, y1, x2 - x1, y2 - y1)],
                "area": round((x2 - x1) * (y2 - y1), 2),
                "iscrowd": int(ignored),
            }
            for box_id, (name, (x1, y1, x2, y2), ignored) in enumerate(rows, len(boxes) + 1)
        ]
    categories = [{"id": index, "name": name} for name, index in id_of.items()]
    return {"info": {}, "images": images, "annotations": boxes, "categories": categories}
