"""Figures 12 and 13: precision against recall, for each class."""

from matplotlib.figure import Figure

from experiments.tables import NOT_RUN, percent, write_figure
from experiments.yolov3_m3.scores import scores_of
from experiments.yolov3_m3.study import Study, main

PAPER = {"face": (12, 91.12), "face_mask": (13, 95.57)}
"""Each class's figure and AP50."""


def run(study: Study) -> None:
    models = {"bundled yolov3-m3": "yolov3-m3", f"{study.schedule} schedule": study.model("m3")}
    figure = Figure(figsize=(10, 4), layout="constrained")
    figure.suptitle(f"{len(study.test):,} test photos, IoU 0.5")
    for axes, (name, (number, paper)) in zip(figure.subplots(1, 2), PAPER.items(), strict=True):
        for title, model in models.items():
            if curve := scores_of(study, model).get("curves", {}).get(name):
                label = f"{title}: AP {percent(curve['ap'])}"
                axes.plot(curve["recall"], curve["precision"], label=label)
            else:
                axes.plot([], [], label=f"{title}: {NOT_RUN}")
        axes.set(title=f"Figure {number}: {name} (paper: AP {paper})", xlim=(0, 1), ylim=(0, 1.02))
        axes.set(xlabel="recall", ylabel="precision")
        axes.grid(alpha=0.3)
        axes.legend(loc="lower left")
    write_figure(study.folder("figures-12-13.png"), figure)


if __name__ == "__main__":
    main(run, __doc__)
