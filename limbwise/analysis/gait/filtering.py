"""Filter and differentiate trajectories that have gaps. Nothing here lags, and long gaps stay open."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy import interpolate, ndimage, signal

from limbwise.arrays import Bitmap, Floats
from limbwise.core.trajectories import Trajectories

CUTOFF_HZ = 6
MAX_INTERPOLATED_GAP_SECONDS = 0.15
"""In seconds: the longest gap that is interpolated."""
_BUTTERWORTH_ORDER = 2
_MIN_FPS_PER_CUTOFF = 2.2
"""The cutoff must lie a little below the Nyquist frequency. Slower recordings are not filtered."""
_MIN_FILTERED_SECONDS = 0.2
_PADDING_SECONDS = 0.4


def find_runs(mask: Bitmap) -> list[slice]:
    """Return each stretch of consecutive true values."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    return [slice(start, stop) for start, stop in edges.tolist()]


def lowpass_filter(paths: Trajectories, cutoff: float = CUTOFF_HZ, hip_cutoff: float | None = None) -> Trajectories:
    """Interpolate short gaps, and apply a Butterworth filter forwards and backwards. The cutoffs are in hertz."""
    cutoffs = dict.fromkeys(("left_hip", "right_hip"), hip_cutoff or cutoff)
    points = {name: interpolate_gaps(path, paths.fps) for name, path in paths.points.items()}
    alike = defaultdict(list)  # Points with the same cutoff and gaps are filtered together, which is much quicker.
    for name, path in points.items():
        alike[cutoffs.get(name, cutoff), np.isnan(path[:, 0]).tobytes()].append(name)
    for (hertz, _), names in alike.items():
        filtered = _apply_butterworth(np.hstack([points[name] for name in names]), paths.fps, hertz)
        points.update(zip(names, np.hsplit(filtered, len(names)), strict=True))
    return replace(paths, points=points)


def nan_gaussian_filter(values: Floats, sigma: float) -> Floats:
    """Return a Gaussian mean along the first axis, passing over NaN. `sigma` is in samples.

    The result is NaN far from any value.
    """
    sums = ndimage.gaussian_filter1d(np.nan_to_num(values), sigma, 0, mode="constant")
    weights = ndimage.gaussian_filter1d(np.isfinite(values).astype(float), sigma, 0, mode="constant")
    return np.asarray(sums / np.where(weights > 0, weights, np.nan))


def fit_local_line(values: Floats, sigma: float) -> Floats:
    """As `nan_gaussian_filter` for one value a sample, but a steady rise or fall is kept up to the ends."""
    samples = np.where(np.isfinite(values), np.arange(len(values)), np.nan)
    mean_sample = nan_gaussian_filter(samples, sigma)
    mean_value = nan_gaussian_filter(values, sigma)
    variance = nan_gaussian_filter(samples**2, sigma) - mean_sample**2
    covariance = nan_gaussian_filter(samples * values, sigma) - mean_sample * mean_value
    slope = covariance / np.maximum(variance, (sigma / 2) ** 2)
    return np.asarray(mean_value + slope * (np.arange(len(values)) - mean_sample))


def retime(paths: Trajectories, slowdown: float) -> Trajectories:
    """Return the trajectories of a recording that plays this many times too slowly, in real time."""
    return replace(paths, fps=paths.fps * slowdown, start=paths.start / slowdown)


def differentiate(values: Floats, fps: float) -> Floats:
    """Return the change per second along the first axis, within each stretch of three or more samples."""
    derivative = np.full(values.shape, np.nan)
    is_known = np.isfinite(values.reshape(len(values), -1).sum(1))
    for run in find_runs(is_known):
        if run.stop - run.start > 2:
            derivative[run] = fps * np.gradient(values[run], axis=0, edge_order=2)
    return derivative


def interpolate_gaps(path: Floats, fps: float) -> Floats:
    """Return a copy of samples x 3, with its short inner gaps filled by a monotone cubic."""
    path = path.astype(float)
    is_known = np.isfinite(path.sum(1))
    path[~is_known] = np.nan
    inner_gaps = [gap for gap in find_runs(~is_known) if gap.start > 0 and gap.stop < len(path)]
    short_gaps = [gap for gap in inner_gaps if gap.stop - gap.start <= MAX_INTERPOLATED_GAP_SECONDS * fps]
    if short_gaps:
        missing = np.r_[*short_gaps]
        path[missing] = interpolate.PchipInterpolator(np.flatnonzero(is_known), path[is_known])(missing)
    return path


def _apply_butterworth(path: Floats, fps: float, cutoff: float) -> Floats:
    """Filter each stretch of samples x coordinates in place, and return it."""
    if fps <= _MIN_FPS_PER_CUTOFF * cutoff:
        return path
    sections = signal.butter(_BUTTERWORTH_ORDER, cutoff, fs=fps, output="sos")
    for run in find_runs(np.isfinite(path[:, 0])):
        length = run.stop - run.start
        if length > _MIN_FILTERED_SECONDS * fps:
            padding = min(length - 1, round(_PADDING_SECONDS * fps))
            path[run] = signal.sosfiltfilt(sections, path[run], 0, padlen=padding)
    return path
