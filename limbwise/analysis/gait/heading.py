"""Estimate which way a person faces. It is read from their body, so a treadmill or a moving camera does not matter."""

import numpy as np

from limbwise.analysis.gait.filtering import nan_gaussian_filter
from limbwise.arrays import Floats
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import LEGS, SIDES, Trajectories
from limbwise.core.vectors import UP, dot, finite_median, unit_vectors

_SMOOTHING_SECONDS = 0.35
_ELBOW_VOTE = -0.3
"""Against 1 for a knee. An elbow bends the other way, and is less reliable."""
_FOOT_VOTE = 0.5
_MIRRORED_BELOW = -0.05
"""If the joints' bends disagree with the hips' left and right by more than this, the recording is a mirror image."""


def measure_leg_length(paths: Trajectories) -> float:
    """Return the longer leg's median distance from the pelvis to the foot, in the trajectories' unit."""
    pelvis = paths.midpoint("hip")
    lengths = [finite_median(np.linalg.norm(paths.foot(side) - pelvis, axis=1)) for side in SIDES]
    return float(np.fmax.reduce(lengths))


def estimate_heading(paths: Trajectories) -> Floats:
    """Return samples x 3: a level unit vector. In a picture it points left or right, and in 3D square to the hips."""
    sigma = _SMOOTHING_SECONDS * paths.fps
    bend_axes = _sum_bend_axes(paths)
    if paths.is_2d:
        faces_left = nan_gaussian_filter(bend_axes[:, 2], sigma)[:, None] < 0
        return np.where(faces_left, [-1.0, 0, 0], [1.0, 0, 0])
    across_hips = paths.trajectory("right_hip") - paths.trajectory("left_hip")
    across_shoulders = paths.trajectory("right_shoulder") - paths.trajectory("left_shoulder")
    level = np.where(np.isnan(across_hips), across_shoulders, across_hips) * [1, 0, 1]
    right = unit_vectors(nan_gaussian_filter(level, sigma))
    is_mirrored = np.nanmean([0, *dot(bend_axes, right)]) < _MIRRORED_BELOW
    return np.cross(UP, -right if is_mirrored else right)


def _sum_bend_axes(paths: Trajectories) -> Floats:
    """Return samples x 3. Knees, elbows, toes and the nose each bend one way, so this points to the person's right."""
    votes = []
    for limb in Limb:
        root, middle, far = paths.limb_chain(limb)
        axis = np.cross(unit_vectors(far - middle), unit_vectors(middle - root))
        votes.append(axis * (_ELBOW_VOTE if limb.is_arm else 1))
    for side, leg in LEGS.items():
        _, knee, ankle = paths.limb_chain(leg)
        sole = paths.trajectory(f"{side}_toe") - paths.trajectory(f"{side}_heel")
        votes.append(_FOOT_VOTE * np.cross(unit_vectors(sole), unit_vectors(knee - ankle)))
    thorax = paths.midpoint("shoulder")
    votes.append(
        np.cross(unit_vectors(paths.trajectory("nose") - thorax), unit_vectors(thorax - paths.midpoint("hip")))
    )
    return np.asarray(np.nansum(votes, 0))
