"""Saving what a detector found, on every core."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

from maskwatch.arrays import Pixels
from maskwatch.batch import stills
from maskwatch.batch.destination import Destination, reserve
from maskwatch.detections import Detections
from maskwatch.errors import MediaError
from maskwatch.inference.detector import ErrorHandler
from maskwatch.media.draw import annotate
from maskwatch.media.frames import Frame
from maskwatch.media.images import ImageFrame
from maskwatch.parallel import ordered_map

if TYPE_CHECKING:
    from maskwatch.media.video import VideoFrame
    from maskwatch.media.video_writer import VideoWriter

DATASET = "dataset"
CROPS = "crops"


class Result(NamedTuple):
    frame: Frame
    faces: Detections
    annotated: Path | None = None


_Prepared = tuple[Result, Pixels | None]
"""A video's annotated pixels come with its result, to be encoded in order."""


@dataclass(frozen=True)
class Saver:
    destination: Destination
    annotated: bool = True
    crops: bool = False
    labels: stills.LabelFormat | None = None
    font: str | None = None
    live_name: str | None = None
    """What to call the outputs of a camera, which has no file to name them after."""

    def save(
        self, found: Iterable[tuple[Frame, Detections]], threads: int, on_error: ErrorHandler
    ) -> Generator[Result, None, None]:
        """Write as `found` is read. Closing the generator leaves a playable video."""

        def prepared() -> Iterator[_Prepared]:
            for step in ordered_map(self._save_frame, found, 1 if self.live_name else threads):
                if isinstance(step, MediaError):
                    on_error(step)
                else:
                    yield step

        for _, steps in groupby(prepared(), lambda step: step[0].frame.source):
            try:
                yield from self._record(steps, threads)
            except MediaError as error:
                on_error(error)

    def _record(self, steps: Iterable[_Prepared], threads: int) -> Iterator[Result]:
        """One source's results, with its video encoded on the way if it has one."""
        writer, complete = None, False
        try:
            for result, pixels in steps:
                if pixels is not None:
                    frame = cast("VideoFrame", result.frame)
                    writer = writer or self._start_video(frame, threads)
                    writer.write(pixels, frame)
                    result = result._replace(annotated=writer.path)
                yield result
            complete = True
        finally:
            if writer:
                writer.close(complete)

    def _save_frame(self, found: tuple[Frame, Detections]) -> _Prepared | MediaError:
        frame, faces = found
        folder, is_photo = self.destination.folder, isinstance(frame, ImageFrame)
        stem = self._stem(frame) if is_photo else Path(f"{self._stem(frame)}_{frame.index:06}")
        try:
            if self.crops:
                stills.save_crops(frame, faces, folder / CROPS, stem)
            if self.labels:
                stills.save_labelled(frame, faces, folder / DATASET / stem, self.labels)
            pixels = annotate(frame.image, faces, self.font) if self.annotated else None
            if pixels is None or not is_photo:
                return Result(frame, faces), pixels
            suffix = Path(frame.source).suffix
            if suffix.lower() not in stills.WRITABLE_SUFFIXES:
                suffix = ".jpg"
            return Result(frame, faces, stills.save_image(pixels, *self._name(frame, suffix))), None
        except MediaError as error:
            return error

    def _start_video(self, first: "VideoFrame", threads: int) -> "VideoWriter":
        from maskwatch.media.video_writer import VideoWriter

        original = None if self.live_name else Path(first.source)
        return VideoWriter(reserve(*self._name(first, ".mp4")), first, original, threads)

    def _name(self, frame: Frame, suffix: str) -> tuple[Path, str]:
        if file := self.destination.file:
            return file.with_suffix(""), file.suffix
        return self.destination.folder / self._stem(frame), suffix

    def _stem(self, frame: Frame) -> Path:
        return Path(self.live_name or self.destination.stem(Path(frame.source)))
