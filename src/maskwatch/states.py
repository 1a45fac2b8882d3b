"""The mask states that a model can tell."""

BARE = "face"
MASKED = "face_mask"
INCORRECT = "mask_incorrect"

STATES = (BARE, MASKED, INCORRECT)


def tells_mask_state(names: tuple[str, ...]) -> bool:
    """Whether these classes are mask states. A lone `face` class means any face, not a bare one."""
    return {BARE, MASKED} <= set(names) <= set(STATES)
