"""Match other tools' keypoint names to ours."""

import difflib
import re
from functools import lru_cache

from limbwise.core.skeleton import COCO_NAMES, END_NAMES, EXTRA_NAMES, NAMES, normalise_name

OURS = NAMES + EXTRA_NAMES
NO_COUNTERPART = ("head_bottom", "head_top")
"""PoseTrack's, which are known to be none of ours."""
_SHORT = {"l": "left", "r": "right", "lt": "left", "rt": "right"}
_PAPER = ("arm up", "arm low", "leg up", "leg low")


def _words(name: str) -> tuple[str, ...]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name).lower()
    return tuple(sorted(_SHORT.get(word, word) for word in re.findall(r"[^\W_]+", spaced)))


_BY_WORDS = (
    {_words(name): name for name in OURS}
    | {_words(end.removesuffix("_end")): end for end in END_NAMES}
    | {_words(f"{'lr'[row % 2]} {_PAPER[row // 2]}"): end for row, end in enumerate(END_NAMES)}
)
_BY_LETTERS = {normalise_name(name): name for name in OURS} | {
    normalise_name(re.sub(r"^(l)eft|^(r)ight", r"\1\2", name)): name for name in OURS
}


@lru_cache(maxsize=1024)
def match_keypoint_name(name: str) -> str | None:
    """Return our name for it, whatever its case, separators and order of words: `LShoulder`, `shoulder-left`."""
    return _BY_LETTERS.get(normalise_name(name)) or _BY_WORDS.get(_words(name))


def suggest_keypoint_name(name: str) -> str | None:
    """Return a guess at a misspelt name, for a person to accept or not."""
    return next(
        (_BY_LETTERS[one] for one in difflib.get_close_matches(normalise_name(name), _BY_LETTERS, 1, 0.85)), None
    )


def default_keypoint_names(count: int) -> tuple[str, ...]:
    """For a file that does not name its points: COCO's 17, our 25, or else their numbers from 1."""
    return NAMES[:count] if count in (len(COCO_NAMES), len(NAMES)) else tuple(str(row + 1) for row in range(count))
