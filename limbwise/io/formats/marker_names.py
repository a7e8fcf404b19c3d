"""Match a gait laboratory's marker names to our keypoints."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

from limbwise.core.skeleton import FULL_SKELETON, normalise_name
from limbwise.core.trajectories import LEGS, SIDES
from limbwise.errors import LimbwiseError
from limbwise.io.keypoint_names import match_keypoint_name

_SYNONYMS = {
    "hip": ("hjc", "hipjc", "hipjointcenter", "hipjointcentre", "fep"),
    "knee": ("kjc", "kneejc", "kneejointcenter", "kneejointcentre", "feo", "kne", "kneelat", "latknee", "kneelateral"),
    "ankle": ("ajc", "anklejc", "anklejointcenter", "anklejointcentre", "tio", "ank", "anklelat", "latankle", "latmal"),
    "heel": ("hee", "calc", "cal"),
    "toe": ("bigtoe", "toetip"),
    "shoulder": ("sjc", "sho", "acromion", "acromium"),
    "elbow": ("ejc", "elb"),
    "wrist": ("wjc",),
}
"""The best first: joint centres come before the markers on the skin."""
_OUR_OWN_RANK = 0
_RANKED_SPELLINGS = {
    spelling: (rank, f"{side}_{joint}")
    for joint, words in _SYNONYMS.items()
    for rank, word in enumerate(words, _OUR_OWN_RANK + 1)
    for side in SIDES
    for spelling in (side[0] + word, side + word, word + side[0], word + side)
}
_MAX_NAMES_LISTED = 60


def marker_name(point: str) -> str:
    """Return a keypoint's name as a laboratory would write it, such as LHip, LDeviceAnkle or LBelowKneeEnd."""
    words = point.split("_")
    side = [word[0].upper() for word in words if word in SIDES]
    return "".join(side + [word.capitalize() for word in words if word not in SIDES])


def match_markers(names: Sequence[str], given: Mapping[str, str]) -> dict[str, int]:
    """Return the position in `names` of each keypoint's marker.

    `given` has the user's choice of marker for some keypoints, or "" where there is none.
    """
    candidates = _find_best_markers(names, given)
    candidates |= {point: _find_named_marker(names, name) for point, name in given.items() if name}
    for point, positions in candidates.items():
        if len(positions) > 1:
            first, second = (names[position] for position in positions[:2])
            raise LimbwiseError(f"both {first} and {second} could be {marker_name(point)}. {_advise(point)}")
    _check_legs(candidates.keys(), names, given)
    return {point: candidates[point][0] for point in FULL_SKELETON if point in candidates}


def _find_best_markers(names: Sequence[str], given: Collection[str]) -> dict[str, list[int]]:
    """Return the positions of the markers that tie as the best for each keypoint that is not `given`."""
    ranked: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for position, name in enumerate(map(_strip_subject, names)):
        if point := match_keypoint_name(name):
            ranked[point][_OUR_OWN_RANK].append(position)
        elif spelling := _RANKED_SPELLINGS.get(normalise_name(name)):
            rank, point = spelling
            ranked[point][rank].append(position)
    return {point: by_rank[min(by_rank)] for point, by_rank in ranked.items() if point not in given}


def _find_named_marker(names: Sequence[str], wanted: str) -> list[int]:
    """Return the positions of the markers with this name: exactly, or else ever more loosely."""
    spellings: list[Callable[[str], str]] = [str, normalise_name, lambda name: normalise_name(_strip_subject(name))]
    for spell in spellings:
        if positions := [position for position, name in enumerate(names) if spell(name) == spell(wanted)]:
            return positions
    raise LimbwiseError(f"has no marker {wanted!r}. {_list_markers(names)}")


def _check_legs(found: Collection[str], names: Sequence[str], given: Collection[str]) -> None:
    """Each leg's joints need a marker, or a prosthesis's or a limb end's in their place."""
    for leg in LEGS.values():
        hip, knee, ankle = leg.joints
        stand_ins = {
            hip: [],
            knee: [leg.device_joints[knee], leg.ends[0]],
            ankle: [leg.device_joints[ankle], *leg.ends, leg.device_tip],
        }
        for joint, others in stand_ins.items():
            if joint not in given and not any(point in found for point in (joint, *others)):
                raise LimbwiseError(
                    f"has no marker that is known as {marker_name(joint)}. {_advise(joint)} {_list_markers(names)}"
                )


def _strip_subject(name: str) -> str:
    """Laboratories put the person's name before a colon."""
    return name.rpartition(":")[2]


def _advise(point: str) -> str:
    return f"Name it with --marker {marker_name(point)}=NAME, or with {marker_name(point)}= say that there is none."


def _list_markers(names: Sequence[str]) -> str:
    ending = "…" if len(names) > _MAX_NAMES_LISTED else ""
    return f"It has {', '.join(names[:_MAX_NAMES_LISTED])}{ending}."
