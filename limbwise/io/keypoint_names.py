"""Match other tools' keypoint names to ours."""

import difflib
import re
from functools import lru_cache

from limbwise.core.skeleton import FULL_SKELETON, Limb, normalise_name
from limbwise.io.keypoint_layouts import LAYOUTS

_PERSON_WORDS = ("person", "people", "human", "body", "pedestrian")
_SIDE_ABBREVIATIONS = {"l": "left", "r": "right", "lt": "left", "rt": "right"}
_MIN_SIMILARITY = 0.85


def _sort_words(name: str) -> tuple[str, ...]:
    """Return the words of "LShoulder" or "shoulder-left" as ("left", "shoulder")."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name).lower()
    return tuple(sorted(_SIDE_ABBREVIATIONS.get(word, word) for word in re.findall(r"[^\W_]+", spaced)))


def _index_by_words() -> dict[tuple[str, ...], str]:
    index = {_sort_words(name): name for name in FULL_SKELETON}
    for limb in Limb:
        for end, segment in zip(limb.ends, ("up", "low"), strict=True):
            index[_sort_words(end.removesuffix("_end"))] = end
            index[_sort_words(f"{limb} {segment}")] = end  # As in InclusiveVidPose's "L-ArmUp".
    return index


def _index_by_letters() -> dict[str, str]:
    index = {normalise_name(name): name for name in FULL_SKELETON}
    for name in FULL_SKELETON:
        index[normalise_name(re.sub(r"^(l)eft|^(r)ight", r"\1\2", name))] = name
    return index


_BY_WORDS = _index_by_words()
_BY_LETTERS = _index_by_letters()
_TOES = {_sort_words(f"{side} {toe}"): f"{side}_toe" for side in ("left", "right") for toe in ("big toe", "foot index")}
_NOT_OURS = {_sort_words(name) for layout in LAYOUTS for name in layout.names if name not in FULL_SKELETON}


@lru_cache(maxsize=1024)
def match_keypoint_name(name: str) -> str | None:
    """Return our name for a keypoint, whatever its case, separators and order of words, or None if it is unknown."""
    return _BY_LETTERS.get(normalise_name(name)) or _BY_WORDS.get(_sort_words(name))


@lru_cache(maxsize=1024)
def match_imported_name(name: str) -> str | None:
    """Return our name for a point in a file of labels, where the big toe and MediaPipe's foot index are the toe."""
    return match_keypoint_name(name) or _TOES.get(_sort_words(name))


def has_no_counterpart(name: str) -> bool:
    """Say whether a point is well known and none of ours, such as the neck, so that nobody need be asked about it."""
    return _sort_words(name) in _NOT_OURS


def suggest_keypoint_name(name: str) -> str | None:
    """Return a guess at a misspelt name, for a person to accept or not."""
    nearest = difflib.get_close_matches(normalise_name(name), _BY_LETTERS, n=1, cutoff=_MIN_SIMILARITY)
    return _BY_LETTERS[nearest[0]] if nearest else None


def is_person_class(name: object) -> bool:
    """Say whether a category or class has one of the names that tools give to people."""
    return normalise_name(str(name)) in _PERSON_WORDS
