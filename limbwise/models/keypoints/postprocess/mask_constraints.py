"""Constrain keypoints by a person's masks, so that people who overlap do not share limbs."""

import math
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from limbwise.arrays import Floats, Image
from limbwise.core.labels import Peak, Point2D, PointProposal
from limbwise.core.mask import Mask, box_iou
from limbwise.core.skeleton import COCO_SKELETON, Limb, limb_of, mirror_name, oks_radius
from limbwise.models.keypoints.estimator import KeypointCandidates, Peaks, box_scale

_OFF_MASK_FACTOR = 0.3
"""A hidden joint lies off its person's mask, so such a peak is only made less likely."""
_ON_OTHER_MASK_FACTOR = 0.1

_LEFT_JOINTS = (*Limb.LEFT_ARM.joints[1:], *Limb.LEFT_LEG.joints[1:])
"""The joints that a network may put on the same peak as their counterparts on the right."""
_SAME_PEAK_RADII = 0.5
_MIN_SECOND_PEAK_SCORE = 0.12
_SHARED_PEAK_FACTOR = 0.2

_LIMB_POINTS = frozenset(name for limb in Limb for name in (*limb.joints, *limb.device_points))
_MIN_KEPT_SCORE = 0.01
_MAX_KEPT_SCORE = 0.999

_NEUTRAL_GREY = 118
_MOVED_SCORE_FACTOR = 0.5
"""A point that had to be moved by its whole OKS radius keeps this much of its score."""


@dataclass(frozen=True)
class PersonMasks:
    """One person's masks in one frame, and everyone else's."""

    body: Mask
    devices: Mapping[Limb, Mask] = field(default_factory=dict)
    others: tuple[Mask, ...] = ()

    @cached_property
    def whole(self) -> Mask:
        """The body with its prostheses."""
        return Mask.union([self.body, *self.devices.values()])

    @cached_property
    def bare(self) -> Mask:
        """The body without its prostheses."""
        return self.body.without(Mask.union(self.devices.values())) if self.devices else self.body

    def radius(self, name: str) -> float:
        """Return a keypoint's OKS radius on this person, in pixels."""
        return oks_radius(name) * box_scale(self.whole.box)

    def distance(self, place: Point2D) -> float:
        """Return how far a position is from the person, in pixels."""
        return math.dist(place, self.whole.nearest_point(place))

    def is_on_opposite_device(self, name: str, place: Point2D) -> bool:
        """Return whether a limb's keypoint lies on the prosthesis of the same limb on the other side."""
        limb = limb_of(name)
        if limb is None or name == limb.joints[0] or limb.opposite not in self.devices:
            return False
        return self.devices[limb.opposite].contains(*place) and not self.devices.get(limb, Mask()).contains(*place)


def hide_neighbours(picture: Image, masks: PersonMasks) -> Image:
    """Return the picture with the people near this one painted grey, so that they do not mislead the network."""
    left, top, right, bottom = masks.whole.box
    margin = max(right - left, bottom - top) // 4
    surroundings = left - margin, top - margin, right + margin, bottom + margin
    neighbours = [
        other.without(masks.whole) for other in masks.others if other and box_iou(other.box, surroundings) > 0
    ]
    if not neighbours:
        return picture
    picture = picture.copy()
    for neighbour in neighbours:
        picture[neighbour.top : neighbour.box[3], neighbour.left : neighbour.box[2]][neighbour.bitmap] = _NEUTRAL_GREY
    return picture


def choose_peaks(
    candidates: KeypointCandidates, masks: PersonMasks, present: Container[str] = COCO_SKELETON
) -> dict[str, PointProposal]:
    """Choose each keypoint's likeliest peak, given the masks.

    Where a left and a right joint that are both `present` would share a peak, one takes its second, if that is good.
    A limb's joints keep their other peaks, for the neighbouring frames to choose among.
    """
    scores = {name: _scores_given_masks(name, peaks, masks) for name, peaks in candidates.items()}
    chosen = {name: int(peak_scores.argmax()) for name, peak_scores in scores.items()}
    for left in _LEFT_JOINTS:
        right = mirror_name(left)
        if left not in present or right not in present:
            continue
        gaps = np.linalg.norm(candidates[left].points[:, None] - candidates[right].points, axis=-1)
        is_shared = gaps < _SAME_PEAK_RADII * masks.radius(left)
        if not is_shared[chosen[left], chosen[right]]:
            continue
        left_scores, right_scores = (
            np.where(scores[name] > _MIN_SECOND_PEAK_SCORE, scores[name], 0) for name in (left, right)
        )
        pair_scores = np.outer(left_scores, right_scores) * np.where(is_shared, _SHARED_PEAK_FACTOR, 1)
        if pair_scores.any():
            chosen[left], chosen[right] = map(int, np.unravel_index(pair_scores.argmax(), pair_scores.shape))
    points = {name: peaks.proposal(chosen[name]) for name, peaks in candidates.items()}
    for name in _LIMB_POINTS.intersection(points):
        rows = [chosen[name], *(row for row, score in enumerate(scores[name]) if score > _MIN_KEPT_SCORE)]
        kept = np.column_stack([candidates[name].points, scores[name].clip(0, _MAX_KEPT_SCORE)])
        points[name] = replace(points[name], peaks=tuple(map(Peak._make, kept[list(dict.fromkeys(rows))].tolist())))
    return points


def _scores_given_masks(name: str, peaks: Peaks, masks: PersonMasks) -> Floats:
    def factor(place: Point2D) -> float:
        if masks.devices and masks.is_on_opposite_device(name, place):
            return _ON_OTHER_MASK_FACTOR
        if masks.whole.contains(*place):
            return 1
        is_on_another = any(other.contains(*place) for other in masks.others)
        floor = _ON_OTHER_MASK_FACTOR if is_on_another else _OFF_MASK_FACTOR
        radii = masks.distance(place) / masks.radius(name)
        return floor + (1 - floor) * math.exp(-2 * radii**2)

    return np.asarray(peaks.scores * [factor((x, y)) for x, y in peaks.points.tolist()])


def confine_to_masks(points: Mapping[str, PointProposal], masks: PersonMasks) -> dict[str, PointProposal]:
    """Move each point that is where it cannot be to the nearest position where it can, and lower its score."""
    confined = dict(points)
    for name, point in points.items():
        region = _allowed_region(name, point.place, masks)
        if region and not region.contains(*point.place):
            place = region.nearest_point(point.place)
            radii = math.dist(place, point.place) / masks.radius(name)
            score = point.score * _MOVED_SCORE_FACTOR ** min(radii**2, 2)
            confined[name] = replace(point, place=place, score=round(score, 4))
    return confined


def _allowed_region(name: str, place: Point2D, masks: PersonMasks) -> Mask | None:
    """Return the mask that a keypoint must lie on, or None if it may be hidden anywhere.

    A device point is on its prosthesis. An end is on its person, and so never out where a wrist or an ankle would be.
    No keypoint is on the other side's prosthesis.
    """
    limb = limb_of(name)
    if limb is None:
        return None
    if limb in masks.devices and (name in limb.ends or name in limb.device_points):
        return masks.devices[limb]
    if masks.is_on_opposite_device(name, place):
        return masks.bare
    return masks.whole if name in limb.ends else None
