"""Have SAM complete a prosthesis's mask. The keypoint network's own is coarse, and often lacks a pylon or a blade."""

import math
from collections.abc import Mapping

from limbwise.core.labels import Click, Point2D, PointProposal, Prompt
from limbwise.core.mask import Mask
from limbwise.core.skeleton import COCO_SKELETON, Limb
from limbwise.models.keypoints.postprocess.learned_limbs import has_far_joint
from limbwise.models.sam.segmenter import click_deepest

_MIN_SCORE = 0.3
_MIN_GAP = 0.04
"""A joint that is nearer to the coarse mask than this, in the person's size, may lie behind the prosthesis."""


def prompt_prosthesis(limb: Limb, coarse: Mask, points: Mapping[str, PointProposal], size: float) -> Prompt:
    """Click the coarse mask and the prosthesis's points, and against its hip or shoulder and the opposite limb."""
    own = [points[limb.device_tip]]
    if has_far_joint(limb, points):
        own.append(points[limb.device_joints[limb.joints[2]]])
    clicks = [*click_deepest(coarse), *(Click(*point.place) for point in own if point.score > _MIN_SCORE)]
    if not clicks:
        return Prompt()
    against = _list_joints_apart(limb, coarse, points, size)
    names = (limb.joints[0], *limb.opposite.joints[1:])
    clicks += [Click(*against[name], positive=False) for name in names if name in against]
    return Prompt(clicks=tuple(clicks))


def complete_mask(limb: Limb, coarse: Mask, outline: Mask, points: Mapping[str, PointProposal], size: float) -> Mask:
    """Add SAM's outline to the coarse mask, unless it has spread to some other part of the body."""
    has_spread = any(outline.contains(*place) for place in _list_joints_apart(limb, coarse, points, size).values())
    return coarse if has_spread else Mask.union([coarse, outline])


def _list_joints_apart(limb: Limb, mask: Mask, points: Mapping[str, PointProposal], size: float) -> dict[str, Point2D]:
    """Return the places of the sure joints that are not on this prosthesis, and not just behind it."""
    names = [name for name in (*COCO_SKELETON, *limb.opposite.foot_points) if name not in limb.joints[1:]]
    sure = {name: points[name].place for name in names if points[name].score > _MIN_SCORE}
    return {
        name: place for name, place in sure.items() if math.dist(place, mask.nearest_point(place)) > _MIN_GAP * size
    }
