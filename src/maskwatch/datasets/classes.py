"""From the class names in label files to ours."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from maskwatch.datasets.dataset import UNKNOWN, Kind, Sample
from maskwatch.datasets.folders import folded
from maskwatch.states import BARE, INCORRECT, MASKED, STATES

# Names that are no class: a face in any state, a region to pass over, and (by request) no box.
UNKNOWN_NAME, IGNORE_NAME, DROP_NAME = "unknown", "ignore", "drop"
_NOT_CLASSES = (UNKNOWN_NAME, IGNORE_NAME, DROP_NAME)

_ANY_FACE = ("face", "faces", "humanface", "人脸")
_SPELLINGS = {
    BARE: """nomask nomasks withoutmask withoutmasks unmasked unmask notmasked nonmask nonmasked
        maskless bare bareface nofacemask facenomask facewithoutmask facewithnomask withoutfacemask
        unmaskedface maskoff notwearingmask nowearmask 未戴口罩 没戴口罩 无口罩""",
    MASKED: """mask masks masked withmask withmasks facemask facewithmask withfacemask maskedface
        facemasked havemask hasmask maskon wearingmask wearmask correctmask maskcorrect propermask
        maskwearedcorrect maskworncorrectly 戴口罩 口罩""",
    INCORRECT: """maskincorrect incorrectmask incorrect maskwearedincorrect maskwearedincorrectly
        maskwornincorrect maskwornincorrectly maskwearincorrect withincorrectmask withmaskincorrect
        facewithmaskincorrect facemaskincorrect incorrectlywornmask incorrectlyworn maskincorrectly
        incorrectlymasked improper impropermask improperly improperlywornmask wrongmask maskwrong
        badmask""",
}
_STATE_OF = {word: state for state, words in _SPELLINGS.items() for word in words.split()}
_STATE_OF |= dict.fromkeys(_ANY_FACE, BARE)


def plain_name(name: str) -> str:
    return re.sub(r"[\s_-]+", "", folded(name))


@dataclass(frozen=True)
class Classes:
    names: tuple[str, ...]
    kind: Kind
    mapping: dict[str, str]
    """From each spelling to one of `names`, or to `unknown`, `ignore` or `drop`."""


def resolve_classes(spellings: Sequence[str], rename: Mapping[str, str]) -> Classes:
    """Mask states if every spelling is one; otherwise the set's own classes, in the order given."""
    renamed = {plain_name(old): new for old, new in rename.items()}
    meant = {name: renamed.get(plain_name(name), name) for name in spellings}
    mapping = {
        name: plain_name(new) for name, new in meant.items() if plain_name(new) in _NOT_CLASSES
    }
    classes = {name: new for name, new in meant.items() if name not in mapping}
    words = set(map(plain_name, classes.values()))

    if not words <= _STATE_OF.keys():
        first_spelling: dict[str, str] = {}
        for name, new in classes.items():
            mapping[name] = first_spelling.setdefault(plain_name(new), new)
        names, kind = tuple(first_spelling.values()), Kind.OTHER
    else:
        mapping |= {name: _STATE_OF[plain_name(new)] for name, new in classes.items()}
        if words <= set(_ANY_FACE):
            names, kind = STATES[:1], Kind.FACES
        elif INCORRECT in mapping.values():
            names, kind = STATES, Kind.THREE_STATE
        else:
            names, kind = STATES[:2], Kind.TWO_STATE
    return Classes(names, kind, {name: mapping[name] for name in spellings})


def resolve_set(declared: Sequence[str], used: Sequence[str], rename: Mapping[str, str]) -> Classes:
    """Labelling tools declare classes of their own (`dog`, `cat`...). If no box has one, they must
    not stop a set from being read as mask states."""
    everything = resolve_classes(list(dict.fromkeys([*declared, *used])), rename)
    in_use = set(used)
    kept = [n for n, new in everything.mapping.items() if n in in_use or is_state(new)]
    fewer = resolve_classes(kept, rename)
    return fewer if used and fewer.kind is not Kind.OTHER else everything


def is_state(name: str) -> bool:
    return plain_name(name) in _STATE_OF


def box_names(sample: Sample, names: Sequence[str]) -> list[str]:
    """The name to write or draw for each box."""
    return [
        names[index] if index != UNKNOWN else IGNORE_NAME if ignored else UNKNOWN_NAME
        for index, ignored in zip(sample.class_id.tolist(), sample.ignore.tolist(), strict=True)
    ]
