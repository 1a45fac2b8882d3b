"""Table V's Faster R-CNN, SSD and SSDLite, assembled from torchvision's parts."""

from collections.abc import Callable
from functools import partial

from torch import nn
from torchvision import models
from torchvision.models import detection
from torchvision.models.detection import anchor_utils, faster_rcnn, ssdlite
from torchvision.models.detection._utils import retrieve_out_channels

from maskwatch.training.recipes.yolov3 import IMGSZ

CLASSES = 3  # background is one
SSDLITE_SIZE = (320, 320)
RCNN_SIZES = {"min_size": IMGSZ, "max_size": IMGSZ}

Weights = str | None
"""Of the backbone: `DEFAULT` downloads ImageNet's from pytorch.org, and None is random."""


def faster_rcnn_vgg16(weights: Weights, least_score: float) -> nn.Module:
    """The original design, with VGG's two 4096-wide layers: that is what makes 521.5 MiB."""
    vgg = models.vgg16(weights=weights)
    backbone = vgg.features[:-1]
    backbone.out_channels = 512
    return detection.FasterRCNN(
        backbone,
        rpn_anchor_generator=anchor_utils.AnchorGenerator(((16, 48, 144),), ((0.5, 1, 2),)),
        rpn_post_nms_top_n_test=300,
        box_head=nn.Sequential(nn.Flatten(), *vgg.classifier[:-1]),
        box_predictor=faster_rcnn.FastRCNNPredictor(4096, CLASSES),
        box_score_thresh=least_score,
        **RCNN_SIZES,
    )


def faster_rcnn_resnet50(weights: Weights, least_score: float) -> nn.Module:
    return detection.fasterrcnn_resnet50_fpn(
        num_classes=CLASSES, weights_backbone=weights, box_score_thresh=least_score, **RCNN_SIZES
    )


def ssd_vgg16(weights: Weights, least_score: float) -> nn.Module:
    return detection.ssd300_vgg16(
        num_classes=CLASSES, weights_backbone=weights, score_thresh=least_score
    )


def ssdlite_on(name: str, weights: Weights, least_score: float) -> nn.Module:
    """torchvision assembles only the large one, and narrows it when it has no weights."""
    norm = partial(nn.BatchNorm2d, eps=0.001, momentum=0.03)
    classifier = models.get_model(name, weights=weights, norm_layer=norm)
    backbone = ssdlite._mobilenet_extractor(classifier, 6, norm)
    anchors = anchor_utils.DefaultBoxGenerator([[2, 3]] * 6, min_ratio=0.05, max_ratio=0.9)
    widths = retrieve_out_channels(backbone, SSDLITE_SIZE)
    head = ssdlite.SSDLiteHead(widths, anchors.num_anchors_per_location(), CLASSES, norm)
    return detection.ssd.SSD(
        backbone, anchors, SSDLITE_SIZE, CLASSES, head=head, score_thresh=least_score
    )


BUILDERS: dict[str, Callable[[Weights, float], nn.Module]] = {
    "faster-rcnn-vgg16": faster_rcnn_vgg16,
    "faster-rcnn-resnet50": faster_rcnn_resnet50,
    "ssd-vgg16": ssd_vgg16,
    "ssdlite-small": partial(ssdlite_on, "mobilenet_v3_small"),
    "ssdlite-large": partial(ssdlite_on, "mobilenet_v3_large"),
}
