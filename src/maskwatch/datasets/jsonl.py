"""One JSON object an image, for sets merged from several sources. docs/data.md has the fields."""

import json
import os
from pathlib import Path

from maskwatch.datasets.entries import Entry, Labels, number, numbered_lines, reading
from maskwatch.datasets.folders import split_named

_FIELDS = {"image", "xyxy", "state", "set", "split"}


def read(file: Path) -> Labels:
    labels = Labels("JSON lines")
    with reading(file):
        lines = numbered_lines(file)
    for at, line in lines:
        with labels.noting_faults(file, f"line {at}: "):
            row = json.loads(line)
            if not isinstance(row, dict):
                raise ValueError("not a JSON object")
            if unknown := row.keys() - _FIELDS:
                raise ValueError(f"unknown key {min(unknown)}")
            if len(row["xyxy"]) != len(row["state"]) or not isinstance(row["state"], list):
                raise ValueError("state must list one name for each box of xyxy")
            image = os.path.normpath(file.parent / row["image"].replace("\\", "/"))
            split, group = (str(row.get(key) or "") for key in ("split", "set"))
            entry = Entry(image, str(file), split_named(split) or split, group)
            for name, box in zip(row["state"], row["xyxy"], strict=True):
                entry.add(name, [number(value) for value in box])
            labels.entries.append(entry)
    return labels
