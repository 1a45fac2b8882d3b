import pytest

from maskwatch.errors import MediaError
from maskwatch.media.sources import find_sources


@pytest.fixture
def folder(tmp_path):
    for name in ["10.jpg", "2.JPG", "[1].png", "b/c.mp4", "notes.txt", "._2.JPG", ".git/x.jpg"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("", ["2.JPG", "10.jpg", "[1].png", "c.mp4"]),
        ("*.*", ["2.JPG", "10.jpg", "[1].png"]),
        ("*/*.mp4", ["c.mp4"]),
        ("[1].png", ["[1].png"]),
    ],
)
def test_folders_and_globs_give_media_in_natural_order(folder, pattern, names):
    assert [path.name for path in find_sources(folder / pattern)] == names


def test_the_output_folder_is_not_searched(folder):
    assert "c.mp4" not in [path.name for path in find_sources(folder, skip=folder / "b")]


@pytest.mark.parametrize(("name", "message"), [("x.jpg", "no such file"), ("*.gif", "no photos")])
def test_finding_nothing_is_an_error(folder, name, message):
    with pytest.raises(MediaError, match=message):
        find_sources(folder / name)
