"""Guide keypoints by a person's masks, so that people who overlap do not share limbs."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from limbwise.annotation.labels import Place, PointProposal
from limbwise.annotation.mask import Mask, box_iou
from limbwise.annotation.skeleton import COCO_NAMES, END_NAMES, INDEX, LIMB_OF, Limb, tolerance
from limbwise.arrays import Floats, Image
from limbwise.models.keypoints.estimator import Peaks, Sight, span

_OFF_MASK = 0.3
"""A joint that is hidden lies off its person's mask, so such a peak is only made less likely, by this factor."""
_ON_ANOTHER = 0.1
_PAIRS = [(name, name.replace("left", "right")) for limb in (Limb.LEFT_ARM, Limb.LEFT_LEG) for name in limb.joints[1:]]
_SAME_PEAK, _GOOD_SECOND, _SHARED = 0.5, 0.12, 0.2
"""In tolerances; a score; and the factor by which one peak for two joints is less likely."""
_ASTRAY = 0.01
_GREY = 118
_MOVED = 0.5
"""A point that had to be moved by its whole tolerance keeps this much of its score."""


@dataclass(frozen=True)
class Outline:
    """One person's masks in one frame, and everyone else's."""

    body: Mask
    devices: Mapping[Limb, Mask] = field(default_factory=dict)
    others: tuple[Mask, ...] = ()

    @cached_property
    def whole(self) -> Mask:
        return Mask.union([self.body, *self.devices.values()])

    @cached_property
    def bare(self) -> Mask:
        return self.body.without(Mask.union(self.devices.values())) if self.devices else self.body

    def radius(self, name: str) -> float:
        return tolerance(name) * span(self.whole.box)

    def foreign(self, name: str, place: Place) -> bool:
        """Say whether a limb's point lies on the prosthesis of the same limb on the other side."""
        limb = LIMB_OF.get(name)
        if limb is None or name == limb.joints[0] or limb.other not in self.devices:
            return False
        return self.devices[limb.other].contains(*place) and not self.devices.get(limb, Mask()).contains(*place)


def alone(picture: Image, outline: Outline) -> Image:
    """Return the picture with those who are near the person painted grey, so that the model is not misled."""
    left, top, right, bottom = outline.whole.box
    reach = max(right - left, bottom - top) // 4
    around = left - reach, top - reach, right + reach, bottom + reach
    near = [other.without(outline.whole) for other in outline.others if other and box_iou(other.box, around) > 0]
    picture = picture.copy() if near else picture
    for other in near:
        picture[other.top : other.box[3], other.left : other.box[2]][other.bitmap] = _GREY
    return picture


def choose(sight: Sight, outline: Outline, present: Collection[str] = COCO_NAMES) -> dict[str, PointProposal]:
    """Take each point's likeliest peak. Where a pair of joints would share one and has a good second, they part."""
    odds = {name: _odds(name, peaks, outline) for name, peaks in sight.items()}
    best = {name: int(one.argmax()) for name, one in odds.items()}
    for left, right in _PAIRS:
        if left in present and right in present:
            gaps = np.linalg.norm(sight[left].places[:, None] - sight[right].places, axis=-1)
            is_shared = gaps < _SAME_PEAK * outline.radius(left)
            if is_shared[best[left], best[right]]:
                first, second = (np.where(odds[name] > _GOOD_SECOND, odds[name], 0) for name in (left, right))
                if (both := np.outer(first, second) * np.where(is_shared, _SHARED, 1)).any():
                    best[left], best[right] = map(int, np.unravel_index(both.argmax(), both.shape))
    return {name: peaks.proposal(best[name]) for name, peaks in sight.items()}


def _odds(name: str, peaks: Peaks, outline: Outline) -> Floats:
    def fit(place: Place) -> float:
        if outline.foreign(name, place):
            return _ON_ANOTHER
        floor = _ON_ANOTHER if any(other.contains(*place) for other in outline.others) else _OFF_MASK
        distance = math.dist(place, outline.whole.nearest(place)) / outline.radius(name)
        return floor + (1 - floor) * math.exp(-2 * distance**2)

    return np.asarray(peaks.scores * [fit((x, y)) for x, y in peaks.places.tolist()])


def unless_astray(
    smooth: Mapping[str, PointProposal], rough: Mapping[str, PointProposal], outline: Outline
) -> dict[str, PointProposal]:
    """Keep each smoothed point, unless that took it off the person, as when it is drawn midway between two legs."""

    def off(point: PointProposal) -> float:
        return math.dist(point.place, outline.whole.nearest(point.place))

    slack = _ASTRAY * span(outline.whole.box)
    return {
        name: rough[name] if outline.whole and off(one) > off(rough[name]) + slack else one
        for name, one in smooth.items()
    }


def confined(points: Mapping[str, PointProposal], outline: Outline) -> dict[str, PointProposal]:
    """Move each point that is where it cannot be to the nearest place where it can.

    A device point is on its device. An end is on its person, and so never out where a wrist or an ankle would be.
    No joint is on the other side's device.
    """
    result = dict(points)
    for name, point in points.items():
        if not (limb := LIMB_OF.get(name)):
            continue
        if limb in outline.devices and (name in limb.ends or name in limb.device_points):
            home = outline.devices[limb]
        elif outline.foreign(name, point.place):
            home = outline.bare
        else:
            home = outline.whole if name in END_NAMES else Mask()
        if home and not home.contains(*point.place):
            place = home.nearest(point.place)
            moved = math.dist(place, point.place) / outline.radius(name if name in INDEX else limb.joints[2])
            result[name] = replace(point, place=place, score=round(point.score * _MOVED ** min(moved**2, 2), 4))
    return result
