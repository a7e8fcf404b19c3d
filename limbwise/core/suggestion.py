"""What a model suggests of a person's limbs, and how much of that may count beside what people have said."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from limbwise.core.anatomy import BLADE, Anatomy, Level, prosthesis_kinds
from limbwise.core.labels import LIKELY, PointProposal, knows_prostheses
from limbwise.core.skeleton import FULL_SKELETON, Limb, display_name


@dataclass(frozen=True)
class LimbSuggestion:
    """What is suggested of one limb. Each part is empty where there is nothing to suggest."""

    level: Level | None = None
    is_worn: bool = False
    kind: str | None = None

    def __bool__(self) -> bool:
        return bool(self.level or self.is_worn or self.kind)

    def list_points(self, limb: Limb) -> set[str]:
        """Return the limb's points, if this were all that is known of it."""
        anatomy = Anatomy().with_level(limb, self.level or Level.INTACT)
        worn = dict.fromkeys(Limb, self.is_worn)
        return set(anatomy.placeable_points(worn, {limb: self.kind or ""})).intersection(FULL_SKELETON.on_limb(limb))


LimbSuggestions = Mapping[Limb, LimbSuggestion]
"""A limb of which nothing is suggested is left out."""


@dataclass(frozen=True)
class Suggestion:
    """All that one press would declare of a person."""

    anatomy: Anatomy
    prostheses: Mapping[Limb, str | None]
    """The limbs that would wear one, each with its kind if that can be told."""

    def summary(self) -> str:
        """Return it in a few words, such as "Left leg below knee, with a blade"."""
        devices = []
        for limb, kind in self.prostheses.items():
            name = kind if kind == BLADE else f"prosthetic {kind}" if kind in ("hand", "foot") else "prosthesis"
            is_only_difference = all(self.anatomy.level(other) is Level.INTACT for other in Limb if other is not limb)
            devices.append(f"a {name}" if is_only_difference else f"a {name} on the {display_name(limb).lower()}")
        return f"{self.anatomy.summary()}, with {' and '.join(devices)}" if devices else self.anatomy.summary()


def suggest_limbs(poses: Sequence[Mapping[str, PointProposal]], known_to_wear: Collection[Limb]) -> LimbSuggestions:
    """Return what the proposals in one picture, or in some frames of one track, show of each limb.

    A limb that is known to wear a prosthesis always gets a level. If nothing can be seen of it, that is the commonest.
    """
    poses = list(filter(knows_prostheses, poses))
    if not poses:
        return {}

    presence = {name: fmean(pose[name].presence if name in pose else 0 for pose in poses) for name in FULL_SKELETON}
    suggestions = {}
    for limb in Limb:
        if seen := assess_limb(limb, presence):
            suggestions[limb] = seen
        elif limb in known_to_wear:
            suggestions[limb] = LimbSuggestion(Level.BELOW)
    return suggestions


def assess_limb(limb: Limb, presence: Mapping[str, float]) -> LimbSuggestion:
    """Read one limb from the probability that each keypoint is present.

    A model gives these one by one, and they need not add up. So each is weighed against what it would rule out.
    """
    _root, middle, far = limb.joints
    tip = presence[limb.device_tip]
    device_far = presence[limb.device_joints[far]]
    ends_early = max(tip, *(presence[end] for end in limb.ends))
    if ends_early <= max(LIKELY, presence[far]):
        return LimbSuggestion()
    level = Level.ABOVE if presence[limb.ends[0]] > presence[middle] else Level.BELOW
    # Given that the limb ends early, is a prosthesis likely? And given a prosthesis, is an ankle?
    if max(tip, device_far) <= LIKELY * ends_early:
        return LimbSuggestion(level)
    is_blade = not limb.is_arm and device_far < LIKELY * tip
    return LimbSuggestion(level, is_worn=True, kind=BLADE if is_blade else prosthesis_kinds(limb)[0])


def fit_suggestion(limb: Limb, suggested: LimbSuggestion, stated: Anatomy, labelled: set[str]) -> LimbSuggestion:
    """Return the part of a suggestion that neither overrides the stated anatomy nor hides a labelled point."""
    if not stated.can_wear(limb):
        return LimbSuggestion()
    if suggested.kind == BLADE and labelled.intersection((*limb.foot_points, limb.device_joints[limb.joints[2]])):
        suggested = replace(suggested, kind=None)
    if stated.level(limb) is not Level.INTACT:
        return replace(suggested, level=None)
    # Someone may have said that it wears a prosthesis, whose foot then keeps the heel and toe.
    has_device_labels = not labelled.isdisjoint(limb.device_points)
    shown = replace(suggested, is_worn=suggested.is_worn or has_device_labels).list_points(limb)
    hidden = labelled.intersection(LimbSuggestion().list_points(limb)) - shown
    return LimbSuggestion() if hidden else suggested


def apply_levels(stated: Anatomy, suggestions: LimbSuggestions) -> Anatomy:
    """Return the anatomy with the suggested levels. It is no more declared than it was."""
    anatomy = stated
    for limb, suggested in suggestions.items():
        if suggested.level:
            anatomy = anatomy.with_level(limb, suggested.level)
    return replace(anatomy, declared=stated.declared) if suggestions else stated
