"""Work that an experiment does once, however often it is stopped and started."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from maskwatch.datasets import Dataset
from maskwatch.files import replacing
from maskwatch.training import run
from maskwatch.training.plan import SETTINGS

FINISHED = "finished.json"


def remembered(path: Path, compute: Callable[[], Any]) -> Any:
    """What `compute` gives, kept in a JSON file. Delete the file to compute it again."""
    if not path.is_file():
        text = json.dumps(compute())
        with replacing(path) as scratch:
            scratch.write_text(text + "\n", "utf-8")
    return json.loads(path.read_bytes())


def is_trained(folder: Path) -> bool:
    return (folder / FINISHED).is_file()


def trained(folder: Path, data: Dataset, **options: Any) -> Path:
    """Start, resume or pass over the run in `folder`. The options are those of `run.train`."""

    def finish() -> bool:
        if (folder / SETTINGS).is_file():
            run.resume(folder, **{k: options[k] for k in ("device", "precision") if k in options})
        else:
            run.train(data, folder, **options)
        return True

    remembered(folder / FINISHED, finish)
    return folder
