"""The mask states that a model can tell."""

BARE = "face"
MASKED = "face_mask"
INCORRECT = "mask_incorrect"

STATES = (BARE, MASKED, INCORRECT)

_PLAIN_WORDS = {BARE: "no mask", MASKED: "mask", INCORRECT: "mask worn wrongly"}


def tells_mask_state(names: tuple[str, ...]) -> bool:
    """Whether these classes are mask states. A lone `face` class means any face, not a bare one."""
    return {BARE, MASKED} <= set(names) <= set(STATES)


def in_plain_words(label: str, names: tuple[str, ...]) -> str:
    """A label as people should read it: to them, `face` does not say that a mask is missing."""
    return _PLAIN_WORDS[label] if tells_mask_state(names) else label
