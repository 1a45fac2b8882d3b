"""Small data sets, written out by the tests themselves and not by the package's writers."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

from maskwatch import Detections
from maskwatch.datasets import Dataset, Kind, Sample
from maskwatch.states import STATES

# Two boxes in a 200x100 image, and the same in each format.
BOXES = [[20, 10, 60, 50], [100, 20, 180, 80]]
YOLO_TEXT = "0 0.2 0.3 0.2 0.4\n1 0.7 0.5 0.4 0.6\n"
WIDER_TEXT = "0--Day/a.jpg\n2\n20 10 40 40 0 0 0 0 0 0\n100 20 80 60 0 0 0 0 0 0\n"


def photo(path, size=(200, 100), seed=0, **options):
    """Smooth blotches, different for each seed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    blotches = np.random.default_rng(seed).integers(0, 256, (8, 8, 3), np.uint8)
    Image.fromarray(blotches).resize(size, Image.Resampling.BILINEAR).save(path, **options)
    return path


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def voc_text(names=("face", "face_mask"), boxes=BOXES, size=(200, 100), filename="a.jpg"):
    objects = "".join(
        f"<object>\n<name>{name}</name>\n<difficult>0</difficult>\n<bndbox><xmin>{x1}</xmin>"
        f"<ymin>{y1}</ymin><xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox>\n</object>\n"
        for name, (x1, y1, x2, y2) in zip(names, boxes, strict=False)
    )
    return (
        f'<?xml version="1.0"?>\n<annotation>\n<filename>{filename}</filename>\n'
        f"<size><width>{size[0]}</width><height>{size[1]}</height></size>\n{objects}</annotation>\n"
    )


def coco_document(file_name="a.jpg"):
    return {
        "images": [{"id": 7, "file_name": file_name, "width": 200, "height": 100}],
        "annotations": [
            {"id": 1, "image_id": 7, "category_id": 9, "bbox": [20, 10, 40, 40], "iscrowd": 0},
            {"id": 2, "image_id": 7, "category_id": 3, "bbox": [100, 20, 80, 60], "iscrowd": 0},
        ],
        "categories": [{"id": 3, "name": "with_mask"}, {"id": 9, "name": "without_mask"}],
    }


_NAMES = "no-mask\nmask\n"
_ROW = {"image": "a.jpg", "xyxy": BOXES, "state": ["face", "face_mask"]}
LAYOUTS = {
    "voc beside": ("a.jpg", {"a.xml": voc_text()}),
    "voc devkit": (
        "JPEGImages/a.jpg",
        {"Annotations/a.xml": voc_text(), "ImageSets/Main/val.txt": "a\n"},
    ),
    "yolo beside": ("a.jpg", {"a.txt": YOLO_TEXT, "classes.txt": _NAMES}),
    "yolo yaml": (
        "images/a.jpg",
        {"labels/a.txt": YOLO_TEXT, "data.yaml": "val: images\nnc: 2\nnames: [no-mask, mask]\n"},
    ),
    "darknet": (
        "obj/a.jpg",
        {
            "obj/a.txt": YOLO_TEXT,
            "obj.names": _NAMES,
            "obj.data": "classes = 2\nvalid = data/list.txt\nnames = data/obj.names\n",
            "list.txt": "C:\\darknet\\data\\obj\\a.jpg\n",
        },
    ),
    "coco": ("images/a.jpg", {"annotations/all.json": json.dumps(coco_document(), indent=1)}),
    "jsonl": ("a.jpg", {"set.jsonl": json.dumps(_ROW) + "\n"}),
    "wider": (
        "WIDER_val/images/0--Day/a.jpg",
        {"wider_face_split/wider_face_val_bbx_gt.txt": WIDER_TEXT},
    ),
    "fddb": (
        "originalPics/2002/a.jpg",
        {
            "FDDB-folds/FDDB-fold-01-ellipseList.txt": "2002/a\n2\n20 20 0 40 30 1\n"
            "40 30 3.141593 140 50 1\n"
        },
    ),
}


def lay_out(folder, layout, saved=lambda text: text):
    image, files = LAYOUTS[layout]
    photo(folder / image)
    for name, text in files.items():
        write(folder / name, saved(text))
    return folder


def problems(dataset):
    return [defect.problem for defect in dataset.defects]


def in_memory(*images, names=STATES[:2], kind=Kind.TWO_STATE):
    """Each image is a list of (xyxy, class_id) or (xyxy, class_id, ignore). No file exists."""
    samples = (
        Sample(
            Path(f"{index}.jpg"),
            1000,
            1000,
            np.array([box[0] for box in boxes], np.float32).reshape(-1, 4),
            np.array([box[1] for box in boxes], np.int64),
            np.array([len(box) > 2 and box[2] for box in boxes], bool),
        )
        for index, boxes in enumerate(images)
    )
    return Dataset(tuple(samples), names, kind)


def found(*boxes, names=STATES[:2]):
    """Each box is (xyxy, class scores), and its confidence is their sum."""
    xyxy = np.array([box[0] for box in boxes], np.float32).reshape(-1, 4)
    scores = np.array([box[1] for box in boxes], np.float32).reshape(-1, len(names))
    return Detections(xyxy, scores.sum(1), scores.argmax(1), scores, names)
