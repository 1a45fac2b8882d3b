import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from maskwatch.errors import MediaError
from maskwatch.media.images import open_image


@pytest.fixture(scope="module")
def photo(portrait):
    return Image.open(portrait).crop((100, 20, 400, 220))


def encoded(image, image_format, **options):
    buffer = io.BytesIO()
    image.save(buffer, image_format, **options)
    return buffer.getvalue()


def difference(a, b):
    return np.abs(np.asarray(a, float) - np.asarray(b, float)).mean()


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_every_exif_orientation_comes_out_upright(photo, orientation, image_format):
    """Pitfall 1."""
    exif = Image.Exif()
    exif[0x0112] = orientation
    content = encoded(photo, image_format, exif=exif)
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(content)))
    for source in (content, Image.open(io.BytesIO(content))):
        frame = open_image(source)
        assert (frame.width, frame.height) == ((200, 300) if orientation > 4 else (300, 200))
        half = upright.reduce(2)
        assert difference(frame.scaled(*half.size), half) < 3
        assert np.array_equal(frame.image, upright)


def test_damaged_exif_leaves_the_photo_as_it_is(photo):
    content = encoded(photo, "JPEG", exif=b"Exif\0\0garbage that is no TIFF header")
    assert difference(open_image(content).image, photo) < 5


@pytest.mark.parametrize(
    ("image_format", "mode"),
    [
        *[("JPEG", mode) for mode in ("RGB", "L", "CMYK")],
        *[("PNG", mode) for mode in ("RGB", "RGBA", "L", "LA", "P")],
        *[("WEBP", "RGB"), ("BMP", "RGB"), ("TIFF", "CMYK"), ("GIF", "P")],
    ],
)
def test_formats_and_modes_become_rgb(photo, image_format, mode):
    stored = photo.convert(mode)
    assert difference(open_image(encoded(stored, image_format)).image, stored.convert("RGB")) < 5


@pytest.mark.parametrize("image_format", ["PNG", "TIFF"])
def test_sixteen_bits_are_scaled_not_clipped(photo, image_format):
    grey = np.asarray(photo.convert("L"))
    content = encoded(Image.fromarray(grey.astype(np.uint16) * 257), image_format)
    assert np.array_equal(open_image(content).image[..., 0], grey)


def test_heic_is_read_upright(photo):
    heif = pytest.importorskip("pillow_heif", reason="needs the heic extra")
    exif, buffer = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    heif.from_pillow(photo).save(buffer, exif=exif.tobytes(), quality=90)
    assert difference(open_image(buffer.getvalue()).image, photo.rotate(-90, expand=True)) < 5


@pytest.mark.parametrize("channels", [None, 1, 3, 4])
def test_arrays_of_any_channel_count(photo, channels):
    """Pitfall 3."""
    grey = np.asarray(photo.convert("L"))
    array = grey if channels is None else np.dstack([grey] * channels)
    assert np.array_equal(open_image(array).image, np.dstack([grey] * 3))


def test_channel_order_is_rgb_unless_told(photo):
    """Pitfall 4."""
    rgb = np.asarray(photo)
    bgr = rgb[..., ::-1].copy()
    expected = open_image(photo).scaled(210, 140)
    for array, is_bgr in [
        (rgb, False),
        (bgr, True),
        (bgr[..., ::-1], False),
        (rgb[..., ::-1], True),
    ]:
        assert np.array_equal(open_image(array, is_bgr).scaled(210, 140), expected)
    assert np.array_equal(open_image(np.dstack([bgr, bgr[..., :1]]), bgr=True).image, rgb)


def test_the_callers_pil_image_is_not_changed(portrait):
    image = Image.open(portrait)
    open_image(image).scaled(64, 64)
    assert image.size == (512, 512)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.zeros((8, 8, 3), np.float32), "uint8"),
        (np.zeros((3, 80, 80), np.uint8), "shape"),
        (np.zeros((0, 8, 3), np.uint8), "empty"),
        (None, "not NoneType"),
        (b"", "empty"),
        (b"<html>404</html>", "not a JPEG"),
        ("no/such.jpg", "no/such.jpg.*No such file"),
    ],
)
def test_bad_sources_name_the_cause(source, message):
    with pytest.raises(MediaError, match=message):
        open_image(source)


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF"])
@pytest.mark.parametrize("share", [0.001, 0.6])
def test_a_truncated_file_is_an_error_not_half_a_picture(photo, tmp_path, image_format, share):
    content = encoded(photo, image_format)
    path = tmp_path / "cut"
    path.write_bytes(content[: int(len(content) * share)])
    with pytest.raises(MediaError, match="cut: "):
        open_image(path).scaled(64, 64)


def png_claiming(width, height):
    content = bytearray(encoded(Image.new("L", (1, 1)), "PNG"))
    content[16:24] = struct.pack(">II", width, height)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return bytes(content)


def test_the_pixel_limit_is_judged_from_the_header():
    assert open_image(png_claiming(16320, 12240)).width == 16320  # a 200-megapixel phone
    with pytest.raises(MediaError, match="20000x20000 is over the limit of 250 megapixels"):
        open_image(png_claiming(20_000, 20_000))
