"""Summarise an angle over time as its least and greatest values, and its peak speed."""

from dataclasses import dataclass

import numpy as np

from limbwise.analysis.gait.angles import differentiate_angle
from limbwise.analysis.gait.strides import Stride
from limbwise.arrays import Floats
from limbwise.core.trajectories import Trajectories

_MIN_SEEN_FRACTION = 0.9
"""Of a stride. With more of it missing, an extreme may be missing too."""
_MIN_SEEN_FRACTION_WITHOUT_STRIDES = 0.5


@dataclass(frozen=True)
class RangeOfMotion:
    """An angle's extremes in degrees, and its peak speed in degrees a second."""

    minimum: float
    maximum: float
    peak_speed: float
    strides: int
    """How many strides these are the means of. With 0, they are of the whole recording."""
    spread: float
    """The greater of the two extremes' SDs between those strides."""


def compute_range_of_motion(angle: Floats, paths: Trajectories, strides: list[Stride]) -> RangeOfMotion | None:
    """Return the mean of the strides' extremes or, without strides, the recording's. None if too little is seen."""
    speed = abs(differentiate_angle(angle, paths.fps))
    is_known = np.isfinite(angle)
    if strides:
        spans = [slice(paths.sample_at(stride.strike), paths.sample_at(stride.end) + 1) for stride in strides]
        spans = [span for span in spans if is_known[span].mean() >= _MIN_SEEN_FRACTION]
    else:
        present = np.isfinite(paths.midpoint("hip")[:, 0]).sum()
        spans = [slice(None)] if is_known.sum() >= max(_MIN_SEEN_FRACTION_WITHOUT_STRIDES * present, 1) else []
    if not spans:
        return None
    extremes = [(np.nanmin(angle[span]), np.nanmax(angle[span]), np.fmax.reduce(speed[span])) for span in spans]
    minimum, maximum, peak_speed = np.mean(extremes, 0).tolist()
    spread = float(np.std(extremes, 0, ddof=1)[:2].max()) if len(spans) > 1 else 0
    return RangeOfMotion(minimum, maximum, peak_speed, len(spans) if strides else 0, spread)
