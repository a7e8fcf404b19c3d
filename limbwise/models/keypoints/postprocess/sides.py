"""Put a model's left and right the way round that a person has said they are."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from limbwise.core.labels import LIKELY
from limbwise.core.mask import Mask
from limbwise.core.skeleton import FULL_SKELETON, Limb, mirror_name
from limbwise.core.suggestion import LimbSuggestion, assess_limb
from limbwise.models.keypoints.estimator import KeypointCandidates

_NEAR_OUTLINE = 0.15
"""A wrist or ankle this near an outline, in square roots of its area, lies on it."""
_MIN_OVERLAP_RATIO = 3
"""An outline is on a limb if it shares this many times as much with that limb's mask as with the opposite one's."""


@dataclass(frozen=True)
class SeenLimbs:
    """A model's peaks for one person, and the mask of the prosthesis that each limb would wear."""

    candidates: KeypointCandidates
    masks: Mapping[Limb, Mask]

    def assess(self, limb: Limb) -> LimbSuggestion:
        """Return what the model makes of a limb. It is empty, and false, for a whole one."""
        return assess_limb(limb, {name: peaks.presence for name, peaks in self.candidates.items()})

    def misses(self, limb: Limb, outline: Mask) -> bool:
        """Say whether the model has overlooked an outlined prosthesis: it sees none, or has both limbs in one place."""
        pair = limb, limb.opposite
        gap = math.dist(*(self.candidates[one.joints[2]].points[0] for one in pair))
        return not any(map(self.assess, pair)) or gap < _NEAR_OUTLINE * math.sqrt(outline.area)

    def is_on(self, limb: Limb, outline: Mask) -> bool:
        """Say whether an outline lies clearly on this limb, rather than on the opposite one."""
        tolerance = _NEAR_OUTLINE * math.sqrt(outline.area)
        is_near = [
            math.dist(place, outline.nearest_point(place)) <= tolerance
            for place in (self.candidates[one.joints[2]].proposal().place for one in (limb, limb.opposite))
        ]
        if is_near[0] != is_near[1] and not (self.assess(limb) or self.assess(limb.opposite)):
            return is_near[0]
        opposite = outline.overlap_area(self.masks[limb.opposite])
        return outline.overlap_area(self.masks[limb]) > _MIN_OVERLAP_RATIO * opposite


def match_sides(seen: SeenLimbs, differing: Collection[Limb], outlines: Mapping[Limb, Mask]) -> SeenLimbs:
    """Exchange a pair of limbs where the model has them the other way round than the user.

    `differing` has the limbs that are declared to end early or to wear a prosthesis, and `outlines` the prostheses that
    someone has outlined in this very frame.
    """
    for left in (Limb.LEFT_ARM, Limb.LEFT_LEG):
        pair = left, left.opposite
        if any(limb in outlines and seen.is_on(limb, outlines[limb]) for limb in pair):
            continue
        is_outlined_opposite = any(limb in outlines and seen.is_on(limb.opposite, outlines[limb]) for limb in pair)
        is_seen_opposite = any(
            seen.assess(limb.opposite) and not seen.assess(limb) and seen.candidates[limb.joints[2]].presence > LIKELY
            for limb in pair
            if limb in differing and limb.opposite not in differing
        )
        if is_outlined_opposite or is_seen_opposite:
            seen = _exchange(seen, left)
    return seen


def _exchange(seen: SeenLimbs, limb: Limb) -> SeenLimbs:
    """The shoulders or hips go too, unless that would make the limbs cross."""
    root, middle, _far = limb.joints

    def distance(first: str, second: str) -> float:
        return math.dist(seen.candidates[first].points[0], seen.candidates[second].points[0])

    straight = distance(root, middle) + distance(mirror_name(root), mirror_name(middle))
    crossed = distance(mirror_name(root), middle) + distance(root, mirror_name(middle))
    names = [name for name in FULL_SKELETON.on_limb(limb) if name != root or straight < crossed]
    exchanged = {name: seen.candidates[mirror_name(name)] for name in (*names, *map(mirror_name, names))}
    masks = {limb: seen.masks[limb.opposite], limb.opposite: seen.masks[limb]}
    return SeenLimbs(seen.candidates | exchanged, {**seen.masks, **masks})
