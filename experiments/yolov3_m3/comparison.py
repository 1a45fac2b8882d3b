"""Table V and Figure 14: size, speed and accuracy of ten detectors, and of the bundled ones.

The first five rows come from `torchvision_rows`; run that first, with the same arguments.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from experiments.tables import NOT_RUN, number, percent, write_figure, write_table
from experiments.yolov3_m3.scores import scores_of
from experiments.yolov3_m3.speed import speed_file, speed_of
from experiments.yolov3_m3.study import VARIANTS, Study, main

TORCHVISION_SCORES = "test-scores.json"


class Published(NamedTuple):
    title: str
    megabytes: float
    pytorch_fps: float
    map50: float
    map75: float


PAPER = {
    "faster-rcnn-vgg16": Published("Faster R-CNN, VGG16", 521.5, 0.7, 94.2, 72.2),
    "faster-rcnn-resnet50": Published("Faster R-CNN, ResNet50-FPN", 110.2, 0.8, 93.6, 71.6),
    "ssd-vgg16": Published("SSD, VGG16", 100.8, 4.7, 87.3, 66.3),
    "ssdlite-small": Published("SSDLite, MobileNetV3-Small", 7.2, 20.5, 82.7, 61.5),
    "ssdlite-large": Published("SSDLite, MobileNetV3-Large", 14.9, 15.7, 85.8, 65.4),
    "yolov3": Published("YOLOv3, Darknet-53", 235.2, 2.1, 90.4, 69.3),
    "yolov3-mobilenetv3-small": Published("YOLOv3, MobileNetV3-Small", 3.8, 17.2, 87.9, 64.1),
    "yolov3-mobilenetv3-large": Published("YOLOv3, MobileNetV3-Large", 26.5, 13.6, 93.0, 71.5),
    "yolov3-tiny": Published("YOLOv3-tiny", 35.3, 8.9, 85.4, 65.2),
    "m3": Published("YOLOv3-M3", 26.5, 13.6, 93.5, 71.9),
}
IN_FIGURE_14 = ("faster-rcnn-vgg16", "ssd-vgg16", "yolov3", "m3")
BUNDLED = ("yolov3-m3", "small", "large")


def run(study: Study) -> None:
    results = {name: _result(study, name) for name in PAPER}
    results |= {name: speed_of(study, name) | scores_of(study, name) for name in BUNDLED}
    write_table(
        study.folder("table-5.md"),
        "Table V: detectors",
        ["Detector", "Float MB", "PyTorch fps", "`Detector` fps", "mAP50", "mAP75", "MAFA part"],
        [_row(name, result) for name, result in results.items()],
        f"The paper's figures are in brackets. Speeds are for one 416x416 photo at a time on every "
        f"core; SSD scales it to 300 and SSDLite to 320. Accuracy is on {len(study.test):,} test "
        "photos. Bundled models have their own recipes, and `small` and `large` are scored at 640. "
        f"The others: {study.describe()}",
    )
    write_figure(study.folder("figure-14.png"), _bars(study, results))


def _result(study: Study, name: str) -> dict[str, Any]:
    if name in VARIANTS:
        return speed_of(study, VARIANTS[name][0]) | scores_of(study, study.model(name))
    return _stored(speed_file(study, name)) | _stored(study.folder(name) / TORCHVISION_SCORES)


def _stored(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _row(name: str, result: dict[str, Any]) -> list[str]:
    cells = {key: number(result.get(key)) for key in ("megabytes", "pytorch_fps", "detector_fps")}
    cells |= {key: percent(result.get(key)) for key in ("map50", "map75")}
    mafa = [percent(result[key]) for key in ("mafa_map50", "mafa_map75") if key in result]
    if paper := PAPER.get(name):
        for key in paper._fields[1:]:
            cells[key] += f" ({getattr(paper, key)})"
    title = paper.title if paper else f"`{name}`, bundled"
    return [title, *cells.values(), ", ".join(mafa) or NOT_RUN]


def _bars(study: Study, results: dict[str, dict[str, Any]]) -> Figure:
    names = (*IN_FIGURE_14, *BUNDLED)
    titles = [PAPER[name].title if name in PAPER else f"bundled {name}" for name in names]
    figure = Figure(figsize=(10, 4), layout="constrained")
    figure.suptitle(f"Figure 14 (schedule: {study.schedule})")
    for axes, key in zip(figure.subplots(1, 2, sharey=True), ("map50", "map75"), strict=True):
        ours = [results[name].get(key) for name in names]
        bars = axes.barh(titles, [100 * (share or 0) for share in ours], label="measured")
        axes.bar_label(bars, list(map(percent, ours)), padding=3)
        paper = [getattr(PAPER[name], key) for name in IN_FIGURE_14]
        axes.plot(paper, titles[: len(paper)], "k|", markersize=18, label="paper")
        axes.set(xlabel=key.replace("ap", "AP"), xlim=(0, 110))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


if __name__ == "__main__":
    main(run, __doc__)
