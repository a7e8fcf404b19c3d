"""Take from a walk that was filmed side-on the noise that no skeleton could have made."""

import itertools
from dataclasses import replace

import numpy as np

from limbwise.analysis.gait.filtering import nan_gaussian_filter
from limbwise.arrays import Floats
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import LEGS, Trajectories

_PELVIS_SECONDS, _SEGMENT_SECONDS = 0.25, 0.5
_GIVE, _ROUNDS = (0.3, 1, 1), 5
"""How readily a hip, a knee and an ankle move. The hips have been smoothed the most."""


def enforce_segment_lengths(paths: Trajectories) -> Trajectories:
    paths = _with_rigid_pelvis(paths)
    legs = {name: path for leg in LEGS.values() for name, path in _rigid_leg(paths, leg).items()}
    return replace(paths, points={**paths.points, **legs})


def _with_rigid_pelvis(paths: Trajectories) -> Trajectories:
    """One hip hides the other, so the gap between them changes only slowly."""
    left, right = paths.trajectory("left_hip"), paths.trajectory("right_hip")
    excess = np.nan_to_num(left - right - nan_gaussian_filter(left - right, _PELVIS_SECONDS * paths.fps)) / 2
    return replace(paths, points={**paths.points, "left_hip": left - excess, "right_hip": right + excess})


def _rigid_leg(paths: Trajectories, leg: Limb) -> dict[str, Floats]:
    """Each segment keeps a length of its own. A limb's end and a blade's tip can give, so they are left alone."""
    hip, *lower = leg.joints
    names = [hip, *(paths.first_well_seen(joint, leg.device_joints[joint]) for joint in lower)]
    joints = {name: paths.trajectory(name).copy() for name in itertools.takewhile(bool, names) if name}
    segments = list(itertools.pairwise(joints.values()))
    usual = [
        nan_gaussian_filter(np.linalg.norm(end - start, axis=1), _SEGMENT_SECONDS * paths.fps)
        for start, end in segments
    ]
    for _ in range(_ROUNDS):
        for (start, end), wanted, gives in zip(segments, usual, itertools.pairwise(_GIVE), strict=False):
            length = np.linalg.norm(end - start, axis=1).clip(1e-9)
            excess = np.nan_to_num((end - start) * (1 - wanted / length)[:, None]) / sum(gives)
            start += gives[0] * excess
            end -= gives[1] * excess
    return joints
