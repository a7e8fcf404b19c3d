"""Guess where a residual limb ends from the body's mask, for a model that has not learned the ends.

From the joint that the limb hangs from, the limb is followed until the mask stops.
"""

import math
from collections.abc import Mapping

import numpy as np

from limbwise.arrays import Floats
from limbwise.core.labels import PointProposal
from limbwise.core.mask import Mask
from limbwise.core.skeleton import END_SEGMENT, LIMB_OF, mirror_name

MODEL = "mask-edge"
"""What such a proposal records as its model."""

_SCORE_AT_EDGE = 0.2
_SCORE_WITHOUT_EDGE = 0.05
_PRESENCE = 0.05
"""Geometry says where an end would be, and nothing about whether there is one."""
_FRACTION_WITHOUT_EDGE = 0.6
"""How far along its segment an end is put when the mask has no edge there."""
_RAY_ANGLES = np.radians(np.arange(-60, 61, 5))
_RAY_FRACTIONS = np.linspace(0, 1, 61)[1:]
_ARM_SEGMENT_TO_TRUNK = 0.55
_LEG_SEGMENT_TO_TRUNK = 0.8
_COLLAPSED_FRACTION = 0.2
"""A segment shorter than this much of its usual length gives no direction."""


def guess_ends(points: Mapping[str, PointProposal], body: Mask) -> dict[str, PointProposal]:
    """Return a low-scored proposal for each end that `points` lacks. `body` must leave out any prosthesis."""
    joints = {name: np.array(point.place) for name, point in points.items()}
    return {end: _guess_end(end, joints, body) for end in END_SEGMENT if end not in points}


def _guess_end(end: str, joints: Mapping[str, Floats], body: Mask) -> PointProposal:
    limb = LIMB_OF[end]
    near, far = END_SEGMENT[end]
    trunk = (joints["left_hip"] + joints["right_hip"] - joints["left_shoulder"] - joints["right_shoulder"]) / 2
    direction = joints[far] - joints[near]

    # The model's guess at a missing joint may be anywhere, so the length is the median of three estimates.
    usual_length = np.linalg.norm(trunk) * (_ARM_SEGMENT_TO_TRUNK if limb.is_arm else _LEG_SEGMENT_TO_TRUNK)
    own_length = np.linalg.norm(direction)
    other_length = np.linalg.norm(joints[mirror_name(far)] - joints[mirror_name(near)])
    length = float(np.median([usual_length, own_length, other_length]))
    if own_length < _COLLAPSED_FRACTION * usual_length:
        root = limb.joints[0]
        direction = trunk if near == root else joints[near] - joints[root]

    (x, y), at_edge = _cast_rays(joints[near], math.atan2(direction[1], direction[0]), length, body)
    score = _SCORE_AT_EDGE if at_edge else _SCORE_WITHOUT_EDGE
    return PointProposal((round(float(x), 2), round(float(y), 2)), score, _PRESENCE, MODEL)


def _cast_rays(start: Floats, angle: float, length: float, body: Mask) -> tuple[Floats, bool]:
    """Cast a fan of rays, and take the one that stays longest on the body without turning far.

    Return the end's position, and whether it is at the mask's edge.
    """
    rays = length * np.column_stack([np.cos(angle + _RAY_ANGLES), np.sin(angle + _RAY_ANGLES)])
    samples = start + rays[:, None] * _RAY_FRACTIONS[:, None] - (body.left, body.top)
    x, y = np.moveaxis(samples.round().astype(int), -1, 0)
    padded = np.pad(body.bitmap, 1)
    inside = padded[np.clip(y + 1, 0, padded.shape[0] - 1), np.clip(x + 1, 0, padded.shape[1] - 1)]
    fraction_on_body = inside.cumprod(1).mean(1)
    best = int(np.argmax(fraction_on_body * np.cos(_RAY_ANGLES)))
    if 0 < fraction_on_body[best] < 1:
        return start + rays[best] * fraction_on_body[best], True
    if fraction_on_body[best] == 0:
        best = len(rays) // 2
    return start + rays[best] * _FRACTION_WITHOUT_EDGE, False
