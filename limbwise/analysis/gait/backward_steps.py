"""Find where a person steps backwards. It is read from their legs, so a treadmill or a moving camera does not matter.

The foot in the air is the higher one. In forward gait it gains on the other, and in backward gait it falls behind.
"""

import numpy as np

from limbwise.analysis.gait.filtering import differentiate, nan_gaussian_filter
from limbwise.analysis.gait.heading import estimate_heading, measure_leg_length
from limbwise.arrays import Bitmap, Floats
from limbwise.core.trajectories import Trajectories
from limbwise.core.vectors import dot

_SMOOTHING_SECONDS = 0.5
_MAX_CORRELATION = -0.25
_MIN_SPEED = 0.5
"""Of one foot against the other, as a root mean square in leg lengths a second."""


def find_backward_steps(paths: Trajectories) -> Bitmap:
    """Return the samples in which the person goes backwards. `paths` must be filtered already."""

    def average(values: Floats) -> Floats:
        return nan_gaussian_filter(values, _SMOOTHING_SECONDS * paths.fps)

    apart = (paths.foot("left") - paths.foot("right")) / (measure_leg_length(paths) or np.nan)
    gain = dot(differentiate(apart, paths.fps), estimate_heading(paths))
    rise = apart[:, 1] - average(apart[:, 1])
    usual_gain, usual_rise = (np.sqrt(average(values**2)) for values in (gain, rise))
    return np.asarray((average(gain * rise) < _MAX_CORRELATION * usual_gain * usual_rise) & (usual_gain > _MIN_SPEED))
