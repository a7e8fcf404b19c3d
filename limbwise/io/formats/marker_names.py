"""Match a gait laboratory's marker names to our points."""

import re
from collections.abc import Mapping, Sequence

from limbwise.core.skeleton import normalise_name
from limbwise.core.trajectories import LEGS, SIDES
from limbwise.errors import LimbwiseError
from limbwise.io.keypoint_names import OURS, match_keypoint_name

_OTHERS = {
    "hip": ("hjc", "hipjc", "hipjointcenter", "hipjointcentre", "fep"),
    "knee": ("kjc", "kneejc", "kneejointcenter", "kneejointcentre", "feo", "kne", "kneelat", "latknee", "kneelateral"),
    "ankle": ("ajc", "anklejc", "anklejointcenter", "anklejointcentre", "tio", "ank", "anklelat", "latankle", "latmal"),
    "heel": ("hee", "calc", "cal"),
    "toe": ("bigtoe", "toetip"),
    "shoulder": ("sjc", "sho", "acromion", "acromium"),
    "elbow": ("ejc", "elb"),
    "wrist": ("wjc",),
}
"""Joint centres come before the markers on the skin."""
_RANKED = {
    spelling: (rank, f"{side}_{joint}")
    for joint, words in _OTHERS.items()
    for rank, word in enumerate(words, 1)
    for side in SIDES
    for spelling in (side[0] + word, side + word, word + side[0], word + side)
}


def marker_name(point: str) -> str:
    """Return such as LHip, LDeviceAnkle or LBelowKneeEnd."""
    words = point.split("_")
    return "".join(
        word[0].upper() if word in SIDES else word.capitalize()
        for word in sorted(words, key=SIDES.__contains__, reverse=True)
    )


def match_markers(names: Sequence[str], given: Mapping[str, str]) -> dict[str, int]:
    """Return each point's place among `names`. `given` has a marker's name for some points, or "" for none."""
    options: dict[str, list[tuple[int, int]]] = {}
    for place, name in enumerate(names):
        bare = _bare(name)
        rank, point = (0, known) if (known := match_keypoint_name(bare)) else _RANKED.get(normalise_name(bare), (0, ""))
        if point and point not in given:
            options.setdefault(point, []).append((rank, place))
    for point, wanted in given.items():
        for same in (str, normalise_name, lambda name: normalise_name(_bare(name))) if wanted else ():
            options.setdefault(point, []).extend(
                (0, place) for place, name in enumerate(names) if same(name) == same(wanted)
            )
            if options[point]:
                break
        if wanted and not options[point]:
            raise LimbwiseError(f"has no marker {wanted!r}. {_listed(names)}")
    for point, found in options.items():
        if len(tied := [names[place] for rank, place in found if rank == min(found)[0]]) > 1:
            raise LimbwiseError(f"both {tied[0]} and {tied[1]} could be {marker_name(point)}. {_advice(point)}")
    for leg in LEGS.values():
        for joint, ends in zip(leg.joints, ((), leg.ends[:1], (*leg.ends, leg.device_tip)), strict=True):
            if joint not in given and options.keys().isdisjoint({joint, leg.device_joints.get(joint), *ends}):
                raise LimbwiseError(
                    f"has no marker that is known as {marker_name(joint)}. {_advice(joint)} {_listed(names)}"
                )
    return {point: min(options[point])[1] for point in OURS if point in options}


def _bare(name: str) -> str:
    """Laboratories put the person's name before a colon."""
    return re.sub(r".*:", "", name)


def _advice(point: str) -> str:
    return f"Name it with --marker {marker_name(point)}=NAME, or with {marker_name(point)}= say that there is none."


def _listed(names: Sequence[str]) -> str:
    return f"It has {', '.join(names[:60])}{'…' * (len(names) > 60)}."
