"""The public way in."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from numbers import Integral, Real

import numpy as np

from maskwatch.cpu import usable_cores
from maskwatch.detections import Detections
from maskwatch.errors import MediaError, SettingsError
from maskwatch.inference.modelfile import ModelRef, find_model
from maskwatch.inference.placement import Placement
from maskwatch.inference.runtimes import Candidates, Runtime, load_runtime
from maskwatch.inference.selection import select
from maskwatch.inference.tiling import OVERLAP, Tile, tiles
from maskwatch.media.frames import Frame
from maskwatch.media.images import ArrayFrame, ImageSource, open_image
from maskwatch.media.live import is_live, live_frames
from maskwatch.media.sources import frames_of
from maskwatch.parallel import ordered_map

MAX_IMGSZ = 8192
TILE_SIZE = 1024

Source = str | int | os.PathLike[str]
ErrorHandler = Callable[[MediaError], object]


@dataclass(frozen=True)
class _Settings:
    model: ModelRef
    imgsz: int | None
    conf: float | None
    iou: float | None
    threads: int | None
    backend: str | None
    tile: bool

    def __post_init__(self) -> None:
        _check("imgsz", self.imgsz, Integral, 32, MAX_IMGSZ)
        _check("conf", self.conf, Real, 0, 1)
        _check("iou", self.iou, Real, 0, 1)
        _check("threads", self.threads, Integral, 1, 1024)


def _check(name: str, value: float | None, kind: type, low: int, high: int) -> None:
    if value is not None and not (isinstance(value, kind) and low <= value <= high):
        number = "a whole number" if kind is Integral else "a number"
        raise SettingsError(f"{name} must be {number} from {low} to {high}, not {value!r}")


class Detector:
    """Finds faces and their mask state. Threads may share one, and it pickles by its settings.

    Args:
        model: a bundled name, a model file or a training run's folder.
        imgsz: the long side that an image is scaled to.
        conf: the least confidence to report.
        iou: boxes that overlap by more than this are one face.
        threads: cores to use; all that the process is allowed by default.
        backend: onnxruntime, openvino, ncnn, cuda or coreml; by the model's format by default.
        tile: also examine a large image closely, piece by piece, for distant faces.

    `imgsz`, `conf` and `iou` default to what the model file says.
    """

    def __init__(
        self,
        model: ModelRef = "small",
        imgsz: int | None = None,
        conf: float | None = None,
        iou: float | None = None,
        threads: int | None = None,
        backend: str | None = None,
        tile: bool = False,
    ) -> None:
        self._settings = _Settings(model, imgsz, conf, iou, threads, backend, tile)
        self.threads = threads or usable_cores()
        self._path = find_model(model)
        self._serial_runtime = load_runtime(self._path, backend, threads=1)
        self.fixed_size = fixed = self._serial_runtime.input_size
        """Width and height of the input, if the model takes only one."""
        self.info = self._serial_runtime.info
        self.names = self.info.names
        self.imgsz = imgsz or self.info.imgsz
        self.conf = self.info.conf if conf is None else conf
        self.iou = self.info.iou if iou is None else iou
        self.tile = tile
        if fixed and imgsz and imgsz != max(fixed):
            raise SettingsError(f"{model} takes only imgsz {max(fixed)}; export it at {imgsz}")
        if tile and (self.info.resize != "pad" or min(fixed or [TILE_SIZE]) <= 2 * OVERLAP):
            raise SettingsError(f"{model} has an input that does not suit tiling")

    def __call__(self, image: ImageSource | Frame, bgr: bool = False) -> Detections:
        """The faces in a path, encoded bytes, PIL image or RGB array (`bgr=True` for OpenCV's)."""
        frame = open_image(image, bgr)
        found = self._look(frame, Placement.of(frame, self.info, self.imgsz, self.fixed_size))
        if self.tile:
            pieces = tiles(frame, self.imgsz, self.fixed_size or (TILE_SIZE, TILE_SIZE))
            look = partial(self.on_one_core()._look_at_tile, frame)
            parts = zip(found, *ordered_map(look, pieces, self.threads), strict=True)
            found = Candidates(*map(np.concatenate, parts))
        return select(found, self.info, self.conf, self.iou)

    def map(self, images: Iterable[ImageSource | Frame], bgr: bool = False) -> Iterator[Detections]:
        """The faces in each image, lazily and in order, with one image on each core."""
        return ordered_map(partial(self.on_one_core(), bgr=bgr), images, self.threads)

    def stream(
        self,
        source: Source | Iterable[Source],
        every: int = 1,
        on_error: ErrorHandler | None = None,
    ) -> Iterator[tuple[Frame, Detections]]:
        """Each frame of a video, photo, folder, glob, camera number or URL, with its faces.

        Files, of which there may be a list, give one frame in `every`, in order; a live source
        gives its newest. A file that cannot be read raises `MediaError`, unless `on_error` is there
        to be given it; then the rest go on.
        """
        _check("every", every, Integral, 1, 1_000_000)
        if isinstance(source, str | int) and is_live(source):
            yield from (
                (frame, self(frame)) for frame in islice(live_frames(source), 0, None, every)
            )
            return
        sources = [source] if isinstance(source, str | int | os.PathLike) else source
        # One photo's tiles can keep every core busy, and only one is then in memory.
        detector, workers = (self, 1) if self.tile else (self.on_one_core(), self.threads)

        def detect(frame: Frame | MediaError) -> tuple[Frame, Detections] | MediaError:
            try:
                return frame if isinstance(frame, MediaError) else (frame, detector(frame))
            except MediaError as error:
                return error

        frames = frames_of(map(str, sources), every, self.threads)
        for result in ordered_map(detect, frames, workers):
            if not isinstance(result, MediaError):
                yield result
            elif on_error:
                on_error(result)
            else:
                raise result

    def on_one_core(self, imgsz: int | None = None, conf: float | None = None) -> "Detector":
        """A twin that shares this one's model and runs on its caller's thread, for workers.

        Whole images in parallel scale better than one split up.
        """
        twin = object.__new__(type(self))
        changes = {"imgsz": imgsz or self.imgsz, "conf": self.conf if conf is None else conf}
        vars(twin).update(vars(self), **changes, threads=1, _runtime=self._serial_runtime)
        twin._settings = replace(self._settings, imgsz=twin.imgsz, conf=twin.conf, threads=1)
        return twin

    @cached_property
    def _runtime(self) -> Runtime:
        """Splits one image over the threads. Loaded late, since streams and maps never use it."""
        if self.threads == 1:
            return self._serial_runtime
        return load_runtime(self._path, self._settings.backend, self.threads)

    def _look(self, frame: Frame, placement: Placement) -> Candidates:
        boxes, *scores = self._runtime.run(placement.fill(frame), self.conf)
        return Candidates(placement.to_source(boxes), *scores)

    def _look_at_tile(self, photo: Frame, tile: Tile) -> Candidates:
        frame = ArrayFrame(tile.pixels)
        width, height = frame.width * tile.zoom, frame.height * tile.zoom
        canvas = self.fixed_size or (self.info.padded(width), self.info.padded(height))
        placement = Placement((frame.width, frame.height), (width, height), canvas)
        return tile.to_photo(self._look(frame, placement), photo)

    def __reduce__(self) -> tuple[type["Detector"], tuple[object, ...]]:
        return type(self), tuple(vars(self._settings).values())

    def __repr__(self) -> str:
        settings = f"imgsz={self.imgsz}, conf={self.conf}, iou={self.iou}, threads={self.threads}"
        return f"Detector({os.fspath(self._settings.model)!r}, {settings})"
