"""Which way a person faces. It is read from their body, so a treadmill or a moving camera makes no difference."""

import warnings

import numpy as np

from limbwise.analysis.gait.filtering import nan_gaussian_filter
from limbwise.arrays import Floats
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import LEGS, SIDES, Trajectories

UP = np.array([0.0, 1.0, 0.0])
_SECONDS = 0.35


def unit_vectors(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, np.nan))


def dot(first: Floats, second: Floats) -> Floats:
    return np.asarray((first * second).sum(-1))


def finite_median(values: Floats) -> float:
    """Return the median, or NaN where there is none."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return float(np.nanmedian(values))


def leg_length(paths: Trajectories) -> float:
    """Return the longer leg's, from hip to foot."""
    reaches = [np.linalg.norm(paths.foot(side) - paths.midpoint("hip"), axis=1) for side in SIDES]
    return float(np.fmax.reduce(list(map(finite_median, reaches))))


def estimate_heading(paths: Trajectories) -> Floats:
    """Return a level direction for each sample. In a picture it is left or right, and in 3D square to the hips."""
    bends = _bends(paths)
    if paths.is_2d:
        return np.where(nan_gaussian_filter(bends[:, 2], _SECONDS * paths.fps)[:, None] < 0, [-1.0, 0, 0], [1.0, 0, 0])
    hips, shoulders = (
        paths.trajectory(f"right_{joint}") - paths.trajectory(f"left_{joint}") for joint in ("hip", "shoulder")
    )
    right = unit_vectors(
        nan_gaussian_filter(np.where(np.isnan(hips), shoulders, hips) * [1, 0, 1], _SECONDS * paths.fps)
    )
    is_mirrored = np.nanmean([0, *dot(bends, right)]) < -0.05
    return np.cross(UP, -right if is_mirrored else right)


def _bends(paths: Trajectories) -> Floats:
    """Knees, elbows, toes and the nose each bend one way. The sum of their axes points to the person's right."""
    thorax, votes = paths.midpoint("shoulder"), []
    for limb in Limb:
        root, middle, far = paths.limb_chain(limb)
        votes.append(np.cross(unit_vectors(far - middle), unit_vectors(middle - root)) * (-0.3 if limb.is_arm else 1))
    for side, leg in LEGS.items():
        _, knee, ankle = paths.limb_chain(leg)
        votes.append(
            0.5
            * np.cross(
                unit_vectors(paths.trajectory(f"{side}_toe") - paths.trajectory(f"{side}_heel")),
                unit_vectors(knee - ankle),
            )
        )
    votes.append(
        np.cross(unit_vectors(paths.trajectory("nose") - thorax), unit_vectors(thorax - paths.midpoint("hip")))
    )
    return np.asarray(np.nansum(votes, 0))
