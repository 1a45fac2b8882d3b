"""Table III: anchors by k-means and by k-means++."""

from statistics import fmean

import numpy as np

from experiments.tables import percent, write_table
from experiments.yolov3_m3.study import Study, main
from maskwatch.arrays import Floats
from maskwatch.datasets.anchors import METHODS, box_sizes, cluster, mean_iou
from maskwatch.training.recipes.yolov3 import IMGSZ, PUBLISHED_ANCHORS

SEEDS = 20
PAPER = {
    "kmeans": (
        *((12, 15), (20, 27), (31, 41)),
        *((42, 54), (58, 75), (78, 105)),
        *((114, 152), (174, 226), (316, 390)),
    ),
    "kmeans++": PUBLISHED_ANCHORS,
}


def run(study: Study) -> None:
    boxes = box_sizes(study.training, IMGSZ)

    def cells(anchors: Floats) -> list[str]:
        levels = (" ".join(f"{w:.0f}x{h:.0f}" for w, h in part) for part in np.split(anchors, 3))
        return [*levels, percent(mean_iou(boxes, anchors))]

    rows = []
    for method in METHODS:
        found = [cluster(boxes, 9, method, seed) for seed in range(SEEDS)]
        fits = [mean_iou(boxes, anchors) for anchors in found]
        spread = f"{percent(fmean(fits))} ({percent(min(fits))} to {percent(max(fits))})"
        rows.append([method, *cells(found[0]), spread])
        rows.append([f"{method}, paper", *cells(np.array(PAPER[method], np.float32)), ""])
    write_table(
        study.out / "table-3.md",
        "Table III: anchors",
        ["Method", "52x52", "26x26", "13x13", "Mean IoU", f"Over {SEEDS} seeds"],
        rows,
        f"The {len(boxes):,} boxes of {len(study.training):,} training photos, at {IMGSZ}. "
        "Mean IoU is of each box with its best anchor; the paper's anchors meet the same boxes.",
    )


if __name__ == "__main__":
    main(run, __doc__)
