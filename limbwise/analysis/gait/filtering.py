"""Smooth paths without lag, and leave their long gaps open."""

from dataclasses import replace

import numpy as np
from scipy import interpolate, ndimage, signal

from limbwise.arrays import Bitmap, Floats
from limbwise.core.trajectories import Trajectories

CUTOFF, LONGEST_BRIDGE = 6, 0.15
"""In hertz, and in seconds."""


def find_runs(mask: Bitmap) -> list[slice]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    return [slice(start, stop) for start, stop in edges.tolist()]


def lowpass_filter(paths: Trajectories, cutoff: float = CUTOFF, at_hips: float | None = None) -> Trajectories:
    cutoffs = dict.fromkeys(("left_hip", "right_hip"), at_hips or cutoff)
    points = {
        name: _smooth(_bridged(path, paths.fps), paths.fps, cutoffs.get(name, cutoff))
        for name, path in paths.points.items()
    }
    return replace(paths, points=points)


def nan_gaussian_filter(values: Floats, samples: float) -> Floats:
    """Return a Gaussian mean along the first axis, which passes over gaps. It is NaN far from any value."""
    sums, weights = (
        ndimage.gaussian_filter1d(part, samples, 0, mode="constant")
        for part in (np.nan_to_num(values), np.isfinite(values).astype(float))
    )
    return np.asarray(sums / np.where(weights > 0, weights, np.nan))


def differentiate(values: Floats, fps: float) -> Floats:
    """Return the change in a second, within each stretch that has values."""
    result = np.full(values.shape, np.nan)
    for run in find_runs(np.isfinite(values.reshape(len(values), -1).sum(1))):
        if run.stop - run.start > 2:
            result[run] = fps * np.gradient(values[run], axis=0, edge_order=2)
    return result


def _bridged(path: Floats, rate: float) -> Floats:
    path, known = path.astype(float), np.isfinite(path.sum(1))
    path[~known] = np.nan
    gaps = [gap for gap in find_runs(~known) if gap.start > 0 and gap.stop < len(path)]
    if gaps := [gap for gap in gaps if gap.stop - gap.start <= LONGEST_BRIDGE * rate]:
        missing = np.r_[*gaps]
        path[missing] = interpolate.PchipInterpolator(np.flatnonzero(known), path[known])(missing)
    return path


def _smooth(path: Floats, rate: float, cutoff: float) -> Floats:
    """A second-order Butterworth filter, forwards and backwards."""
    if rate > 2.2 * cutoff:
        sections = signal.butter(2, cutoff, fs=rate, output="sos")
        for run in find_runs(np.isfinite(path[:, 0])):
            if (length := run.stop - run.start) > 0.2 * rate:
                path[run] = signal.sosfiltfilt(sections, path[run], 0, padlen=min(length - 1, round(0.4 * rate)))
    return path
