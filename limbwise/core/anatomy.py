"""Which limbs a person has, and so which points can be on them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from limbwise.core.skeleton import COCO_NAMES, NAMES, RULES_OUT, Limb, display_name
from limbwise.errors import LimbwiseError


class Level(StrEnum):
    """Where a limb ends, counted from its elbow or knee."""

    INTACT = "intact"
    BELOW = "below"
    ABOVE = "above"
    NONE = "none"

    def present_keypoints(self, limb: Limb) -> frozenset[str]:
        """Return the limb's keypoints beyond the shoulder or hip."""
        (_, middle, far), (above, below) = limb.joints, limb.ends
        return frozenset({"intact": (middle, far), "below": (middle, below), "above": (above,), "none": ()}[self])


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
    return ("hand", "hook", "other") if limb.is_arm else ("foot", BLADE, "other")


Worn = Mapping[Limb, bool | None]
"""For each limb, whether a prosthesis is worn. None means that nobody has said."""


@dataclass(frozen=True)
class Anatomy:
    """The keypoints that a body has. Until it is `declared`, it is assumed intact, or inferred from an import."""

    present: frozenset[str] = frozenset(COCO_NAMES)
    declared: bool = False

    def __post_init__(self) -> None:
        if unknown := self.present - set(NAMES):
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
        value = json.loads(stored) if stored else {"inferred": COCO_NAMES}
        return cls(frozenset(value), True) if isinstance(value, list) else cls(frozenset(value["inferred"]))

    @property
    def stored(self) -> str | None:
        if self.declared:
            return json.dumps(sorted(self.present))
        return json.dumps({"inferred": sorted(self.present)}) if self.is_inferred else None

    @property
    def is_inferred(self) -> bool:
        return not self.declared and self.present != frozenset(COCO_NAMES)

    def with_level(self, limb: Limb, level: Level) -> Self:
        return type(self)(self.present - _beyond_root(limb) | level.present_keypoints(limb), declared=True)

    def level(self, limb: Limb) -> Level | None:
        """Return the limb's level, or None if it fits none, such as a hand without an elbow."""
        kept = self.present & _beyond_root(limb)
        return next((level for level in Level if level.present_keypoints(limb) == kept), None)

    def can_wear(self, limb: Limb) -> bool:
        return not (self.declared and self.level(limb) is Level.INTACT)

    def placeable_points(self, worn: Worn, kinds: Mapping[str, str] = {}) -> list[str]:
        """Return every point that can be placed on this body: its keypoints, then the extra points."""
        names = [name for name in NAMES if name in self.present]
        for limb in Limb:
            if worn[limb]:
                no_stand_in = self.present.union(limb.joints[2:] if kinds.get(limb) == BLADE else ())
                names += [device for joint, device in limb.device_joints.items() if joint not in no_stand_in]
                names.append(limb.device_tip)
            if not limb.is_arm and ((worn[limb] and kinds.get(limb) != BLADE) or limb.joints[2] in self.present):
                names += [f"{limb.side}_heel", f"{limb.side}_toe"]
        return names

    def summary(self) -> str:
        if not (self.declared or self.is_inferred):
            return "Anatomy not declared"
        differences = [
            f"{display_name(limb)} {describe_level(limb, level)[0].lower() if level else 'differs'}"
            for limb in Limb
            if (level := self.level(limb)) is not Level.INTACT
        ]
        return (", ".join(differences).capitalize() or "All limbs intact") + " (to confirm)" * self.is_inferred


def _beyond_root(limb: Limb) -> frozenset[str]:
    return frozenset(limb.joints[1:] + limb.ends)
