import pytest

from maskwatch.datasets import Kind
from maskwatch.datasets.classes import resolve_classes, resolve_set


@pytest.mark.parametrize(
    ("state", "spellings"),
    [
        ("face", ["without_mask", "no-mask", "NO MASK", "NoMask", "Face", "未戴口罩"]),
        ("face_mask", ["with_mask", "Mask", "FACE_MASK", "with-mask", "masked"]),
        ("mask_incorrect", ["mask_weared_incorrect", "With_Incorrect_Mask", "incorrect mask"]),
    ],
)
def test_usual_spellings(state, spellings):
    assert resolve_classes(spellings, {}).mapping == dict.fromkeys(spellings, state)


@pytest.mark.parametrize(
    ("spellings", "kind", "names"),
    [
        (["face"], Kind.FACES, ("face",)),
        (["without_mask"], Kind.TWO_STATE, ("face", "face_mask")),
        (["mask", "face", "unknown"], Kind.TWO_STATE, ("face", "face_mask")),
        (["incorrect"], Kind.THREE_STATE, ("face", "face_mask", "mask_incorrect")),
        (["Helmet", "mask", "helmet"], Kind.OTHER, ("Helmet", "mask")),
    ],
)
def test_kinds(spellings, kind, names):
    classes = resolve_classes(spellings, {})
    assert (classes.kind, classes.names) == (kind, names)


def test_renaming_puts_a_slip_right():
    classes = resolve_classes(["with_maks", "face", "dog"], {"With_Maks": "mask", "dog": "drop"})
    assert classes.mapping == {"with_maks": "face_mask", "face": "face", "dog": "drop"}


def test_a_labelling_tools_unused_classes_do_not_hide_the_states():
    declared = ["dog", "cat", "mask", "no_mask"]
    assert resolve_set(declared, ["mask"], {}).kind is Kind.TWO_STATE
    assert resolve_set(declared, ["dog"], {}).names == tuple(declared)
