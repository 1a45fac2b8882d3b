"""The one loader of still images, for detection, evaluation and training alike."""

import io
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from maskwatch.arrays import Pixels
from maskwatch.errors import MaskwatchError, MediaError, cause
from maskwatch.media.frames import Frame, check_size
from maskwatch.media.scaling import copy_channels, picks, resize

ImageSource = str | os.PathLike[str] | bytes | bytearray | memoryview | Image.Image | NDArray[Any]

FORMAT_OF_SUFFIX = {
    **dict.fromkeys([".jpg", ".jpeg", ".jfif"], "JPEG"),
    **dict.fromkeys([".tif", ".tiff"], "TIFF"),
    **dict.fromkeys([".heic", ".heif"], "HEIF"),
    ".png": "PNG",
    ".webp": "WEBP",
    ".bmp": "BMP",
    ".gif": "GIF",
}
IMAGE_SUFFIXES = frozenset(FORMAT_OF_SUFFIX)

PORTRAIT = Path(__file__).with_name("astronaut.jpg")
"""A real photo for checks and timings when the user gives none: NASA's, in the public domain."""

# Naming the plugins keeps Pillow's forty other decoders away from users' files.
_PLUGINS = ("Jpeg", "Png", "WebP", "Tiff", "Bmp", "Gif")
_HEIF_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypmif1", b"ftypmsf1")

_UPRIGHT_BY_ORIENTATION = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = (5, 6, 7, 8)

# Beyond this ratio to the size asked for, Pillow averages blocks before any array is made.
_REDUCING_GAP = 4
_STRIP_PIXELS = 2**21


def open_image(source: ImageSource | Frame, bgr: bool = False) -> Frame:
    """A path, encoded bytes, PIL image or array as a frame. Of a file, only the header is read.

    `bgr` says that an array is in OpenCV's channel order; other sources know their own.
    """
    if isinstance(source, np.ndarray):
        return ArrayFrame(source, bgr)
    if isinstance(source, Frame):
        return source
    if isinstance(source, str | os.PathLike):
        return ImageFrame(Path(source), os.fspath(source))
    if isinstance(source, bytes | bytearray | memoryview):
        return ImageFrame(bytes(source), "<bytes>")
    if isinstance(source, Image.Image):
        return ImageFrame(source, "<PIL image>")
    raise MediaError(f"expected a path, bytes, PIL image or array, not {type(source).__name__}")


class ArrayFrame(Frame):
    """Grey, RGB or RGBA values. As in files, alpha is ignored."""

    def __init__(self, array: NDArray[Any], bgr: bool = False) -> None:
        if array.dtype == np.uint16:
            array = (array >> 8).astype(np.uint8)
        if array.dtype != np.uint8:
            raise MediaError(f"<array>: expected uint8 values from 0 to 255, not {array.dtype}")
        pixels = array[..., None] if array.ndim == 2 else array
        if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4):
            raise MediaError(f"<array>: expected the shape (H, W, 1, 3 or 4), not {array.shape}")
        check_size("<array>", pixels.shape[1], pixels.shape[0])
        super().__init__("<array>", pixels.shape[1], pixels.shape[0])
        pixels = pixels.repeat(3, 2) if pixels.shape[2] == 1 else pixels[..., :3]
        if pixels.strides[2] < 0:  # image[..., ::-1] scales far faster the way that it is stored
            pixels, bgr = pixels[..., ::-1], not bgr
        self._pixels, self._bgr = pixels, bgr

    def scaled(self, width: int, height: int) -> Pixels:
        pixels = resize(self._pixels, width, height)
        if self._bgr or pixels.strides[1:] != (3, 1):
            packed = np.empty((height, width, 3), np.uint8)
            copy_channels(pixels[..., ::-1] if self._bgr else pixels, packed)
            return packed
        return pixels


class ImageFrame(Frame):
    """An encoded or PIL image, turned upright by its EXIF orientation. It holds no open file."""

    def __init__(self, content: Path | bytes | Image.Image, source: str) -> None:
        self._content = content
        with _opened(content, source) as image:
            check_size(source, *image.size)
            self.format = image.format
            self.animated = image.format == "GIF" and getattr(image, "is_animated", False)
            self.orientation = _orientation(image)
            super().__init__(source, *self._turned(*image.size))

    def scaled(self, width: int, height: int) -> Pixels:
        image = self.decode(width, height)
        if picks(image.size, (width, height)):  # the same pixels, without an array of all the rest
            image = image.resize((width, height), Image.Resampling.NEAREST)
        return resize(_as_array(image), width, height)

    def decode(self, width: int, height: int) -> Image.Image:
        """Upright and RGB, at whichever size from this one up is cheapest to make."""
        with _opened(self._content, self.source) as image:
            if image is not self._content:  # a draft would shrink the caller's own image
                image.draft("RGB", self._turned(width, height))
            image.load()
            image = _as_rgb(image)
            factor = max(image.size) // max(width, height) // _REDUCING_GAP
            if factor > 1:
                image = image.reduce(factor)
            if self.orientation in _UPRIGHT_BY_ORIENTATION:
                image = image.transpose(_UPRIGHT_BY_ORIENTATION[self.orientation])
            return image

    def _turned(self, width: int, height: int) -> tuple[int, int]:
        return (height, width) if self.orientation in _SIDEWAYS else (width, height)


def encode_image(pixels: Pixels, image_format: str, quality: int = 90) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, image_format, quality=quality, compress_level=2)
    return buffer.getvalue()


def encode_jpeg(pixels: Pixels, quality: int = 90) -> bytes:
    return encode_image(pixels, "JPEG", quality)


def is_image(path: Path) -> bool:
    """By its first bytes, whatever its name."""
    with path.open("rb") as file:
        return _decoder(file.read(16), str(path)) is not None


@contextmanager
def _opened(content: Path | bytes | Image.Image, source: str) -> Iterator[Image.Image]:
    try:
        if isinstance(content, Image.Image):
            yield content
        else:
            with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as file:
                yield _identify(file, source)
    except MaskwatchError:
        raise
    except Exception as error:  # a damaged file makes Pillow's parsers raise nearly any type
        raise MediaError(f"{source}: cannot read the image ({cause(error)})") from error


def _identify(file: IO[bytes], source: str) -> Image.Image:
    """`Image.open`, less its process-wide pixel limit, which refuses 200-megapixel photos."""
    start = file.read(16)
    if not start:
        raise MediaError(f"{source}: the file is empty")
    decoder = _decoder(start, source)
    if decoder is None:
        raise MediaError(f"{source}: not a JPEG, PNG, WebP, TIFF, BMP, GIF or HEIC image")
    file.seek(0)
    image: Image.Image = decoder(file)
    return image


def _decoder(start: bytes, source: str) -> Any:
    for plugin in _PLUGINS:
        import_module(f"PIL.{plugin}ImagePlugin")
        decoder, accepts = Image.OPEN[plugin.upper()]
        if accepts and accepts(start):
            return decoder
    if start[4:12] not in _HEIF_BRANDS:
        return None
    try:
        from pillow_heif import HeifImageFile
    except ModuleNotFoundError:
        raise MediaError(f'{source}: to read HEIC, run pip install ".[heic]"') from None
    return HeifImageFile


def _orientation(image: Image.Image) -> object:
    if image.format == "TIFF":  # Pillow turns these upright itself
        return 1
    # The base method reads only the header, where PNG's own decodes the whole image.
    try:
        return Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, ValueError, struct.error):  # viewers show a photo with damaged EXIF as is
        return 1


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":  # convert() would clip these to white
        values = np.asarray(image, np.float32)
        brightest = 65535 if image.mode.startswith("I;16") else max(values.max(), 1)
        image = Image.fromarray((values * (255 / brightest)).round().clip(0).astype(np.uint8))
    if image.mode == "P" and "transparency" in image.info:
        image = image.convert("RGBA")
    return image if image.mode == "RGB" else image.convert("RGB")


def _as_array(image: Image.Image) -> Pixels:
    """A large image goes by strips, since `np.asarray` holds two more copies of it."""
    width, height = image.size
    strip = max(1, _STRIP_PIXELS // width)
    if strip >= height:
        return np.asarray(image)
    pixels = np.empty((height, width, 3), np.uint8)
    for top in range(0, height, strip):
        rows = image.crop((0, top, width, min(top + strip, height)))
        pixels[top : top + strip] = np.asarray(rows)
    return pixels
