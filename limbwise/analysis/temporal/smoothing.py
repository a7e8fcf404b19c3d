"""Take the jitter out of points' paths, without lag."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from limbwise.arrays import Bitmap, Floats

_SECONDS = 0.05
_LABEL_WEIGHT = 10
_OUTLIER = 0.03
"""In the person's heights. A point this far from its neighbours' path counts half."""


def smooth_points(places: Floats, scores: Floats, labelled: Bitmap, size: float, fps: float) -> Floats:
    """Fit a parabola round each frame, looking as far back as ahead, and return its value there.

    `places` is frames x points x 2, NaN where a frame lacks the point. Sure points and labels count more, and
    outliers less. Each point is fitted to its own path alone, so an end is never drawn towards a joint.
    """
    sigma = _SECONDS * fps
    reach = round(2.5 * sigma)
    if reach < 2:
        return places
    known = np.isfinite(places[..., 0])
    values = np.nan_to_num(places)
    trust = np.where(labelled, _LABEL_WEIGHT, np.clip(scores, 0.05, 1)) * known
    # The first pass leaves each frame out of its own fit, so that a wild one cannot vouch for itself.
    fit = _fitted(values, trust, 1.5 * sigma, round(1.5 * reach), own=0)
    for _ in range(2):
        strays = np.linalg.norm(values - fit, axis=-1) / (_OUTLIER * size)
        fit = _fitted(values, np.where(labelled, trust, trust / (1 + strays**2)), sigma, reach, own=1)
    return np.where((known & ~labelled)[..., None], fit, places)


def _fitted(values: Floats, trust: Floats, sigma: float, reach: int, own: float) -> Floats:
    times = np.arange(-reach, reach + 1) / sigma
    powers, bell = times[:, None] ** np.arange(3), np.exp(-(times**2) / 2)
    bell[reach] = own
    weights, near = (
        sliding_window_view(np.pad(part, [(reach, reach), *[(0, 0)] * (part.ndim - 1)]), len(times), 0)
        for part in (trust, values)
    )
    weights = weights * bell
    normal = np.einsum("fpw,wi,wj->fpij", weights, powers, powers, optimize=True) + 1e-5 * np.eye(3)
    moments = np.einsum("fpw,wi,fpxw->fpix", weights, powers, near - values[..., None], optimize=True)
    return np.asarray(values + np.linalg.solve(normal, moments)[:, :, 0])
