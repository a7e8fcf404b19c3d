"""A prosthesis's points, and the limb's end within its socket.

The starter is taught to look for a missing joint where the device has it. Where a model sees none on the device's
mask, the mask's own axis gives the place.
"""

import math

import numpy as np

from limbwise.annotation.anatomy import Anatomy, Level
from limbwise.annotation.labels import Place, PointProposal
from limbwise.annotation.mask import Mask
from limbwise.annotation.skeleton import Limb
from limbwise.arrays import Floats
from limbwise.models.keypoints.estimator import Sight
from limbwise.models.keypoints.guidance import Outline

MODEL = "mask-axis"
_AXIS_SCORE, _TIP_SCORE, _GUESSED_PRESENCE = 0.2, 0.35, 0.05
_SEEN = 0.1
_NEAR = 0.5
"""In tolerances. A pylon is so thin that a good point often lies just beside it."""
_BAND = 0.05
# Shares of the way from the socket's rim to the tip, in a device that starts below the middle joint or above it.
_END, _MIDDLE, _FAR = (0.3, 0.22), (0.0, 0.42), (0.8, 0.88)
_END_WITHIN, _FAR_BEYOND = 0.75, 0.45


class Axis:
    """The middle line of a mask, from its point nearest to the joint that it hangs from to its farthest."""

    def __init__(self, mask: Mask, joint: Place) -> None:
        self._mask, self._pixels = mask, np.argwhere(mask.bitmap)[:, ::-1] + (mask.left, mask.top)
        self._joint, distances = joint, np.linalg.norm(self._pixels - joint, axis=1)
        self._start, self._length = float(distances.min()), max(float(np.ptp(distances)), 1)
        self._shares: Floats = (distances - self._start) / self._length

    def share(self, place: Place) -> float:
        return (math.dist(place, self._joint) - self._start) / self._length

    def at(self, share: float, band: float = _BAND) -> Place:
        gaps = np.abs(self._shares - share)
        x, y = self._pixels[gaps <= gaps.min() + band].mean(0).round(2).tolist()
        return self._mask.nearest((x, y))


def device_points(
    limb: Limb, sight: Sight, points: dict[str, PointProposal], outline: Outline, anatomy: Anatomy
) -> dict[str, PointProposal]:
    """Return both device joints, the tip and both ends. The anatomy hides those that do not apply, on reading."""
    device, (root, middle, far) = outline.devices[limb], limb.joints
    above = _starts_above(limb, points, anatomy)
    axis = Axis(device, points[root if above else middle].place)

    def find(name: str, usual: float, within: tuple[float, float], presence: float) -> PointProposal:
        for peak in range(len(sight[name].scores)) if name in sight else ():
            seen = sight[name].proposal(peak)
            near = math.dist(seen.place, device.nearest(seen.place)) <= _NEAR * outline.radius(name)
            if seen.score >= _SEEN and near and within[0] <= axis.share(seen.place) <= within[1]:
                return PointProposal(device.nearest(seen.place), seen.score, presence, seen.model)
        return PointProposal(axis.at(usual), _AXIS_SCORE, presence, MODEL)

    result = {
        limb.device_joints[middle]: find(middle, _MIDDLE[above], (-math.inf, _END_WITHIN), 1),
        limb.device_joints[far]: find(far, _FAR[above], (_FAR_BEYOND, math.inf), 1),
        limb.device_tip: PointProposal(axis.at(1, _BAND / 4), _TIP_SCORE, 1, MODEL),
    }
    for end in limb.ends:
        presence = sight[end].presence if end in sight else _GUESSED_PRESENCE
        result[end] = find(end, _END[above], (-math.inf, _END_WITHIN), round(presence, 4))
    return result


def _starts_above(limb: Limb, points: dict[str, PointProposal], anatomy: Anatomy) -> bool:
    if anatomy.declared and anatomy.level(limb):
        return anatomy.level(limb) is not Level.BELOW
    above, below = (points[end].presence if end in points else 0 for end in limb.ends)
    return above > below
