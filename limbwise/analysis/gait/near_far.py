"""Remove the bias between the leg that is nearer to a camera at the side, and the one that is further away."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from limbwise.analysis.gait.angles import Angles
from limbwise.analysis.gait.filtering import differentiate, find_runs, fit_local_line, nan_gaussian_filter
from limbwise.analysis.gait.heading import estimate_heading, measure_leg_length
from limbwise.analysis.gait.strides import Stride, sample_between
from limbwise.arrays import Floats
from limbwise.core.trajectories import LEGS, Trajectories
from limbwise.core.vectors import finite_median

_FOCAL_LENGTH = 0.8
"""A phone's main camera's, in lengths of the picture's longer side."""
# How far each lies beside the body's middle plane in walking, in leg lengths.
_SHOULDER_OFFSET = 0.2
_HIP_OFFSET = 0.1
_KNEE_OFFSET = 0.09
_FOOT_OFFSET = 0.06
_TURN_SECONDS = 0.2
_COURSE_SECONDS = 1
_MIN_TRAVEL_SPEED = 0.3
"""In leg lengths a second."""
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


def align_hips(paths: Trajectories, course_degrees: Floats) -> Trajectories:
    """Put the hips as far apart as the person's course makes them. `paths` must be free of parallax.

    One hip hides the other, and a model that guesses it a few centimetres ahead makes the two knees differ by 10°.
    """
    left, right = (paths.trajectory(f"{side}_hip") for side in LEGS)
    wanted = 2 * _HIP_OFFSET * measure_leg_length(paths) * np.sin(np.radians(np.nan_to_num(course_degrees)))
    excess = np.nan_to_num((right - left)[:, 0] - wanted)[:, None] * [0.5, 0, 0]
    return replace(paths, points={**paths.points, "left_hip": left + excess, "right_hip": right - excess})


def measure_shoulder_turn(paths: Trajectories, picture_size: tuple[int, int]) -> Floats:
    """Return what `measure_course` does, from the gap between the shoulders. It needs no travel, but is rougher."""
    gaps = (paths.trajectory("right_shoulder") - paths.trajectory("left_shoulder"))[:, 0]
    aside = (paths.midpoint("shoulder") - find_picture_centre(picture_size))[:, 0] / (_FOCAL_LENGTH * max(picture_size))
    sines = gaps / (2 * _SHOULDER_OFFSET * measure_leg_length(paths)) - estimate_heading(paths)[:, 0] * aside
    return np.asarray(np.degrees(np.arcsin(nan_gaussian_filter(sines, _COURSE_SECONDS * paths.fps).clip(-1, 1))))


def measure_course(paths: Trajectories, picture_size: tuple[int, int], background_shift: Floats | None) -> Floats:
    """Return the degrees by which the person heads away from the camera, from how they shrink as they cross it.

    It is NaN while they do not travel across the picture.
    """
    pelvis = paths.midpoint("hip")
    chains = [paths.limb_chain(leg) for leg in LEGS.values()]
    bones = [paths.midpoint("shoulder") - pelvis, *(end - start for chain in chains for start, end in pairwise(chain))]
    logs = np.log(np.linalg.norm(bones, axis=-1).clip(1e-6))
    log_sizes = np.ma.masked_invalid([log - finite_median(log) for log in logs]).mean(0).filled(np.nan)
    across = pelvis[:, 0] - (0 if background_shift is None else background_shift[:, 0])
    heading = estimate_heading(paths)[:, 0]
    shrinking, travel = np.full((2, len(paths)), np.nan)
    for run in (*find_runs(heading > 0), *find_runs(heading < 0)):
        shrinking[run], travel[run] = (
            differentiate(fit_local_line(values[run], _COURSE_SECONDS * paths.fps), paths.fps)
            for values in (-log_sizes, across)
        )
    sideways = travel + (pelvis - find_picture_centre(picture_size))[:, 0] * shrinking
    is_travelling = abs(sideways) > _MIN_TRAVEL_SPEED * measure_leg_length(paths)
    slopes = _FOCAL_LENGTH * max(picture_size) * shrinking / np.where(is_travelling, sideways, np.nan)
    return np.asarray(heading * np.degrees(np.arctan(slopes)))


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
