"""Results as text: JSON lines, CSV or a summary for people."""

import csv
import json
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import TextIO

from maskwatch.batch.saver import Result
from maskwatch.files import printable, spreadsheet_text
from maskwatch.media.images import ImageFrame
from maskwatch.states import in_plain_words

Recorder = Callable[[Iterable[Result], TextIO], None]

CSV_COLUMNS = (
    *("source", "frame", "time", "width", "height"),
    *("x1", "y1", "x2", "y2", "confidence", "label"),
)


def write_json(results: Iterable[Result], file: TextIO) -> None:
    """One line for each frame."""
    for frame, faces, _ in results:
        print(json.dumps(frame.to_dict() | {"faces": faces.to_list()}), file=file, flush=True)


def write_csv(results: Iterable[Result], file: TextIO) -> None:
    """One row for each face."""
    rows = csv.writer(file)
    rows.writerow(CSV_COLUMNS)
    for frame, faces, _ in results:
        place = (frame.to_dict() | {"source": spreadsheet_text(frame.source)}).values()
        for face in faces.to_list():
            rows.writerow(
                [*place, *face["xyxy"], face["confidence"], spreadsheet_text(face["label"])]
            )
        file.flush()


def write_summary(results: Iterable[Result], file: TextIO) -> None:
    """One line for each source."""
    for source, frames in groupby(results, lambda result: result.frame.source):
        labels: Counter[str] = Counter()
        count = occupied = most = 0
        for result in frames:
            labels.update(
                in_plain_words(label, result.faces.names) for label in result.faces.labels
            )
            count += 1
            occupied += bool(result.faces)
            most = max(most, len(result.faces))
        total = labels.total()
        if isinstance(result.frame, ImageFrame):
            line = f"{total or 'no'} {'face' if total == 1 else 'faces'}"
            shares = [f"{label}: {number}" for label, number in labels.most_common()]
        else:
            line = f"faces in {occupied} of {count} frames, at most {most} at once"
            shares = [f"{label}: {number / total:.0%}" for label, number in labels.most_common()]
        line += f" ({', '.join(shares)})" if shares else ""
        line += f" -> {result.annotated}" if result.annotated else ""
        print(printable(f"{source}: {line}"), file=file, flush=True)
