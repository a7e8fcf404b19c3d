"""Place a prosthesis's joints and tip, and the residual limb's end within its socket.

A model that has learned the device points proposes them itself. One with only the benchmark's 25 is taught to put a
missing joint where the prosthesis has it. Where the model sees nothing on the prosthesis's mask, the mask's own axis
gives the position.
"""

import math
from dataclasses import dataclass

import numpy as np

from limbwise.arrays import Floats
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import Point2D, PointProposal
from limbwise.core.mask import Mask
from limbwise.core.skeleton import STANDS_IN_FOR, Limb
from limbwise.models.keypoints.estimator import KeypointCandidates
from limbwise.models.keypoints.postprocess.mask_constraints import PersonMasks

MODEL = "mask-axis"
"""What a proposal from the mask's axis records as its model."""

_GUESSED_END_PRESENCE = 0.05
_MIN_PEAK_SCORE = 0.1
_MAX_RADII_FROM_MASK = 0.5
"""A pylon is so thin that a good peak often lies just beside it."""


@dataclass(frozen=True)
class _Prior:
    """Where a point lies on a prosthesis, as fractions of the way from the socket's rim to the tip."""

    usual_below: float
    """In a prosthesis that starts below the elbow or knee."""
    usual_above: float
    lowest: float = -math.inf
    highest: float = math.inf
    """A model's peak is believed only between `lowest` and this."""
    band: float = 0.05
    """The mask's pixels within this fraction of the usual one are averaged."""
    score: float = 0.2


_END = _Prior(usual_below=0.3, usual_above=0.22, highest=0.75)
_MIDDLE_JOINT = _Prior(usual_below=0.0, usual_above=0.42, highest=0.75)
_FAR_JOINT = _Prior(usual_below=0.8, usual_above=0.88, lowest=0.45)
_TIP = _Prior(usual_below=1, usual_above=1, lowest=0.45, band=0.0125, score=0.35)


class _MaskAxis:
    """The middle line of a mask, from its pixel that is nearest to a joint to the one that is farthest."""

    def __init__(self, mask: Mask, joint: Point2D) -> None:
        self._mask = mask
        self._joint = joint
        self._pixels = np.argwhere(mask.bitmap)[:, ::-1] + (mask.left, mask.top)
        distances = np.linalg.norm(self._pixels - joint, axis=1)
        self._start = float(distances.min())
        self._length = max(float(np.ptp(distances)), 1)
        self._fractions: Floats = (distances - self._start) / self._length

    def fraction_at(self, place: Point2D) -> float:
        return (math.dist(place, self._joint) - self._start) / self._length

    def point_at(self, fraction: float, band: float) -> Point2D:
        gaps = np.abs(self._fractions - fraction)
        x, y = self._pixels[gaps <= gaps.min() + band].mean(0).round(2).tolist()
        return self._mask.nearest_point((x, y))


def place_device_points(
    limb: Limb, candidates: KeypointCandidates, points: dict[str, PointProposal], masks: PersonMasks, anatomy: Anatomy
) -> dict[str, PointProposal]:
    """Return both device joints, the tip and both ends of a limb whose prosthesis has a mask.

    Those that the person's anatomy rules out are hidden later, when the pose is read.
    """
    device = masks.devices[limb]
    root, middle, far = limb.joints
    starts_above = _starts_above_middle_joint(limb, points, anatomy)
    axis = _MaskAxis(device, points[root if starts_above else middle].place)

    def place(name: str, prior: _Prior, presence: float = 1) -> PointProposal:
        output = name if name in candidates else STANDS_IN_FOR.get(name, name)
        peak_count = len(candidates[output].scores) if output in candidates else 0
        for index in range(peak_count):
            peak = candidates[output].proposal(index)
            on_device = device.nearest_point(peak.place)
            is_near = math.dist(peak.place, on_device) <= _MAX_RADII_FROM_MASK * masks.radius(output)
            is_plausible = prior.lowest <= axis.fraction_at(peak.place) <= prior.highest
            if peak.score >= _MIN_PEAK_SCORE and is_near and is_plausible:
                return PointProposal(on_device, peak.score, presence, peak.model)
        usual = prior.usual_above if starts_above else prior.usual_below
        return PointProposal(axis.point_at(usual, prior.band), prior.score, presence, MODEL)

    priors = {limb.device_joints[middle]: _MIDDLE_JOINT, limb.device_joints[far]: _FAR_JOINT, limb.device_tip: _TIP}
    placed = {name: place(name, prior) for name, prior in priors.items()}
    for end in limb.ends:
        presence = candidates[end].presence if end in candidates else _GUESSED_END_PRESENCE
        placed[end] = place(end, _END, round(presence, 4))
    return placed


def _starts_above_middle_joint(limb: Limb, points: dict[str, PointProposal], anatomy: Anatomy) -> bool:
    if anatomy.declared and anatomy.level(limb):
        return anatomy.level(limb) is not Level.BELOW
    above, below = (points[end].presence if end in points else 0 for end in limb.ends)
    return above > below
