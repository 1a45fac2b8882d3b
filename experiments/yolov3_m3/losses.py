"""Table IV: first and last losses of YOLOv3, and of YOLOv3-M3 without and with its two changes."""

from experiments.tables import number, percent, write_table
from experiments.yolov3_m3.study import Study, main

ROWS = {
    "YOLOv3-M3": ("m3", (142.57, 5.76, 95.04, 6.61)),
    "YOLOv3-M3(N)": ("yolov3-mobilenetv3-large", (202.52, 7.80, 159.18, 13.66)),
    "YOLOv3": ("yolov3", (133.14, 10.35, 69.2, 10.61)),
}


def run(study: Study) -> None:
    rows = []
    for title, (variant, paper) in ROWS.items():
        history = study.history(variant) or [{}]
        ours = [history[epoch].get(key) for key in ("train_loss", "val_loss") for epoch in (0, -1)]
        cells = [f"{number(a, 2)} ({b:.2f})" for a, b in zip(ours, paper, strict=True)]
        rows.append([title, *cells, percent(history[-1].get("map50"))])
    write_table(
        study.folder("table-4.md"),
        "Table IV: losses",
        ["Model", "Train, first", "Train, last", "Validation, first", "Validation, last", "mAP50"],
        rows,
        f"{study.describe()} The paper's figures are in brackets. A loss is an epoch's mean for "
        "one crop or photo. Rows minimise different box losses, so only mAP50, on up to "
        f"{study.recipe.validation_photos} held-back photos, compares them.",
    )


if __name__ == "__main__":
    main(run, __doc__)
