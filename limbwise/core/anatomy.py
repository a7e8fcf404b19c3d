"""Which limbs a person has, and so which points can be on them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from limbwise.core.skeleton import BENCHMARK_SKELETON, COCO_SKELETON, RULES_OUT, Limb, display_name
from limbwise.errors import LimbwiseError


class Level(StrEnum):
    """Where a limb ends, counted from its elbow or knee."""

    INTACT = "intact"
    BELOW = "below"
    ABOVE = "above"
    NONE = "none"

    def present_keypoints(self, limb: Limb) -> frozenset[str]:
        """Return the limb's keypoints beyond the shoulder or hip."""
        _root, middle, far = limb.joints
        end_above, end_below = limb.ends
        keypoints = {
            Level.INTACT: (middle, far),
            Level.BELOW: (middle, end_below),
            Level.ABOVE: (end_above,),
            Level.NONE: (),
        }
        return frozenset(keypoints[self])


def describe_level(limb: Limb, level: Level) -> tuple[str, str]:
    """Return a level's everyday name, and the clinical terms that it covers."""
    root, middle, far = (joint.partition("_")[2] for joint in limb.joints)
    lower, upper = ("Transradial", "Transhumeral") if limb.is_arm else ("Transtibial", "Transfemoral")
    return {
        Level.INTACT: ("Intact", "No limb difference"),
        Level.BELOW: (f"Below {middle}", f"{lower}, or through the {far}"),
        Level.ABOVE: (f"Above {middle}", f"{upper}, or through the {middle}"),
        Level.NONE: (f"At {root}", f"Through the {root}"),
    }[level]


BLADE = "blade"
"""A running blade has no ankle, heel or toe."""


def prosthesis_kinds(limb: Limb) -> tuple[str, ...]:
    """Return the kinds of prosthesis that can be chosen for a limb."""
    return ("hand", "hook", "other") if limb.is_arm else ("foot", BLADE, "other")


Worn = Mapping[Limb, bool | None]
"""For each limb, whether a prosthesis is worn. None means that nobody has said."""

_INTACT = frozenset(COCO_SKELETON)


@dataclass(frozen=True)
class Anatomy:
    """The keypoints that a body has. Until it is `declared`, it is assumed intact, or inferred from an import."""

    present: frozenset[str] = _INTACT
    declared: bool = False

    def __post_init__(self) -> None:
        if unknown := self.present.difference(BENCHMARK_SKELETON):
            raise LimbwiseError(f"There is no keypoint called {min(unknown)!r}.")
        for end, others in RULES_OUT.items():
            if end in self.present and (clash := self.present.intersection(others)):
                raise LimbwiseError(
                    f"A body cannot have both of these: {display_name(end)}, {display_name(min(clash))}."
                )

    @classmethod
    def from_levels(cls, levels: Iterable[tuple[Limb, Level]]) -> Self:
        """Return a declared anatomy, intact but for these limbs."""
        anatomy = cls(declared=True)
        for limb, level in levels:
            anatomy = anatomy.with_level(limb, level)
        return anatomy

    @classmethod
    def from_stored(cls, stored: str | None) -> Self:
        """Read what `stored` returns."""
        if not stored:
            return cls()
        value = json.loads(stored)
        if isinstance(value, list):
            return cls(frozenset(value), declared=True)
        return cls(frozenset(value["inferred"]))

    @property
    def stored(self) -> str | None:
        """The JSON that the store keeps, or None for an anatomy of which nothing is known."""
        if self.declared:
            return json.dumps(sorted(self.present))
        return json.dumps({"inferred": sorted(self.present)}) if self.is_inferred else None

    @property
    def is_inferred(self) -> bool:
        """Whether imported labels imply, or a model suggests, a limb difference that nobody has confirmed yet."""
        return not self.declared and self.present != _INTACT

    def with_level(self, limb: Limb, level: Level) -> Self:
        """Return it as declared, with one limb changed."""
        present = (self.present - _beyond_root(limb)) | level.present_keypoints(limb)
        return type(self)(present, declared=True)

    def level(self, limb: Limb) -> Level | None:
        """Return the limb's level, or None if it fits none, such as a hand without an elbow."""
        kept = self.present & _beyond_root(limb)
        return next((level for level in Level if level.present_keypoints(limb) == kept), None)

    def can_wear(self, limb: Limb) -> bool:
        """Say whether the limb may have a prosthesis, which it may unless it is declared intact."""
        return not (self.declared and self.level(limb) is Level.INTACT)

    def placeable_points(self, worn: Worn, kinds: Mapping[str, str] = {}) -> list[str]:
        """Return every point that can be placed on this body: its keypoints, then the extra points."""
        names = [name for name in BENCHMARK_SKELETON if name in self.present]
        for limb in Limb:
            _root, _middle, far = limb.joints
            is_blade = kinds.get(limb) == BLADE
            if worn[limb]:
                for joint, device_joint in limb.device_joints.items():
                    if joint not in self.present and not (is_blade and joint == far):
                        names.append(device_joint)
                names.append(limb.device_tip)
            if far in self.present or (worn[limb] and not is_blade):
                names += limb.foot_points
        return names

    def summary(self) -> str:
        """Return it in a few words, such as "Left leg below knee"."""
        if not (self.declared or self.is_inferred):
            return "Anatomy not declared"
        differences = []
        for limb in Limb:
            level = self.level(limb)
            if level is None:
                differences.append(f"{display_name(limb)} differs")
            elif level is not Level.INTACT:
                everyday_name, _clinical_terms = describe_level(limb, level)
                differences.append(f"{display_name(limb)} {everyday_name}")
        text = ", ".join(differences).capitalize() or "All limbs intact"
        return f"{text} (to confirm)" if self.is_inferred else text


def _beyond_root(limb: Limb) -> frozenset[str]:
    """Return all the keypoints that a limb can have beyond its shoulder or hip."""
    _root, middle, far = limb.joints
    return frozenset((middle, far, *limb.ends))
