"""Reduce the noise in a walk that was filmed side-on, by keeping the pelvis and the legs' segments rigid."""

import itertools
from dataclasses import replace

import numpy as np

from limbwise.analysis.gait.filtering import nan_gaussian_filter
from limbwise.arrays import Floats
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import LEGS, Trajectories

_PELVIS_SIGMA_SECONDS = 0.25
_SEGMENT_SIGMA_SECONDS = 0.5
_MOBILITIES = (0.3, 1, 1)
"""How readily a hip, a knee and an ankle are moved. The hips have been smoothed the most."""
_ITERATIONS = 5


def enforce_segment_lengths(paths: Trajectories) -> Trajectories:
    """Return the trajectories with the gap between the hips, and each thigh's and shank's length, changing slowly."""
    paths = _stiffen_pelvis(paths)
    legs = {name: path for leg in LEGS.values() for name, path in _stiffen_leg(paths, leg).items()}
    return replace(paths, points={**paths.points, **legs})


def _stiffen_pelvis(paths: Trajectories) -> Trajectories:
    """One hip hides the other, so quick changes in the gap between them are noise."""
    left = paths.trajectory("left_hip")
    right = paths.trajectory("right_hip")
    gap = left - right
    excess = np.nan_to_num(gap - nan_gaussian_filter(gap, _PELVIS_SIGMA_SECONDS * paths.fps)) / 2
    return replace(paths, points={**paths.points, "left_hip": left - excess, "right_hip": right + excess})


def _stiffen_leg(paths: Trajectories, leg: Limb) -> dict[str, Floats]:
    """Each segment keeps a length of its own. A limb's end and a blade's tip can flex, so they are left alone."""
    hip, *lower_joints = leg.joints
    joints = {hip: paths.trajectory(hip).copy()}
    for joint in lower_joints:
        name = paths.first_well_seen(joint, leg.device_joints[joint])
        if not name:
            break
        joints[name] = paths.trajectory(name).copy()
    segments = list(itertools.pairwise(joints.values()))
    sigma = _SEGMENT_SIGMA_SECONDS * paths.fps
    targets = [nan_gaussian_filter(np.linalg.norm(lower - upper, axis=1), sigma) for upper, lower in segments]
    for _ in range(_ITERATIONS):
        for index, (upper, lower) in enumerate(segments):
            upper_mobility, lower_mobility = _MOBILITIES[index : index + 2]
            length = np.linalg.norm(lower - upper, axis=1).clip(1e-9)
            excess = np.nan_to_num((lower - upper) * (1 - targets[index] / length)[:, None])
            correction = excess / (upper_mobility + lower_mobility)
            upper[:] += upper_mobility * correction
            lower[:] -= lower_mobility * correction
    return joints
