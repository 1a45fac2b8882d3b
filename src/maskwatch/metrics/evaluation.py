"""Run a detector over a data set once, then ask for any score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from maskwatch.datasets import Dataset
from maskwatch.detections import Detections
from maskwatch.inference.detector import Detector
from maskwatch.metrics.alignment import align
from maskwatch.metrics.coco import coco_scores
from maskwatch.metrics.darknet import DarknetReport, darknet_report
from maskwatch.metrics.fddb import FALSE_POSITIVES, true_positive_rates
from maskwatch.metrics.matching import Comparison
from maskwatch.metrics.outcomes import Outcomes
from maskwatch.metrics.voc import Curve, mean_ap, voc_curves
from maskwatch.metrics.wider import wider_curves
from maskwatch.parallel import ordered_map

SCORE_FLOOR = 0.02
"""Average precision needs the doubtful boxes too."""


@dataclass(frozen=True, eq=False)
class Evaluation(Comparison):
    """The scores of one `Detections` for each sample of a set. All are from 0 to 1."""

    conf: float = 0.4
    """The threshold in use, at which `outcomes` are counted."""

    @property
    def map50(self) -> float:
        return mean_ap(self.voc(0.5))

    @property
    def map75(self) -> float:
        return mean_ap(self.voc(0.75))

    def voc(self, iou: float = 0.5) -> dict[str, Curve]:
        return voc_curves(self, iou)

    def wider(self, lists: Path | None = None) -> dict[str, Curve]:
        return wider_curves(self, lists)

    def coco(self) -> dict[str, float | None]:
        return coco_scores(self)

    def darknet(self, conf: float = 0.5) -> DarknetReport:
        return darknet_report(self, conf)

    def fddb(self, false_positives: Sequence[int] = FALSE_POSITIVES) -> dict[int, float]:
        return true_positive_rates(self, false_positives)

    def outcomes(self, conf: float | None = None) -> Outcomes:
        return Outcomes(self, self.conf if conf is None else conf)


def evaluate(
    detector: Detector | Callable[[Path], Detections],
    dataset: Dataset,
    *,
    floor: float = SCORE_FLOOR,
    workers: int = 1,
    on_image: Callable[[], object] = lambda: None,
) -> Evaluation:
    """Detect in every image of `dataset`.

    A `Detector` runs on its own threads and reports down to `floor`, whatever its `conf`. Any other
    callable is given each image's path, on `workers` threads, and must keep doubtful boxes itself.
    """
    conf, by_class = Evaluation.conf, False
    if isinstance(detector, Detector):
        align(dataset, detector.names)  # refuse now, not after the last image
        conf = detector.conf if detector.conf > floor else detector.info.conf
        by_class, workers = detector.info.suppression == "by_class", detector.threads
        detector = detector.on_one_core(conf=min(detector.conf, floor))
    detections = []
    for faces in ordered_map(detector, (sample.image for sample in dataset), workers):
        detections.append(faces)
        on_image()
    return Evaluation(dataset, detections, by_class, conf)
