"""Remove the bias between the leg that is nearer to a camera at the side, and the one that is further away."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from limbwise.analysis.gait.angles import Angles
from limbwise.analysis.gait.filtering import nan_gaussian_filter
from limbwise.analysis.gait.heading import estimate_heading, measure_leg_length
from limbwise.analysis.gait.strides import Stride, sample_between
from limbwise.arrays import Floats
from limbwise.core.trajectories import LEGS, Trajectories

_FOCAL_LENGTH = 0.8
"""A phone's main camera's, in lengths of the picture's longer side."""
# How far each lies beside the body's middle plane in walking, in leg lengths.
_HIP_OFFSET = 0.1
_KNEE_OFFSET = 0.09
_FOOT_OFFSET = 0.06
_TURN_SECONDS = 0.2
_BALANCED_JOINTS = ("hip", "knee", "ankle", "thigh", "residual_leg", "trunk")


def remove_parallax(paths: Trajectories, picture_size: tuple[int, int]) -> Trajectories:
    """Move each leg's points to where they would appear in the body's middle plane.

    The near leg looks larger than the far one, and further from the picture's middle.
    """
    centre = find_picture_centre(picture_size)
    leg_over_distance = np.nan_to_num(measure_leg_length(paths)) / (_FOCAL_LENGTH * max(picture_size))
    faces_right = nan_gaussian_filter(estimate_heading(paths)[:, :1], _TURN_SECONDS * paths.fps)
    points = dict(paths.points)
    for side, leg in LEGS.items():
        nearness = leg_over_distance * (faces_right if side == "right" else -faces_right)
        hip, knee, ankle = leg.joints
        offsets = dict.fromkeys((ankle, *leg.extra_points), _FOOT_OFFSET)
        offsets |= dict.fromkeys((knee, leg.device_joints[knee], *leg.ends), _KNEE_OFFSET) | {hip: _HIP_OFFSET}
        for name in offsets.keys() & points.keys():
            points[name] = centre + (points[name] - centre) * (1 - offsets[name] * nearness)
    return replace(paths, points=points)


def find_picture_centre(picture_size: tuple[int, int]) -> Floats:
    """Return x, y and z of the picture's middle, in the axes of its trajectories."""
    width, height = picture_size
    return np.array([(width - 1) / 2, -(height - 1) / 2, 0])


def balance_directions(angles: Angles, paths: Trajectories, strides: Sequence[Stride]) -> Angles:
    """Give each angle the same mean over a stride in both directions, where the person passes both ways.

    Each leg is near in one direction and far in the other, so what differs between them is the view's doing.
    """
    faces_right = estimate_heading(paths)[:, 0] > 0
    balanced = dict(angles)
    for (joint, side), angle in angles.items():
        means: dict[bool, list[float]] = {True: [], False: []}
        for stride in strides:
            if joint in _BALANCED_JOINTS and side in (stride.side, ""):
                mean = sample_between(angle, paths.times, stride.strike, stride.end).mean()
                if np.isfinite(mean):
                    means[bool(faces_right[paths.sample_at(stride.strike)])].append(mean)
        if all(means.values()):
            half_gap = (np.mean(means[True]) - np.mean(means[False])) / 2
            balanced[joint, side] = angle - np.where(faces_right, half_gap, -half_gap)
    return balanced
