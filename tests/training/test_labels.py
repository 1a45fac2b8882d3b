from dataclasses import replace

import numpy as np
import pytest

from maskwatch.datasets import Dataset, Kind
from maskwatch.errors import DataError, SettingsError
from maskwatch.states import STATES
from maskwatch.training.labels import agreement, class_names, tabulate
from maskwatch.training.sampling import RECENT, Sampler, photo_weights

FACE, TWO = STATES[:1], STATES[:2]


@pytest.mark.parametrize(
    ("labels", "kind", "names", "rows"),
    [
        (STATES, Kind.THREE_STATE, STATES, np.eye(3)),
        (TWO, Kind.TWO_STATE, STATES, [[1, 0, 0.3], [0, 1, 0.3]]),
        (FACE, Kind.FACES, STATES, [[1, 1, 1]]),
        (STATES, Kind.THREE_STATE, TWO, [[1, 0], [0, 1], [0, 1]]),
        (STATES, Kind.THREE_STATE, FACE, [[1], [1], [1]]),
        (("dog", "cat"), Kind.OTHER, ("cat", "dog"), [[0, 1], [1, 0]]),
    ],
)
def test_labels_in_a_models_classes(labels, kind, names, rows):
    table = agreement(labels, kind, names)
    np.testing.assert_allclose(table[:-1], rows)
    assert (table[-1] == 1).all()


def test_a_class_that_the_model_lacks_is_named():
    with pytest.raises(DataError, match="helmet"):
        agreement(("helmet",), Kind.OTHER, STATES)


def test_a_model_keeps_the_states_that_the_data_lacks():
    faces, two = Dataset((), FACE, Kind.FACES), Dataset((), TWO, Kind.TWO_STATE)
    assert class_names([faces, two], known=STATES) == STATES
    assert class_names([faces, two]) == TWO
    assert class_names([Dataset((), ("cat",), Kind.OTHER)], known=STATES) == ("cat",)


def test_an_empty_box_is_no_object_and_a_stray_class_is_refused(shapes):
    sample = replace(
        shapes[0],
        xyxy=np.float32([[5, 5, 5, 9], [0, 0, 9, 9]]),
        class_id=np.array([0, 1]),
        ignore=np.zeros(2, bool),
    )
    labels = tabulate([shapes.having([sample])], shapes.names)
    assert labels.objects.tolist() == [1]
    assert labels.xyxy[0].tolist() == [0, 0, 9, 9]
    stray = shapes.having([replace(sample, class_id=np.array([0, 2]))])
    with pytest.raises(DataError, match=sample.image.name):
        tabulate([stray], shapes.names)


def test_photos_are_drawn_as_often_as_their_weights_say():
    sampler = Sampler(np.array([3.0, 1, 0, 0]), crops=8, seed=1)
    first_tiles = np.concatenate([sampler.draw(step)[0][:, 0] for step in range(5)])
    assert np.bincount(first_tiles, minlength=4).tolist() == [30, 10, 0, 0]


def test_processes_draw_different_photos_and_mosaics_reuse_recent_ones():
    draws = [
        np.concatenate([Sampler(np.ones(2000), 64, 0, rank, 2).draw(step)[0] for step in range(6)])
        for rank in (0, 1)
    ]
    assert not set(draws[0].flat) & set(draws[1].flat)
    assert set(draws[0][RECENT:].flat) <= set(draws[0][:, 0])


def test_weights_of_sets_and_groups_multiply(shapes):
    plain, door = shapes[0], replace(shapes[0], group="door")
    sets = [shapes.having([plain]), shapes.having([plain, door])]
    weights = photo_weights(sets, [1, 2], {"door": 3})
    np.testing.assert_allclose(weights / weights[0], [1, 2, 6])
    with pytest.raises(SettingsError, match="no group dor"):
        photo_weights(sets, [1, 2], {"dor": 3})
