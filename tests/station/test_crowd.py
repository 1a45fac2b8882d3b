import numpy as np
import pytest

from maskwatch.station.crowd import Crowd, distinct
from maskwatch.station.sightings import Sighting


@pytest.fixture
def faces():
    """Packed tightly, and of sizes up to twenty times each other's."""
    random = np.random.default_rng(0)
    corners = random.random((300, 2))
    sizes = 0.01 * 20 ** random.random((300, 1)) * random.uniform(0.5, 1, (300, 2))
    boxes = np.hstack([corners, corners + sizes]).tolist()
    return [Sighting(tuple(box), 0.9, (1, 0, 0), None) for box in boxes]


@pytest.mark.parametrize("relation", [Sighting.coincides, Sighting.hides_mouth_of])
def test_neighbours_include_every_face_that_one_bears_on(faces, relation):
    crowd = Crowd(faces)
    everywhere = {(a, b) for a in faces for b in faces if relation(a, b)}
    assert len(everywhere) > 100
    assert {(a, b) for a in faces for b in crowd.around(a) if relation(a, b)} == everywhere


def test_distinct_keeps_the_first_box_of_each_new_face(faces):
    kept = faces[:50]
    for face in faces[50:]:
        if not any(face.coincides(other) for other in kept):
            kept.append(face)
    assert 50 < len(kept) < len(faces)
    assert distinct(faces[50:], faces[:50]) == kept[50:]
