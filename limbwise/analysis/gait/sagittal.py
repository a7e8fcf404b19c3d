"""Measure what is seen of a stride from the side: the knee's landmarks, the foot's angle, clearance and vaulting."""

import numpy as np

from limbwise.analysis.gait.angles import Angles
from limbwise.analysis.gait.heading import estimate_heading
from limbwise.analysis.gait.strides import Stride, sample_between
from limbwise.arrays import Floats
from limbwise.core.trajectories import SIDES, Trajectories
from limbwise.core.vectors import dot

_LOADING_END = 0.6
"""As a fraction of stance. After this the knee bends for the swing, which is not its peak in stance."""
_FOOT_FLAT = (0.25, 0.5)
"""As fractions of stance."""
_MID_SWING = (0.4, 0.75)
"""As fractions of swing. Before this, the toe is still leaving the ground."""
_SCUFF_CENTIMETRES = 1
"""A toe that seems this little below the floor is scuffing it."""
_PEAK_MARGIN = 20
"""A peak counts if this percentage of the time searched is seen on either side of it."""


class SagittalMeasures:
    """`paths` are filtered, and `metres` is the length of their unit at each sample, or NaN."""

    def __init__(self, paths: Trajectories, angles: Angles, metres: Floats) -> None:
        self._paths = paths
        self._metres = metres
        heading = estimate_heading(paths)
        self._toes = {side: paths.trajectory(f"{side}_toe") for side in SIDES}
        self._heels = {side: paths.trajectory(f"{side}_heel") for side in SIDES}
        self._knees = {side: angles.get(("knee", side), np.full(len(paths), np.nan)) for side in SIDES}
        soles = {side: self._toes[side] - self._heels[side] for side in SIDES}
        self._pitches = {side: np.degrees(np.arctan2(sole[:, 1], dot(sole, heading))) for side, sole in soles.items()}

    def measure(self, stride: Stride) -> dict[str, float]:
        """Return degrees and centimetres. What is not seen is NaN."""
        times = self._paths.times
        knee = self._knees[stride.side]
        centimetres = 100 * self._metres[self._paths.sample_at(stride.off)]
        clearance = centimetres * self._measure_clearance(stride)
        return {
            "knee_at_contact": float(np.interp(stride.strike, times, knee)),
            "knee_stance_peak": _find_peak(sample_between(knee, times, stride.strike, stride.in_stance(_LOADING_END))),
            "knee_swing_peak": _find_peak(sample_between(knee, times, stride.off, stride.in_swing(_MID_SWING[1]))),
            "foot_at_contact": float(np.interp(stride.strike, times, self._pitches[stride.side])),
            "toe_clearance": 0 if -_SCUFF_CENTIMETRES < clearance < 0 else clearance,
            "vaulting": centimetres * self._measure_heel_rise(stride),
        }

    def _measure_clearance(self, stride: Stride) -> float:
        """Return the toe's least height in mid-swing, above where it lay in the stances before and after."""
        times = self._paths.times
        heights = self._toes[stride.side][:, 1]
        start, stop = map(stride.in_stance, _FOOT_FLAT)
        before, after = (
            sample_between(heights, times, start + delay, stop + delay).mean() for delay in (0, stride.time)
        )
        if not self._paths.is_2d and np.isnan(after):  # A laboratory's floor is level, but a picture's need not be.
            after = before
        swing = sample_between(heights, times, *map(stride.in_swing, _MID_SWING))
        floor = before + (after - before) * np.linspace(*_MID_SWING, len(swing))
        return float((swing - floor).min())

    def _measure_heel_rise(self, stride: Stride) -> float:
        """Return how far the heel has risen from its lowest by mid-stance, when the other foot passes it."""
        heights = self._heels[stride.side][:, 1]
        early_stance = sample_between(heights, self._paths.times, stride.strike, stride.in_stance(0.5))
        return float(early_stance[-1] - early_stance.min())


def _find_peak(angle: Floats) -> float:
    """Return the greatest of 101 values, or NaN if a gap near it could hide a greater."""
    top = int(np.nan_to_num(angle, nan=-np.inf).argmax())
    is_mostly_seen = np.isfinite(angle).mean() > 0.5
    return float(angle[max(top - _PEAK_MARGIN, 0) : top + _PEAK_MARGIN + 1].max()) if is_mostly_seen else np.nan
