import numpy as np
import pytest

from maskwatch import Detections
from maskwatch.errors import SettingsError
from maskwatch.media import draw

BLANK = np.zeros((200, 300, 3), np.uint8)


def one(xyxy, name="face"):
    score = np.array([0.9], np.float32)
    return Detections(np.array([xyxy], np.float32), score, np.array([0]), score[None], (name,))


def test_a_box_is_drawn_on_a_copy():
    drawn = draw.annotate(BLANK, one([50, 60, 150, 160]))
    assert tuple(drawn[100, 50]) == tuple(drawn[159, 100]) == draw.colour_of("face")
    assert not drawn[100, 100].any()
    assert not BLANK.any()


@pytest.mark.parametrize("xyxy", [[0, 0, 300, 200], [270, 0, 300, 30], [5, 5, 6, 6]])
def test_boxes_at_the_border_are_drawn(xyxy):
    assert draw.annotate(BLANK, one(xyxy, "a long name " * 9)).any()


def test_letters_that_no_font_has_give_the_class_number(monkeypatch):
    """Pitfall 7."""
    monkeypatch.setattr(draw, "_SYSTEM_FONTS", ())
    faces = one([50, 60, 150, 160], "未戴口罩")
    expected = draw.draw_boxes(BLANK, faces.xyxy, ["class 0 0.90"], [draw.colour_of("未戴口罩")])
    assert np.array_equal(draw.annotate(BLANK, faces), expected)


def test_an_installed_font_is_found_for_other_scripts():
    font = draw._font_for("маска", None)
    if font is None:
        pytest.skip("needs a system font with Cyrillic letters")
    assert bytes(font.getmask("м")) != bytes(font.getmask("с"))  # noqa: RUF001


def test_an_unreadable_font_is_named():
    with pytest.raises(SettingsError, match=r"nothing\.ttf"):
        draw.annotate(BLANK, one([0, 0, 90, 90]), "nothing.ttf")
