import subprocess
import sys
from pathlib import Path

import pytest

import maskwatch  # noqa: F401 (turns telemetry off before any test imports ONNX Runtime)

pytest_plugins = ["tests.station_fixtures"]

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """Real photos and clips, which are other people's and so stay outside the repository."""
    if not SHARED.is_dir():
        pytest.skip("needs the real photos in ../shared, which are not ours to ship")
    return SHARED


@pytest.fixture(scope="session")
def sample(shared):
    return shared / "data" / "sample"


@pytest.fixture(scope="session")
def portrait():
    """A 512x512 JPEG with one bare face, centred near (223, 117)."""
    return Path(__file__).resolve().parents[1] / "examples" / "astronaut.jpg"


@pytest.fixture(scope="session")
def run_cli():
    """Run `maskwatch ARGS...` as a user would."""

    def run(*args, **options):
        command = [sys.executable, "-m", "maskwatch", *map(str, args)]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    return run
