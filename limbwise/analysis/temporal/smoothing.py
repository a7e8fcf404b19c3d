"""Smooth the jitter out of keypoints' trajectories without lag, by robust local regression."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from limbwise.arrays import Bitmap, Floats

_SIGMA_SECONDS = 0.05
_REACH_IN_SIGMAS = 2.5
_MIN_REACH_FRAMES = 2
"""With fewer frames on either side, a parabola passes through every point."""
_FIRST_PASS_WIDENING = 1.5
_ROBUST_PASSES = 2
_LABEL_WEIGHT = 10
_MIN_WEIGHT = 0.05
_OUTLIER_DISTANCE = 0.03
"""As a fraction of the person's size. A point this far from its neighbours' path counts half."""
_RIDGE = 1e-5


def smooth_points(points: Floats, scores: Floats, labelled: Bitmap, size: float, fps: float) -> Floats:
    """Fit a parabola round each frame, looking as far back as ahead, and return its value there.

    `points` is frames x keypoints x 2 in pixels, with NaN where a frame lacks one. `scores` and `labelled` are
    frames x keypoints, and `size` is the person's height in pixels. Confident points and labels count more, and
    outliers less. Labels do not move. Each keypoint is fitted alone, so a limb end is never drawn towards a joint.
    """
    sigma = _SIGMA_SECONDS * fps
    reach = round(_REACH_IN_SIGMAS * sigma)
    if reach < _MIN_REACH_FRAMES:
        return points
    known = np.isfinite(points[..., 0])
    values = np.nan_to_num(points)
    weights = np.where(labelled, _LABEL_WEIGHT, np.clip(scores, _MIN_WEIGHT, 1)) * known
    # The first pass leaves each frame out of its own fit, so that an outlier cannot pull the fit onto itself.
    wide_reach = round(_FIRST_PASS_WIDENING * reach)
    fit = _fit_parabolas(values, weights, _FIRST_PASS_WIDENING * sigma, wide_reach, centre_weight=0)
    for _ in range(_ROBUST_PASSES):
        residuals = np.linalg.norm(values - fit, axis=-1) / (_OUTLIER_DISTANCE * size)
        robust_weights = np.where(labelled, weights, weights / (1 + residuals**2))
        fit = _fit_parabolas(values, robust_weights, sigma, reach, centre_weight=1)
    return np.where((known & ~labelled)[..., None], fit, points)


def _fit_parabolas(values: Floats, weights: Floats, sigma: float, reach: int, centre_weight: float) -> Floats:
    """Solve a weighted least-squares fit for each frame and keypoint. `sigma` and `reach` are in frames."""
    times = np.arange(-reach, reach + 1) / sigma
    powers = times[:, None] ** np.arange(3)
    kernel = np.exp(-(times**2) / 2)
    kernel[reach] = centre_weight
    window_weights = _slide_window(weights, reach) * kernel
    offsets = _slide_window(values, reach) - values[..., None]
    # The axes are f: frame, p: keypoint, w: place in the window, i and j: power, x: coordinate.
    normal = np.einsum("fpw,wi,wj->fpij", window_weights, powers, powers, optimize=True) + _RIDGE * np.eye(3)
    moments = np.einsum("fpw,wi,fpxw->fpix", window_weights, powers, offsets, optimize=True)
    return np.asarray(values + np.linalg.solve(normal, moments)[:, :, 0])


def _slide_window(values: Floats, reach: int) -> Floats:
    """Add a last axis that holds each frame's neighbours, with zeros beyond the ends."""
    padding = [(reach, reach)] + [(0, 0)] * (values.ndim - 1)
    return sliding_window_view(np.pad(values, padding), 2 * reach + 1, 0)
