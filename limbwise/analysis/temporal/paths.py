"""Fit a smooth path, without lag, to a point's places in consecutive frames."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solveh_banded

from limbwise.analysis.temporal.evidence import Stretch, measure_distance
from limbwise.arrays import Bitmap, Floats

_PLACE_SD = 0.01
"""The error of a place that has a weight of 1."""
_STEP_SD = 0.008
_STEP_SD_PER_STEP = 0.5
"""The error of an expected step at the usual frame rate, and how much it grows with that step's length."""
_ACCELERATION_SD = 0.016
_LABEL_WEIGHT = 1e8
_MIN_WEIGHT = 1e-4
_OUTLIER_DISTANCE = 0.1
"""A place this far from the path counts half."""
_ROBUST_PASSES = 3


@dataclass(frozen=True)
class PointPath:
    """One point through the frames."""

    places: Floats
    scores: Floats
    """The chance that each place is about right."""
    support: Floats
    """How far the model or a label vouches for each place. It is low where a point is placed from other frames."""


def measure_steps(places: Floats, stretch: Stretch) -> Floats:
    """Return (frames - 1) x 2: how the picture moves at a path's place in each frame."""
    steps = np.zeros((len(places) - 1, 2))
    for frame in np.flatnonzero(np.isfinite(places[:-1, 0])).tolist():
        steps[frame] = stretch.motion.carry(frame, places[frame, None], 1)[0] - places[frame]
    return steps


def fit_path(places: Floats, weights: Floats, is_fixed: Bitmap, steps: Floats, stretch: Stretch) -> Floats:
    """Return frames x 2, by robust least squares. Fixed places are met exactly, and unknown ones are bridged.

    `steps` is (frames - 1) x 2: how the point is expected to move.
    """
    sizes, time = stretch.sizes, stretch.frame_time
    is_known = np.isfinite(places[:, 0])
    if len(places) < 3 or not is_known.any():
        return places
    targets = np.nan_to_num(places)
    place_weights = np.where(is_fixed, _LABEL_WEIGHT, np.maximum(weights, _MIN_WEIGHT) * is_known)
    place_weights = place_weights * min(time, 1) / _PLACE_SD**2
    speeds = measure_distance(steps, np.zeros(2)) / sizes[1:] / time
    step_weights = 1 / (_STEP_SD + _STEP_SD_PER_STEP * speeds) ** 2 / time
    turn_weight = 1 / _ACCELERATION_SD**2 / time**3

    path = _solve(targets, place_weights, steps, step_weights, turn_weight)
    for _ in range(_ROBUST_PASSES - 1):
        misses = np.where(is_fixed, 0, measure_distance(path, targets)) / (_OUTLIER_DISTANCE * sizes)
        step_misses = measure_distance(np.diff(path, axis=0), steps) / (_OUTLIER_DISTANCE * time * sizes[1:])
        path = _solve(targets, place_weights / (1 + misses**2), steps, step_weights / (1 + step_misses**2), turn_weight)
    return np.where(is_fixed[:, None], places, path)


def _solve(targets: Floats, weights: Floats, steps: Floats, step_weights: Floats, turn_weight: float) -> Floats:
    """Minimise the weighted squares of the misses in place, in step, and of the change from step to step."""
    bands = np.zeros((3, len(targets)))
    bands[0] = weights
    bands[0, :-1] += step_weights
    bands[0, 1:] += step_weights
    bands[1, :-1] -= step_weights
    turns = np.full(len(targets) - 2, turn_weight)
    bands[0] += np.convolve(turns, (1, 4, 1))
    bands[1, :-1] += np.convolve(turns, (-2, -2))
    bands[2, :-2] += turns
    right_side = weights[:, None] * targets
    right_side[:-1] -= step_weights[:, None] * steps
    right_side[1:] += step_weights[:, None] * steps
    return np.asarray(solveh_banded(bands, right_side, lower=True))
