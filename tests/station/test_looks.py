"""Looking at parts of a frame gives what looking at all of it would."""

import av
import numpy as np
import pytest
from PIL import Image

from maskwatch.media.images import open_image
from maskwatch.media.video import VideoFrame
from maskwatch.station.close_ups import close_up
from maskwatch.station.eyes import Eyes, Hints
from maskwatch.station.motion import MotionGate, luma_of
from maskwatch.station.regions import regions_of
from maskwatch.station.settings import DetectorSettings
from maskwatch.station.sightings import Sighting


def video_frame(pixels, form="yuv420p"):
    return VideoFrame(av.VideoFrame.from_ndarray(pixels, "rgb24").reformat(format=form), "", 0, 0)


@pytest.mark.parametrize("form", ["yuv420p", "yuvj420p", "yuyv422"])
def test_a_close_up_is_the_enlarged_crop(portrait, form):
    pixels = np.ascontiguousarray(open_image(portrait).image[:, :500])
    expected = Image.fromarray(pixels[61:152, 181:272]).resize(
        (128, 128), Image.Resampling.BILINEAR
    )
    found = close_up(video_frame(pixels, form), 181, 61, 91, 128)
    assert np.abs(found.astype(int) - expected).mean() < 3


def test_regions_cover_motion_and_people_with_a_margin():
    moving = np.zeros((72, 128), bool)
    assert regions_of(moving, [], 640, 360) == [(0, 0, 640, 360)]
    moving[20:25, 1:5] = moving[70, 60] = True  # something at the left edge, and one stray cell
    person = (490 / 640, 300 / 640, 530 / 640, 340 / 640)
    assert regions_of(moving, [person], 640, 360) == [(0, 64, 64, 160), (448, 256, 576, 360)]


def test_a_face_in_the_part_that_moved_gets_the_box_that_a_full_look_gives(portrait):
    empty = np.full((720, 1280, 3), 120, np.uint8)
    occupied = empty.copy()
    occupied[200:712, 700:1212] = open_image(portrait).image
    eyes, motion, frame = Eyes(DetectorSettings()), MotionGate(), video_frame(occupied)
    motion.changed(luma_of(video_frame(empty)))
    motion.remember()
    assert motion.changed(luma_of(frame))
    looks = (eyes.look(frame, Hints(luma_of(frame), motion, [], full, 36)) for full in (0, 1))
    part, whole = (max(faces, key=lambda face: face.confidence) for faces in looks)
    assert part.box == pytest.approx(whole.box, abs=4 / 1280)
    assert (part.x * 1280, part.y * 1280) == pytest.approx((923, 317), abs=10)


@pytest.mark.parametrize(
    ("x", "y", "hides"),
    [(0.5, 0.39, True), (0.5, 0.45, False), (0.58, 0.39, False), (0.5, 0.21, False)],
)
def test_only_a_head_just_below_hides_a_mouth(x, y, hides):
    def head(x, y):
        return Sighting((x - 0.04, y - 0.05, x + 0.04, y + 0.05), 0.9, (1, 0, 0), None)

    assert head(x, y).hides_mouth_of(head(0.5, 0.3)) == hides
