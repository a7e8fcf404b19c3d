"""Where a residual limb ends, by geometry, for a model that has not learned the ends.

From the joint that it hangs from, follow the limb until the body's mask stops.
"""

import math
from collections.abc import Mapping

import numpy as np

from limbwise.annotation.labels import PointProposal
from limbwise.annotation.mask import Mask
from limbwise.annotation.skeleton import END_SEGMENT, mirrored
from limbwise.arrays import Floats

MODEL = "mask-edge"
_SCORE_AT_EDGE, _SCORE_WITHOUT_EDGE = 0.2, 0.05
_PRESENCE = 0.05
"""Geometry says where an end would be, and nothing of whether there is one."""
_WITHOUT_EDGE = 0.6
_FAN = np.radians(np.arange(-60, 61, 5))
_STEPS = np.linspace(0, 1, 61)[1:]
_ARM, _LEG = 0.55, 0.8
"""A limb segment's length in trunk lengths."""


def guess_ends(points: Mapping[str, PointProposal], body: Mask) -> dict[str, PointProposal]:
    """Return a low-scored proposal for each end that `points` lacks. `body` must leave out any prosthesis."""
    places = {name: np.array(point.place) for name, point in points.items()}
    trunk = (places["left_hip"] + places["right_hip"] - places["left_shoulder"] - places["right_shoulder"]) / 2
    ends = {}
    for end, (near, far) in END_SEGMENT.items():
        if end in points:
            continue
        # The model's guess at a joint that is not there may be anywhere, so the length has other witnesses.
        usual = np.linalg.norm(trunk) * (_ARM if "elbow" in end else _LEG)
        lengths = [np.linalg.norm(places[a] - places[b]) for a, b in ((near, far), (mirrored(near), mirrored(far)))]
        direction = places[far] - places[near]
        if lengths[0] < 0.2 * usual:
            above = next((a for a, b in END_SEGMENT.values() if b == near), None)
            direction = places[near] - places[above] if above else trunk
        angle = math.atan2(direction[1], direction[0])
        (x, y), at_edge = _follow(places[near], angle, float(np.median([usual, *lengths])), body)
        score = _SCORE_AT_EDGE if at_edge else _SCORE_WITHOUT_EDGE
        ends[end] = PointProposal((round(float(x), 2), round(float(y), 2)), score, _PRESENCE, MODEL)
    return ends


def _follow(start: Floats, angle: float, length: float, body: Mask) -> tuple[Floats, bool]:
    """Cast a fan of rays, and take the one that stays longest on the body without turning far."""
    rays = length * np.column_stack([np.cos(angle + _FAN), np.sin(angle + _FAN)])
    x, y = np.moveaxis((start + rays[:, None] * _STEPS[:, None] - (body.left, body.top)).round().astype(int), -1, 0)
    padded = np.pad(body.bitmap, 1)
    inside = padded[np.clip(y + 1, 0, padded.shape[0] - 1), np.clip(x + 1, 0, padded.shape[1] - 1)]
    reach = inside.cumprod(1).mean(1)
    best = int(np.argmax(reach * np.cos(_FAN)))
    if 0 < reach[best] < 1:
        return start + rays[best] * reach[best], True
    return start + rays[best if reach[best] else len(rays) // 2] * _WITHOUT_EDGE, False
