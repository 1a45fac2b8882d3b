import os
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet
import pytest
from PIL import Image

from maskwatch import Detector

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "archive.py"


@pytest.fixture
def run_example(tmp_path):
    # Without this file, Ray asks the clouds' metadata addresses which of them it runs on.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}\n")
    env = {key: value for key, value in os.environ.items() if not key.startswith("RAY_")}

    def run(*args):
        options = {"cwd": tmp_path, "env": env | {"HOME": str(tmp_path)}, "timeout": 300}
        command = [sys.executable, EXAMPLE, *args]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    return run


def test_a_local_cluster_gives_one_row_for_each_photo(run_example, portrait, tmp_path):
    photos = tmp_path / "photos"
    (photos / "year=2020").mkdir(parents=True)
    portraits = ["_DSC0001.JPG", "year=2020/two words.jpg", os.fsdecode(b"caf\xe9.jpg")]
    for name in portraits:
        shutil.copy(portrait, photos / name)
    Image.new("RGB", (64, 48)).save(photos / "wall.png")
    (photos / "cut.jpg").write_bytes(portrait.read_bytes()[:2000])
    (photos / "notes.txt").write_text("no photo")

    done = run_example("photos", "faces")

    assert done.returncode == 0, done.stderr
    table = pyarrow.parquet.read_table(tmp_path / "faces")
    rows = {Path(row["source"]).name: row for row in table.to_pylist()}
    assert len(table) == len(rows) == 5
    wall, cut = rows.pop("wall.png"), rows.pop("cut.jpg")
    assert (wall["width"], wall["height"], wall["faces"], wall["error"]) == (64, 48, [], None)
    assert cut["faces"] is None and "cut.jpg: cannot read the image" in cut["error"]
    expected = Detector(threads=1)(portrait).to_list()
    assert len(expected) == 1
    assert [row["faces"] for row in rows.values()] == [expected] * len(portraits)


def test_earlier_results_are_not_added_to(run_example, portrait, tmp_path):
    (tmp_path / "faces").mkdir()
    done = run_example(portrait.parent, "faces")
    assert done.returncode == 2 and "choose a new folder" in done.stderr
