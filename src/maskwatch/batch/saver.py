"""Saving what a detector found, on every core."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass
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
        writer: VideoWriter | None = None
        recording, complete = None, False
        try:
            for step in ordered_map(self._save_frame, found, 1 if self.live_name else threads):
                if isinstance(step, MediaError):
                    on_error(step)
                    continue
                result, pixels = step
                if writer and result.frame.source != recording:
                    writer.close()
                    writer = None
                if pixels is not None:
                    frame = cast("VideoFrame", result.frame)
                    writer, recording = writer or self._start_video(frame, threads), frame.source
                    writer.write(pixels, frame)
                    result = result._replace(annotated=writer.path)
                yield result
            complete = True
        finally:
            if writer:
                writer.close(complete)

    def _save_frame(
        self, found: tuple[Frame, Detections]
    ) -> tuple[Result, Pixels | None] | MediaError:
        """A video's annotated pixels are handed back, to be encoded in order."""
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
