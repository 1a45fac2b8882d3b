"""The four networks of *Face Detection with YOLO on Edge*, each shrunk from the one before."""

from maskwatch.darknet.layers import Anchors
from maskwatch.darknet.shrink import Remove, SetFilters, SetKernel, Shrunk, Step, shrink
from maskwatch.darknet.tiny import yolov3_tiny

STEPS: dict[str, tuple[Step, ...]] = {
    "33m-yolo": (),
    "10m-yolo": (Remove((11, 12, 13, 14)),),  # the last max-pool and convolutions 7, 8 and 9
    "5m-yolo": (SetKernel(10, 1), SetFilters(10, 256)),  # convolution 6
    "2m-yolo": (SetKernel(21, 1),),  # the 3x3 of the 26x26 branch
}

TRUNK = (0, 2, 4, 6, 8)
"""The convolutions that all four share."""

FACE_ANCHORS: Anchors = ((4, 8), (9, 17), (19, 34), (40, 69), (77, 125), (161, 223))
"""k-means++ on WIDER FACE train at 416x416: three for faces of 4 to 40 pixels, three for larger."""

SCALE_X_Y = 1.2
"""Lets a centre reach its cell's edge, as in YOLOv4. It adds no parameter."""


def derive(name: str) -> Shrunk:
    """One of the four, for one class, with its layers' numbers in 33m-YOLO."""
    so_far = list(STEPS)[: list(STEPS).index(name) + 1]
    base = yolov3_tiny(1, FACE_ANCHORS, scale_x_y=SCALE_X_Y)
    return shrink(base, [step for earlier in so_far for step in STEPS[earlier]])
