"""Measure what is seen of a stride from the front or behind: step width, circumduction, and the pelvis and trunk.

A foot is measured only as it passes under the pelvis. It is then as far from a camera as the trunk, whose size gives
the scale, so perspective does not enter.
"""

import numpy as np

from limbwise.analysis.gait.heading import estimate_heading
from limbwise.analysis.gait.strides import Stride, sample_between
from limbwise.arrays import Floats
from limbwise.core.trajectories import SIDES, Trajectories, opposite_side
from limbwise.core.vectors import UP, dot, finite_median, unit_vectors

_UNDER_PELVIS = 0.45
"""As a fraction of stance."""


class FrontalMeasures:
    """`paths` are in 3D, or a picture's from the front or behind, with x measured from the picture's middle.

    `metres` is the length of their unit at each sample, or NaN.
    """

    def __init__(self, paths: Trajectories, metres: Floats) -> None:
        self._paths = paths
        self._feet = {side: 100 * metres[:, None] * paths.foot(side) for side in SIDES}
        self._across_hips = paths.trajectory("right_hip") - paths.trajectory("left_hip")
        self._trunk = paths.midpoint("shoulder") - paths.midpoint("hip")
        self._sideways = np.tile([1.0, 0, 0], (len(paths), 1)) if paths.is_2d else np.cross(estimate_heading(paths), UP)

    def measure(self, stride: Stride) -> dict[str, float]:
        """Return degrees and centimetres. What is not seen is NaN."""
        paths = self._paths
        samples = slice(paths.sample_at(stride.strike), paths.sample_at(stride.end) + 1)
        right = unit_vectors(self._sideways[samples].mean(0))
        right = right * np.sign(finite_median(dot(self._across_hips[samples], right)))
        sign = 1 if stride.side == "right" else -1
        outwards = sign * right

        def read(vectors: Floats, time: float) -> Floats:
            return np.array([sample_between(axis, paths.times, time, time)[0] for axis in vectors.T])

        own_foot = self._feet[stride.side]
        mid_stance = stride.in_stance(_UNDER_PELVIS)
        mid_swing = stride.in_swing(0.5)
        between_footprints = (read(own_foot, mid_stance) + read(own_foot, mid_stance + stride.time)) / 2
        other_footprint = read(self._feet[opposite_side(stride.side)], stride.other_strike + mid_stance - stride.strike)
        towards_own_hip = sign * read(self._across_hips, mid_swing)
        trunk = read(self._trunk, mid_stance)
        return {
            "step_width": float((between_footprints - other_footprint) @ outwards),
            "circumduction": float((read(own_foot, mid_swing) - between_footprints) @ outwards),
            "pelvic_hike": np.degrees(np.arctan2(towards_own_hip[1], towards_own_hip @ outwards)),
            "trunk_lean": np.degrees(np.arctan2(trunk @ outwards, trunk[1])),
        }
