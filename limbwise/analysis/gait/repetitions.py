"""Find and measure the repetitions of a squat, or of sitting down and getting up."""

from dataclasses import dataclass

import numpy as np
from scipy import signal

from limbwise.analysis.gait.angles import Angles
from limbwise.analysis.gait.filtering import find_runs
from limbwise.analysis.gait.measures import MeasureFormat
from limbwise.arrays import Floats
from limbwise.core.trajectories import LEGS, SIDES, Trajectories
from limbwise.core.vectors import finite_median

REPETITION_MEASURES = {
    "descent_time": MeasureFormat("Time to go down", "s", 2, (0.1, 60)),
    "rise_time": MeasureFormat("Time to rise", "s", 2, (0.1, 60)),
    "repetition_time": MeasureFormat("Time down and up", "s", 2, (0.2, 600)),
    "depth": MeasureFormat("Depth", "% of hip height", 0, (0, 100)),
    "trunk_lean": MeasureFormat("Peak forward trunk lean", "°", 0, (-60, 120)),
    "left_knee": MeasureFormat("Peak knee flexion, left", "°", 0, (0, 165)),
    "right_knee": MeasureFormat("Peak knee flexion, right", "°", 0, (0, 165)),
    "knee_difference": MeasureFormat("Knee flexion, left less right", "°", 0, (-165, 165)),
    "left_hip": MeasureFormat("Peak hip flexion, left", "°", 0, (0, 165)),
    "right_hip": MeasureFormat("Peak hip flexion, right", "°", 0, (0, 165)),
    "hip_difference": MeasureFormat("Hip flexion, left less right", "°", 0, (-165, 165)),
}
REPETITION_TIMES = ("descent_time", "rise_time", "repetition_time")
SIDE_DIFFERENCES = ("knee_difference", "hip_difference")

_MIN_DEPTH = 0.15
"""As a fraction of the leg's length. In walking and running the hips rise and fall by less."""
_MOVING_FRACTION = 0.05
"""A movement is timed from this fraction of its travel to the same fraction short of its end."""
_MIN_RISE_SECONDS = 0.2
"""A quicker rise is a stray sample, since not even a jump leaves a squat so fast."""
_MIN_UPRIGHT = 0.85
"""A rise that leaves the hips lower than this fraction of the leg's length was not completed."""


@dataclass(frozen=True)
class Repetition:
    """One rise to standing, with the descent before it if that was recorded. Times are in seconds."""

    start: float
    end: float
    values: dict[str, float]
    """By the keys of `REPETITION_MEASURES`. What was not seen is not here."""


def find_repetitions(paths: Trajectories, angles: Angles) -> list[Repetition]:
    """Find each time that the hips rise from low down to standing. `paths` must be filtered already."""
    heights = _measure_hip_height(paths)
    repetitions = []
    for run in find_runs(np.isfinite(heights)):
        # A low sample at either end lets a recording begin or finish with the person standing.
        padded, _ = signal.find_peaks(np.r_[0, heights[run], 0], height=_MIN_UPRIGHT, prominence=_MIN_DEPTH)
        previous = None
        for top in (run.start + padded - 1).tolist():
            first = run.start if previous is None else previous
            bottom = first + int(heights[first : top + 1].argmin())
            lower_top = heights[top] if previous is None else min(heights[top], heights[previous])
            if lower_top - heights[bottom] >= _MIN_DEPTH:
                repetitions.append(_measure_repetition(paths, angles, heights, previous, (bottom, top)))
            previous = top
    return [found for found in repetitions if found.values.get("rise_time", 0) >= _MIN_RISE_SECONDS]


def _measure_hip_height(paths: Trajectories) -> Floats:
    """Return the pelvis's height above the lower foot at each sample, in lengths of a straight leg."""
    lengths = []
    for side, leg in LEGS.items():
        hip, knee, _ = paths.limb_chain(leg)
        segments = np.linalg.norm(knee - hip, axis=1) + np.linalg.norm(paths.foot(side) - knee, axis=1)
        lengths.append(finite_median(segments))
    lower_foot = np.fmin(*(paths.foot(side)[:, 1] for side in SIDES))
    return np.asarray((paths.midpoint("hip")[:, 1] - lower_foot) / (np.fmax.reduce(lengths) or np.nan))


def _measure_repetition(
    paths: Trajectories, angles: Angles, heights: Floats, previous_top: int | None, rise: tuple[int, int]
) -> Repetition:
    bottom, top = rise
    rise_start, end = (bottom + sample for sample in _time_movement(heights[bottom : top + 1]))
    start = rise_start
    values = {"rise_time": (end - rise_start) / paths.fps, "depth": 100 * (1 - heights[bottom] / heights[top])}
    if previous_top is not None:
        start, descent_end = (previous_top + sample for sample in _time_movement(-heights[previous_top : bottom + 1]))
        values["descent_time"] = (descent_end - start) / paths.fps
        values["repetition_time"] = (end - start) / paths.fps

    def find_peak(joint: str, side: str) -> float:
        angle = angles.get((joint, side))
        return np.nan if angle is None else angle[int(start) : int(end) + 1].max()

    values["trunk_lean"] = find_peak("trunk", "")
    for joint in ("knee", "hip"):
        left, right = (find_peak(joint, side) for side in SIDES)
        values |= {f"left_{joint}": left, f"right_{joint}": right, f"{joint}_difference": left - right}
    possible = {}
    for name, (_, _, _, (low, high)) in REPETITION_MEASURES.items():
        if low <= values.get(name, np.nan) <= high:
            possible[name] = float(values[name])
    return Repetition(paths.start + start / paths.fps, paths.start + end / paths.fps, possible)


def _time_movement(rising: Floats) -> tuple[float, float]:
    """Return the samples, with decimals, at which a rise from the first value to the last starts and ends."""
    progress = (rising - rising[0]) / (rising[-1] - rising[0])
    after = int(np.argmax(progress >= 1 - _MOVING_FRACTION))
    before = int(np.flatnonzero(progress[:after] <= _MOVING_FRACTION)[-1])
    start = np.interp(_MOVING_FRACTION, progress[before : before + 2], [before, before + 1])
    end = np.interp(1 - _MOVING_FRACTION, progress[after - 1 : after + 1], [after - 1, after])
    return float(start), float(end)
