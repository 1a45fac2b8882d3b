"""The models that can be trained, and their named recipes."""

from maskwatch.training.recipes import dense, edge, yolov3

FAMILIES = (dense.FAMILY, yolov3.FAMILY, edge.FAMILY)
