"""Figures 15 and 16: whether YOLOv3-M3 finds distant faces better, as recall by size."""

from experiments.tables import NOT_RUN, percent, write_table
from experiments.yolov3_m3.scores import scores_of
from experiments.yolov3_m3.study import Study, main


def run(study: Study) -> None:
    models = {
        "YOLOv3": study.model("yolov3"),
        "YOLOv3-M3": study.model("m3"),
        "`yolov3-m3`, bundled": "yolov3-m3",
        "`small`, bundled": "small",
    }
    scores = {title: scores_of(study, model) for title, model in models.items()}
    sizes = scores["`small`, bundled"]["recall_by_size"]
    rows = [["Faces", "", *(f"{whole:,}" for _, whole in sizes.values())]]
    for title, score in scores.items():
        if score:
            shares = score["recall_by_size"].values()
            cells = [percent(found / whole) if whole else "" for found, whole in shares]
            rows.append([title, score["conf"], *cells])
        else:
            rows.append([title, "", *[NOT_RUN] * len(sizes)])
    write_table(
        study.folder("figures-15-16.md"),
        "Figures 15 and 16: recall by a face's side in source pixels",
        ["Model", "Threshold", *sizes],
        rows,
        f"{len(study.test):,} test photos, each model at its own threshold and input size. "
        f"The paper shows pictures only. First two models: {study.describe()}",
    )


if __name__ == "__main__":
    main(run, __doc__)
