"""What is known of a person through a stretch of frames, as arrays. Places are in pixels, and NaN where unknown."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from limbwise.analysis.temporal.motion import Motion
from limbwise.arrays import Bitmap, Floats

USUAL_FPS = 30
"""The settings are for video at this rate, and are scaled to others."""


@dataclass(frozen=True)
class Stretch:
    """Consecutive frames of one track, with no cut between them."""

    sizes: Floats
    """The person's height in each frame, in pixels. Distances in the settings are fractions of it."""
    fps: float
    motion: Motion

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def frame_time(self) -> float:
        """How long a frame lasts, in frames at the usual rate."""
        return USUAL_FPS / self.fps


@dataclass(frozen=True)
class PointEvidence:
    """What the model and the user say of one point."""

    peaks: Floats
    """Frames x peaks x 2: the model's candidates, its own choice first."""
    scores: Floats
    """Frames x peaks, with 0 where there is no peak."""
    labels: Floats
    """Frames x 2."""

    @property
    def is_labelled(self) -> Bitmap:
        return np.asarray(np.isfinite(self.labels[:, 0]))

    def measure_support(self, places: Floats, radii: Floats) -> Floats:
        """Return frames x places: the score that the model gives to each of frames x places x 2."""
        nearness = measure_nearness(places[:, :, None], self.peaks[:, None], radii[:, None, None])
        return np.asarray((nearness * self.scores[:, None]).max(-1))


def measure_distance(first: Floats, second: Floats) -> Floats:
    difference = first - second
    return np.asarray(np.hypot(difference[..., 0], difference[..., 1]))


def measure_nearness(first: Floats, second: Floats, radius: Floats | float) -> Floats:
    """Return a Gaussian of the distance: 1 for the same place, and 0 where either is unknown."""
    exponent = np.fmin((measure_distance(first, second) / radius) ** 2 / 2, 50)
    return np.asarray(np.exp(-exponent))


def fill_gaps(values: Floats) -> Floats:
    """Interpolate over NaN along the first axis. A column with nothing known stays so."""
    frames = np.arange(len(values))
    columns = values.reshape(len(values), -1).T.copy()
    for column in columns:
        if (is_known := np.isfinite(column)).any():
            column[:] = np.interp(frames, frames[is_known], column[is_known])
    return columns.T.reshape(values.shape)


def compute_rolling_percentile(values: Floats, reach: int, percent: float) -> Floats:
    """Return a percentile of the values within `reach` of each, after filling their gaps."""
    padded = np.pad(fill_gaps(values), reach, mode="symmetric")
    return np.asarray(np.percentile(sliding_window_view(padded, 2 * reach + 1), percent, axis=1))
