"""From a network's candidates to one box for each face."""

import numpy as np

from maskwatch.boxes import areas, suppress
from maskwatch.detections import Detections
from maskwatch.inference.modelfile import ModelInfo
from maskwatch.inference.runtimes import Candidates


def select(candidates: Candidates, info: ModelInfo, conf: float, iou: float) -> Detections:
    """Score (YOLOv3-M3, equation 22), threshold and suppress, as the model's metadata says."""
    xyxy, objectness, probabilities = candidates
    if not len(xyxy):
        return Detections.empty(info.names)
    scores = objectness[:, None] * probabilities
    confidence = objectness if info.confidence == "objectness" else scores.max(1)
    class_id = probabilities.argmax(1)
    eligible = (confidence >= conf) & (areas(xyxy) > 0)  # clipping empties a box in the padding
    if info.suppression == "across_classes":
        rivals = eligible.nonzero()[0]
        boxes = xyxy.take(rivals, 0)
        best, merged = suppress(boxes, confidence[rivals], iou)  # the mean is tighter, and steadier
        kept = rivals[best]
        # Rounding in the mean must not carry a box over the image's edge.
        boxes = np.minimum(merged, np.maximum.reduce(boxes, initial=0))
    else:
        kept = np.empty(0, np.int64)
        for name in np.unique(class_id[eligible]):
            rivals = (eligible & (class_id == name)).nonzero()[0]
            kept = np.append(kept, rivals[suppress(xyxy[rivals], confidence[rivals], iou)[0]])
        kept = kept[np.argsort(-confidence[kept], kind="stable")]
        boxes = xyxy[kept]
    return Detections(boxes, confidence[kept], class_id[kept], scores.take(kept, 0), info.names)
