"""The words in which rosters name limbs and levels. They are compared without case or separators."""

import re
from collections.abc import Mapping

from limbwise.core.anatomy import Level
from limbwise.core.skeleton import Limb, normalise_name

_PLAIN_TERMS = {"intact": Level.INTACT, "below": Level.BELOW, "above": Level.ABOVE, "nolimb": Level.NONE}
_ARM_TERMS = {
    **dict.fromkeys(("belowelbow", "transradial", "throughwrist", "wristdisarticulation"), Level.BELOW),
    **dict.fromkeys(("aboveelbow", "transhumeral", "throughelbow", "elbowdisarticulation"), Level.ABOVE),
    **dict.fromkeys(("atshoulder", "throughshoulder", "shoulderdisarticulation"), Level.NONE),
}
_LEG_TERMS = {
    **dict.fromkeys(("belowknee", "transtibial", "throughankle", "ankledisarticulation"), Level.BELOW),
    **dict.fromkeys(("aboveknee", "transfemoral", "throughknee", "kneedisarticulation"), Level.ABOVE),
    **dict.fromkeys(("athip", "throughhip", "hipdisarticulation"), Level.NONE),
}
_LOOSE_TERMS = {"intact", "bk", "ak", "be", "ae", "tt", "tf", "tr", "th", "bka", "aka", "tta", "tfa", "syme", "symes"}
"""These may be initials, or be said of skin. So they count as levels only in a column about limbs."""
_LIMB_TOPICS = {"left", "right", "side", "arm", "leg", "limb", "extremity", "level", "amputation"}
_SIDES = {"left", "right", "l", "r", "bilateral", "both"}


def _spell_limb_columns() -> dict[str, Limb]:
    """Return the titles of limbs' columns, such as "Right leg level", "L arm" or "Lower limb (left)"."""
    columns = {}
    for limb in Limb:
        parts = ("arm", "upperlimb", "upperextremity") if limb.is_arm else ("leg", "lowerlimb", "lowerextremity")
        sides = (limb.side, limb.side[0])
        stems = [stem for part in parts for side in sides for stem in (side + part, part + side)]
        for stem in stems:
            for title in (stem, f"{stem}level", f"level{stem}", f"{stem}amputationlevel"):
                columns[title] = limb
    return columns


LIMB_COLUMNS = _spell_limb_columns()


def split_words(text: str) -> list[str]:
    """Return the words of "Right leg", "right_leg" or "RightLeg", in lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def parse_level(cell: str, limb: Limb) -> Level | None:
    term = normalise_name(cell).removesuffix("amputation")
    return _PLAIN_TERMS.get(term) or _clinical_terms(limb).get(term)


def states_unread_level(cell: str, title: str, levels: Mapping[Limb, Level]) -> bool:
    """Say whether a cell outside the limbs' columns gives a level that would otherwise be lost.

    It does if it is a level and nothing else, or if it is a note that mentions one which the row's `levels` lack.
    """
    words = split_words(cell)
    term = "".join(word for word in words if word not in _SIDES).removesuffix("amputation")
    if term in _LOOSE_TERMS:
        return not _LIMB_TOPICS.isdisjoint(split_words(title))
    if any(parse_level(term, limb) for limb in Limb):
        return True
    phrases = {*words, *map(str.__add__, words, words[1:])}
    mentioned = {
        (limb.is_arm, level) for limb in Limb for phrase, level in _clinical_terms(limb).items() if phrase in phrases
    }
    given = {(limb.is_arm, level) for limb, level in levels.items()}
    return any(level is not Level.NONE for _, level in mentioned - given)  # "At hip" is also said of pain.


def _clinical_terms(limb: Limb) -> dict[str, Level]:
    return _ARM_TERMS if limb.is_arm else _LEG_TERMS
