"""Match other tools' keypoint names to ours."""

import difflib
import re
from functools import lru_cache

from limbwise.core.skeleton import BENCHMARK_SKELETON, COCO_SKELETON, FULL_SKELETON, Limb, normalise_name

NO_COUNTERPART = ("head_bottom", "head_top")
"""PoseTrack's points that are known to be none of ours, so nobody is asked about them."""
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


@lru_cache(maxsize=1024)
def match_keypoint_name(name: str) -> str | None:
    """Return our name for a keypoint, whatever its case, separators and order of words, or None if it is unknown."""
    return _BY_LETTERS.get(normalise_name(name)) or _BY_WORDS.get(_sort_words(name))


def suggest_keypoint_name(name: str) -> str | None:
    """Return a guess at a misspelt name, for a person to accept or not."""
    nearest = difflib.get_close_matches(normalise_name(name), _BY_LETTERS, n=1, cutoff=_MIN_SIMILARITY)
    return _BY_LETTERS[nearest[0]] if nearest else None


def default_keypoint_names(count: int) -> tuple[str, ...]:
    """Return names for a file that gives none: COCO's 17, the benchmark's 25, or else their numbers from 1."""
    for skeleton in (COCO_SKELETON, BENCHMARK_SKELETON):
        if len(skeleton) == count:
            return skeleton.names
    return tuple(str(number) for number in range(1, count + 1))


def is_person_class(name: object) -> bool:
    """Say whether a category or class has one of the names that tools give to people."""
    return normalise_name(str(name)) in _PERSON_WORDS
