"""One run of `maskwatch detect`: its sources, its outputs, its progress and how it ends."""

import io
import re
import signal
import sys
import warnings
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TextIO

from PIL import Image

from maskwatch.batch import records
from maskwatch.batch.destination import Destination
from maskwatch.batch.saver import DATASET, Result, Saver
from maskwatch.batch.stills import WRITABLE_SUFFIXES, LabelFormat, start_dataset
from maskwatch.cli.console import print_error, progress_bar
from maskwatch.errors import MediaError, SettingsError
from maskwatch.inference.detector import Detector
from maskwatch.media.draw import check_font
from maskwatch.media.frames import MAX_PIXELS
from maskwatch.media.live import is_live
from maskwatch.media.live_address import Address
from maskwatch.media.sources import find_sources, is_video

RECORDER_OF_SUFFIX: dict[str, records.Recorder] = {
    ".csv": records.write_csv,
    ".json": records.write_json,
    ".jsonl": records.write_json,
}


class DetectJob:
    def __init__(self, detector: Detector, sources: Sequence[str], output: Path | None) -> None:
        self._detector, self._output = detector, output
        self._status = 0
        self._stopping = False
        self._recorder: records.Recorder = records.write_summary
        self._record_file: Path | None = None
        self._saver: Saver | None = None
        self._camera = next(filter(is_live, sources), None)
        if self._camera and len(sources) > 1:
            raise SettingsError("detect takes one camera alone; `maskwatch watch` takes several")
        files: dict[Path, Path] = {}  # a file that is named twice is examined once
        self._roots: list[Path] = []
        for source in () if self._camera else sources:
            try:
                found = find_sources(source, skip=output)
            except MediaError as error:
                self._fail(error)
                continue
            files |= {file.absolute(): file for file in found}
            self._roots += [Path(source)] if Path(source).is_dir() else {f.parent for f in found}
        self._files = list(files.values())

    def choose_records(self, json: bool, csv: bool) -> None:
        if json and csv:
            raise SettingsError("choose one of --json and --csv")
        if self._output and (recorder := RECORDER_OF_SUFFIX.get(self._output.suffix.lower())):
            self._recorder, self._record_file, self._output = recorder, self._output, None
        elif json or csv:
            self._recorder = records.write_json if json else records.write_csv

    def choose_files(
        self, annotate: bool, crops: bool, labels: LabelFormat | None, font: str | None
    ) -> None:
        if not self._output:
            if crops or labels:
                raise SettingsError("--crops and --labels need a folder to write to: add -o OUT")
            return
        check_font(font)
        destination = Destination(self._output, self._roots)
        if file := destination.file:
            if len(self._files) > 1:
                raise SettingsError(f"{file}: is one file, but there are several sources")
            moving = self._camera or any(map(is_video, self._files))
            suffixes = {".mp4"} if moving else WRITABLE_SUFFIXES
            if (self._files or self._camera) and file.suffix.lower() not in suffixes:
                raise SettingsError(f"{file}: must end in {', '.join(sorted(suffixes))}")
        if labels:
            start_dataset(destination.folder / DATASET, self._detector.names)
        live_name = self._camera and re.sub(r"\W+", "-", Address.parse(self._camera).name)
        self._saver = Saver(destination, annotate, crops, labels, font, live_name)

    def run(self, every: int) -> int:
        """The exit status: 1 if any source failed, 128 and the signal's number if interrupted."""
        # Our own limit and errors say all that a user needs, in one line for each file.
        Image.MAX_IMAGE_PIXELS = MAX_PIXELS
        warnings.filterwarnings("ignore", module="PIL")
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._stop)
        found = self._detector.stream(self._camera or self._files, every, self._fail)
        results: Generator[Result, None, None] = (Result(*pair) for pair in found)
        if self._saver:
            results = self._saver.save(found, self._detector.threads, self._fail)
        with ExitStack() as stack:
            stack.enter_context(closing(results))
            shown = self._with_progress(results, stack) if sys.stderr.isatty() else results
            self._recorder(self._until_stopped(shown), self._open_records(stack))
        return self._status

    def _open_records(self, stack: ExitStack) -> TextIO:
        if self._record_file:
            self._record_file.parent.mkdir(parents=True, exist_ok=True)
            # Excel reads a CSV file as UTF-8 only if it starts with a byte-order mark.
            encoding = "utf-8-sig" if self._recorder is records.write_csv else "utf-8"
            file = self._record_file.open("x", -1, encoding, "backslashreplace", newline="")
            return stack.enter_context(file)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace", newline="")
        return sys.stdout

    def _with_progress(self, results: Iterable[Result], stack: ExitStack) -> Iterator[Result]:
        bar = stack.enter_context(progress_bar())
        task = bar.add_task("Detecting", total=len(self._files) or None)
        position = {str(file): index for index, file in enumerate(self._files)}

        def advance(result: Result) -> Result:
            frame = result.frame
            share = frame.time / frame.duration if frame.duration else 0
            bar.update(task, completed=position.get(frame.source, 0) + share)
            return result

        return map(advance, results)

    def _until_stopped(self, results: Iterable[Result]) -> Iterator[Result]:
        for result in results:
            yield result
            if self._stopping:
                return

    def _stop(self, number: int, _: object) -> None:
        """Stop between frames, so that every file ends whole. Asked twice, stop at once."""
        if self._stopping:
            raise KeyboardInterrupt
        self._stopping, self._status = True, 128 + number

    def _fail(self, error: MediaError) -> None:
        print_error(error)
        self._status = self._status or 1
