"""Table VI: five-fold cross-validation of YOLOv3-M3."""

from statistics import fmean

from experiments.tables import percent, write_table
from experiments.yolov3_m3.scores import scores_of
from experiments.yolov3_m3.study import Study, main
from maskwatch.datasets import k_folds

FOLDS = 5
PAPER = {
    "map50": (91.86, 93.80, 92.82, 92.06, 91.53, 92.41),
    "map75": (69.22, 71.22, 71.53, 70.03, 70.34, 70.47),
}


def run(study: Study) -> None:
    scores = [
        scores_of(study, study.model("m3", f"fold-{number}", training), test)
        for number, (training, test) in enumerate(k_folds(study.training, FOLDS), 1)
    ]
    rows = []
    for key, paper in PAPER.items():
        ours = [fold.get(key) for fold in scores]
        mean = fmean(fold[key] for fold in scores) if all(scores) else None
        title = key.replace("ap", "AP")
        rows += [[title, *map(percent, [*ours, mean])], [f"{title}, paper", *paper]]
    write_table(
        study.folder("table-6.md"),
        "Table VI: five folds",
        ["", *(f"Fold {number}" for number in range(1, FOLDS + 1)), "Mean"],
        rows,
        f"{study.describe()} Each fold is a fifth of those photos, which its run never sees.",
    )


if __name__ == "__main__":
    main(run, __doc__)
