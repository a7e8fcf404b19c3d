"""Take out the points that cannot give a true angle: those that are hidden, and those that no body could reach.

This comes before filtering, which would smear one wild point into a run of plausible, wrong ones.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from limbwise.analysis.gait.angles import Angles, find_impossible
from limbwise.analysis.gait.heading import estimate_heading
from limbwise.analysis.gait.strides import Stride, sample_between
from limbwise.arrays import Bitmap
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import LEGS, Side, Trajectories
from limbwise.core.vectors import dot, finite_median, unit_vectors

_HALF_TRUNK_DEPTH = 0.2
"""From front to back, as a fraction of the trunk's length."""
_MIN_SHANK = 0.8
"""As a fraction of its usual length."""


def blank_points(paths: Trajectories, samples: Mapping[str, Bitmap]) -> Trajectories:
    """Return the trajectories with gaps in these samples of each named point."""
    points = dict(paths.points)
    for name in samples.keys() & points.keys():
        points[name] = np.where(samples[name][:, None], np.nan, points[name])
    return replace(paths, points=points)


def find_misplaced_points(angles: Angles) -> dict[str, Bitmap]:
    """Return, for each point, the samples in which a joint above it makes an impossible angle."""
    misplaced: dict[str, Bitmap] = {}
    for limb in Limb:
        _, middle, far = limb.joints
        beyond_middle = [far, limb.ends[1], limb.device_joints[far], limb.device_tip, *limb.foot_points]
        beyond_root = [middle, limb.ends[0], limb.device_joints[middle], *beyond_middle]
        beyond = {"elbow": beyond_middle}
        if not limb.is_arm:
            beyond = {"thigh": beyond_root, "knee": beyond_middle, "ankle": list(limb.foot_points)}
        for joint, names in beyond.items():
            if (joint, limb.side) in angles:
                is_impossible = find_impossible(joint, angles[joint, limb.side])
                misplaced |= {name: is_impossible | misplaced.get(name, False) for name in names}
    return misplaced


def does_shank_shrink(paths: Trajectories, strides: Sequence[Stride], side: Side) -> bool:
    """Say whether a shank that is seen from the side gets far shorter in most strides, as when its ankle is lost."""
    leg = LEGS[side]
    _, knee, ankle = leg.joints
    knees, ankles = (paths.trajectory(joint, leg.device_joints[joint]) for joint in (knee, ankle))
    lengths = np.linalg.norm(ankles - knees, axis=1)
    cycles = [sample_between(lengths, paths.times, one.strike, one.end) for one in strides if one.side == side]
    return finite_median(np.array([np.fmin.reduce(cycle) / finite_median(cycle) for cycle in cycles])) < _MIN_SHANK


def find_hidden_arm_points(paths: Trajectories) -> dict[str, Bitmap]:
    """Return the samples in which the far arm's points lie behind the trunk, in a picture from the side."""
    faces_right = estimate_heading(paths)[:, 0] > 0
    pelvis = paths.midpoint("hip")
    trunk = paths.midpoint("shoulder") - pelvis
    half_depth = _HALF_TRUNK_DEPTH * np.linalg.norm(trunk, axis=1)
    across = np.cross(unit_vectors(trunk), [0, 0, 1])
    hidden = {}
    for arm, is_far in ((Limb.LEFT_ARM, faces_right), (Limb.RIGHT_ARM, ~faces_right)):
        for name in (*arm.joints[1:], *arm.ends, *arm.device_points):
            if name in paths.points:
                hidden[name] = is_far & (abs(dot(paths.points[name] - pelvis, across)) < half_depth)
    return hidden
