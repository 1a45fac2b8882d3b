"""Figures 10 and 11: loss and mAP50 by epoch with IoU, CIoU, and CIoU with k-means++."""

from matplotlib.figure import Figure

from experiments.tables import number, percent, write_figure, write_table
from experiments.yolov3_m3.study import Study, main

LINES = {
    "IoU, k-means": "m3-iou-kmeans",
    "CIoU, k-means": "m3-ciou-kmeans",
    "CIoU, k-means++": "m3",
}
PANELS = {"train_loss": "Figure 10: training loss", "map50": "Figure 11: mAP50 on held-back photos"}


def run(study: Study) -> None:
    figure = Figure(figsize=(10, 4), layout="constrained")
    figure.suptitle(f"Schedule: {study.schedule}")
    panels = dict(zip(PANELS, figure.subplots(1, 2), strict=True))
    rows = []
    for title, variant in LINES.items():
        history = study.history(variant)
        for key, axes in panels.items():
            epochs, values = ([row[column] for row in history] for column in ("epoch", key))
            axes.plot(epochs, values, ".-", label=title if history else f"{title} (not run)")
        first, last = (history[0], history[-1]) if history else ({}, {})
        losses = [number(row.get("train_loss"), 2) for row in (first, last)]
        shares = [first.get("map50"), last.get("map50"), last.get("map75")]
        rows.append([title, *losses, *map(percent, shares)])
    for key, axes in panels.items():
        axes.set(title=PANELS[key], xlabel="epoch")
        axes.grid(alpha=0.3)
        axes.legend()
    write_figure(study.folder("figures-10-11.png"), figure)
    write_table(
        study.folder("figures-10-11.md"),
        "Figures 10 and 11: box loss and anchor method",
        ["Run", "First loss", "Last loss", "First mAP50", "Last mAP50", "Last mAP75"],
        rows,
        f"{study.describe()} Scores are on up to {study.recipe.validation_photos} held-back "
        "photos. The paper finds each row better than the one above.",
    )


if __name__ == "__main__":
    main(run, __doc__)
