"""The paper's Table 1, and its claim about half faces: `python -m experiments.edge.table DATA OUT`.

Each model's scores are kept in OUT and not computed again.
"""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from experiments.edge.half_faces import VERDICTS, WITNESS, sort_false_positives
from experiments.runs import remembered
from experiments.tables import NOT_RUN, number, write_table
from maskwatch import Detector
from maskwatch.cli import options
from maskwatch.darknet.paper import STEPS
from maskwatch.datasets import load_dataset
from maskwatch.inference.modelfile import bundled_names
from maskwatch.metrics import SCORE_FLOOR, evaluate

MODELS = (*STEPS, "small", "large")
SETS = {"WIDER FACE val": "wider/WIDER_val", "FDDB": "fddb"}
IMGSZ, PAPER_THRESHOLD = 416, 0.5

# mAP and F1. Two of the FDDB mAPs are not legible in our copy.
PAPER = {
    "WIDER FACE val": [(0.34, 0.42), (0.31, 0.40), (0.31, 0.40), (0.30, 0.40)],
    "FDDB": [(None, 0.54), (None, 0.52), (0.27, 0.47), (0.30, 0.45)],
}


def score(model: str, data: Path, out: Path, threads: int | None) -> dict[str, Any]:
    detector = Detector(model, IMGSZ, threads=threads)
    evaluation = evaluate(detector, load_dataset(data))
    scores = asdict(evaluation.darknet(PAPER_THRESHOLD))
    scores["own_f1"] = evaluation.darknet(detector.conf).f1
    if data.name == "fddb" and model in STEPS:
        sheet = out / f"{model}-false-positives.jpg"
        scores["false_positives"] = sort_false_positives(evaluation, PAPER_THRESHOLD, sheet)
    return scores


def schedule(model: str) -> str:
    stages, provenance = [], Detector(model, threads=1).info.provenance
    while "recipe" in provenance:
        stages.append(f"{provenance['crops']:,} crops of {provenance['recipe']['crop']}")
        provenance = provenance.get("started_from", {})
    return f"{model}: {', then '.join(reversed(stages))}"


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds wider/ and fddb/.")],
    out: Annotated[Path, typer.Argument(help="Where scores, tables and pictures go.")],
    only: Annotated[list[str] | None, typer.Option(help="Score just these models now.")] = None,
    threads: options.Threads = None,
) -> None:
    results: dict[tuple[str, str], dict[str, Any]] = {}
    for title, folder in SETS.items():
        for model in MODELS:
            path = out / f"{model}-{Path(folder).name}.json"
            if path.exists() or model in (only or MODELS):
                compute = partial(score, model, data / folder, out, threads)
                results[title, model] = remembered(path, compute)

    trained = "; ".join(schedule(model) for model in STEPS if model in bundled_names())
    note = (
        f"Darknet's `detector map` rules over every labelled face: counts at a score of "
        f"{PAPER_THRESHOLD}, mAP down to {SCORE_FLOOR}. The bundled int8 files at {IMGSZ}: "
        f"small and large keep the aspect, the rest stretch. "
        f"From 3,485 photos of WIDER FACE train, {trained}."
    )
    counts, shares = ("tp", "fp", "fn"), ("mean_iou", "precision", "recall", "f1", "own_f1", "map")
    columns = ["Model", "TP", "FP", "FN", "Avg. IoU", "Precision", "Recall", "F1"]
    columns += ["F1 at own conf", "mAP", "Paper's mAP", "Paper's F1"]
    for title, folder in SETS.items():
        rows, paper = [], dict(zip(STEPS, PAPER[title], strict=True))
        for model in MODELS:
            own = results.get((title, model), {})
            ours = [number(own.get(key), 0 if key in counts else 3) for key in counts + shares]
            theirs = [number(value, 2) if value else "" for value in paper.get(model, (0, 0))]
            rows.append([model, *ours, *theirs])
        write_table(out / f"{Path(folder).name}.md", title, columns, rows, note)

    rows = []
    for model in STEPS:
        found = results.get(("FDDB", model), {}).get("false_positives")
        rows.append([model, *(NOT_RUN if found is None else found.get(v, 0) for v in VERDICTS)])
    note = f"At a score of {PAPER_THRESHOLD}. Model-labelled: `{WITNESS}` confirms the faces."
    write_table(out / "half-faces.md", "FDDB's false positives", ["Model", *VERDICTS], rows, note)


if __name__ == "__main__":
    typer.run(main)
