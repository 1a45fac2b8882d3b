"""YOLOv3-tiny (Redmon and Farhadi, 2018)."""

from maskwatch.darknet.cfg import Cfg
from maskwatch.darknet.layers import Anchors, Convolution, Layer, MaxPool, Route, Upsample, Yolo

COCO_ANCHORS: Anchors = ((10, 14), (23, 27), (37, 58), (81, 82), (135, 169), (344, 319))

# Filters of each 3x3 convolution, and the stride of the 2x2 max-pool after it.
BACKBONE = ((16, 2), (32, 2), (64, 2), (128, 2), (256, 2), (512, 1))

# Darknet's trainer will not start without a batch, a rate and a number of steps.
TRAINING = {"batch": 64, "subdivisions": 2, "learning_rate": 0.001, "max_batches": 6000}


def yolov3_tiny(
    classes: int, anchors: Anchors = COCO_ANCHORS, size: int = 416, scale_x_y: float = 1.0
) -> Cfg:
    """Stride 32 comes first, with the last three of the six anchors; then stride 16."""

    def convolution(filters: int, kernel: int) -> Layer:
        return Convolution(filters, kernel, kernel // 2)

    def output(*mask: int) -> list[Layer]:
        yolo = Yolo(anchors, mask, classes, scale_x_y)
        return [Convolution(yolo.channels, 1, 0, batch_normalize=False, activation="linear"), yolo]

    layers: list[Layer] = []
    for filters, stride in BACKBONE:
        layers += [convolution(filters, 3), MaxPool(2, stride, padding=1)]
    layers += [convolution(1024, 3), convolution(256, 1), convolution(512, 3), *output(3, 4, 5)]
    layers += [Route((13,)), convolution(128, 1), Upsample(), Route((19, 8))]
    layers += [convolution(256, 3), *output(0, 1, 2)]
    training = tuple((key, str(value)) for key, value in TRAINING.items())
    return Cfg(tuple(layers), size, size, training_options=training, source="yolov3-tiny")
