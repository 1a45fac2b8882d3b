import pytest

from maskwatch.datasets import UNKNOWN, Kind
from maskwatch.metrics import Evaluation
from maskwatch.states import STATES
from tests.labelled import found, in_memory

A, B, C, D = ([x, 0, x + 100, 100] for x in (0, 200, 400, 600))
SMALL = [0, 500, 20, 520]
BARE, MASKED, INCORRECT = [0.9, 0, 0], [0, 0.8, 0], [0, 0, 0.7]


@pytest.fixture
def outcomes():
    dataset = in_memory(
        [(A, 0), (B, 0), (C, 1), (SMALL, 1)],
        [(A, 2), (B, 2), (C, 2), (D, UNKNOWN), (SMALL, 0, True)],
        names=STATES,
        kind=Kind.THREE_STATE,
    )
    first = (A, BARE), (B, MASKED), (C, INCORRECT), (D, BARE), (SMALL, [0, 0.3, 0])
    second = (A, BARE), (B, MASKED), (C, INCORRECT), (D, MASKED), (SMALL, BARE)
    detections = [found(*first, names=STATES), found(*second, names=STATES)]
    return Evaluation(dataset, detections).outcomes(0.4)


def test_confusion(outcomes):
    assert outcomes.confusion().tolist() == [[1, 1, 0, 0], [0, 0, 1, 1], [1, 1, 1, 0], [1, 0, 0, 0]]


def test_rates_are_among_the_faces_found(outcomes):
    assert outcomes.state_rates() == {
        "bare_called_masked": (1, 2),
        "masked_not_called_masked": (1, 1),
        "incorrect_caught": (2, 3),
    }


def test_recall_by_size(outcomes):
    shares = outcomes.recall_by_size((16, 64))
    assert shares == {"0-16": (0, 0), "16-64": (0, 1), "64+": (7, 7)}
    assert [share.rate for share in shares.values()] == [None, 0, 1]


def test_the_worst_of_each_kind(outcomes):
    assert outcomes.worst(1) == [
        ("wrong class", 4, 5),
        ("missed", 3, None),
        ("false alarm", None, 3),
    ]
