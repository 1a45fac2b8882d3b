import numpy as np
import pytest
import torch
from PIL import Image

from maskwatch.media.images import open_image
from maskwatch.media.scaling import fitted, resize


def reference(pixels, width, height, mode):
    planes = torch.tensor(pixels.copy()).permute(2, 0, 1)[None].float()
    return torch.nn.functional.interpolate(planes, (height, width), mode=mode)[0].permute(1, 2, 0)


def noise(width, height):
    return np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)


@pytest.mark.parametrize(
    "size", [(128, 72), (192, 108), (100, 67), (31, 20), (1, 1), (64, 90), (400, 30)]
)
def test_is_bilinear_down_to_a_third(size):
    pixels = noise(*size)
    error = resize(pixels, 64, 36) - reference(pixels, 64, 36, "bilinear").numpy()
    assert np.abs(error).max() < 2
    assert abs(error.mean()) < 0.3


@pytest.mark.parametrize("size", [(256, 144), (384, 216), (403, 229)])
def test_picks_the_pixel_under_each_centre_beyond_that(size):
    pixels = noise(*size)
    expected = reference(pixels, 64, 36, "nearest-exact").numpy()
    assert (resize(pixels, 64, 36) == expected).mean() > 0.97  # ties may fall either way


@pytest.mark.parametrize("size", [(128, 72), (100, 67), (192, 108), (403, 229)])
def test_memory_layout_does_not_matter(size):
    pixels = noise(*size)
    for view in (np.asfortranarray(pixels), np.dstack([pixels, pixels])[..., :3]):
        assert np.array_equal(resize(view, 64, 36), resize(pixels, 64, 36))


@pytest.mark.parametrize("size", [(192, 108), (384, 216), (403, 229)])
def test_a_large_picture_scales_as_its_array_does(size):
    pixels = noise(*size)
    scaled = open_image(Image.fromarray(pixels)).scaled(64, 36)
    assert (scaled == resize(pixels, 64, 36)).mean() > 0.97


@pytest.mark.parametrize(
    ("size", "expected"), [((200, 100), (64, 32)), ((10, 20), (18, 36)), ((9000, 1), (64, 1))]
)
def test_fitting_keeps_the_shape_and_at_least_a_pixel(size, expected):
    assert fitted(size, (64, 36)) == expected
