"""Anchor boxes by clustering a set's box sizes (YOLOv3-M3, section III.E)."""

from typing import Literal, get_args

import numpy as np

from maskwatch.arrays import Floats
from maskwatch.boxes import sizes
from maskwatch.datasets.dataset import Dataset
from maskwatch.errors import DataError, SettingsError

Method = Literal["kmeans", "kmeans++"]
METHODS: tuple[Method, ...] = get_args(Method)

# Means do not minimise 1 - IoU, so on rare inputs the assignment cycles instead of settling.
_MOST_ROUNDS = 300
# More boxes than this move no anchor by much.
_MOST_BOXES = 100_000


def box_sizes(dataset: Dataset, imgsz: int = 416, stretch: bool = False) -> Floats:
    """(N, 2) widths and heights of the faces as a network sees them, with each image's long side
    scaled to `imgsz`, or both sides if `stretch`."""
    if not dataset:
        return np.empty((0, 2), np.float32)
    frames = np.array([(sample.width, sample.height) for sample in dataset], np.float32)
    scales = imgsz / (frames if stretch else frames.max(1, keepdims=True))
    scales = scales.repeat([len(sample.xyxy) for sample in dataset], axis=0)
    scaled: Floats = sizes(np.concatenate([sample.xyxy for sample in dataset])) * scales
    return scaled[~np.concatenate([sample.ignore for sample in dataset])]


def shape_iou(boxes: Floats, anchors: Floats) -> Floats:
    """(len(anchors), len(boxes)) IoU of sizes laid centre on centre."""
    width, height = np.ascontiguousarray(boxes.T)
    common = np.minimum(anchors[:, :1], width) * np.minimum(anchors[:, 1:], height)
    overlap: Floats = common / (anchors.prod(1, keepdims=True) + width * height - common)
    return overlap


def mean_iou(boxes: Floats, anchors: Floats) -> float:
    """How well each box's best anchor fits it, on average."""
    return float(shape_iou(boxes, anchors).max(0).mean())


def cluster(boxes: Floats, count: int = 9, method: Method = "kmeans++", seed: int = 0) -> Floats:
    """(count, 2) anchors, smallest first, with 1 - IoU as the distance (equation 5)."""
    if method not in METHODS or count < 1:
        raise SettingsError(f"expected {' or '.join(METHODS)} and 1 anchor or more")
    random = np.random.default_rng(abs(seed))
    boxes = np.asarray(boxes, np.float32)
    if len(boxes) > _MOST_BOXES:
        boxes = random.choice(boxes, _MOST_BOXES, replace=False)
    if (distinct := len(np.unique(boxes, axis=0))) < count:
        raise DataError(f"{count} anchors need as many different box sizes; there are {distinct}")

    anchors = _first_anchors(boxes, count, method, random)
    previous = np.full(len(boxes), -1)
    for _ in range(_MOST_ROUNDS):
        nearest = shape_iou(boxes, anchors).argmax(0)
        if (nearest == previous).all():
            break
        previous = nearest
        members = np.bincount(nearest, minlength=count)
        sums = np.stack([np.bincount(nearest, side, count) for side in boxes.T], axis=1)
        anchors[members > 0] = sums[members > 0] / members[members > 0, None]  # equation 21
    return anchors[np.argsort(anchors.prod(1), kind="stable")]


def _first_anchors(
    boxes: Floats, count: int, method: Method, random: np.random.Generator
) -> Floats:
    """Different boxes, drawn evenly or by squared distance from the earlier ones (equation 20)."""
    chosen = [int(random.integers(len(boxes)))]
    distance = np.ones(len(boxes))
    while len(chosen) < count:
        apart = (1 - shape_iou(boxes, boxes[chosen[-1:]])[0]).clip(1e-9)
        distance = np.minimum(distance, apart * (boxes != boxes[chosen[-1]]).any(1))
        weights = distance**2 if method == "kmeans++" else np.sign(distance)
        chosen.append(int(random.choice(len(boxes), p=weights / weights.sum())))
    return boxes[chosen]
