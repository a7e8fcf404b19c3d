"""Dense optical flow between two small crops."""

from functools import lru_cache

import cv2
import numpy as np

from limbwise.arrays import Floats, Image


def measure_flow(first: Image, second: Image) -> Floats:
    """Return rows x columns x 2: how far, in x and y, each pixel of one grey crop moves to its place in another."""
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    estimator.setFinestScale(0)
    estimator.setVariationalRefinementIterations(0)
    flow: Floats = estimator.calc(first, second, None)  # type: ignore[call-overload]
    return flow


def resize_flow(flow: Floats, size: tuple[int, int]) -> Floats:
    """Return the same motion on a grid of this width and height, in that grid's pixels."""
    scales = np.divide(size, flow.shape[1::-1])
    return np.asarray(cv2.transform(cv2.resize(flow, size), np.diag(scales)))


@lru_cache(maxsize=8)
def list_pixels(size: tuple[int, int]) -> Floats:
    """Return rows x columns x 2: each pixel's own x and y. The array is shared, so it must not be changed."""
    return np.ascontiguousarray(np.indices(size[::-1], np.float32)[::-1].transpose(1, 2, 0))


def sample(values: Floats | Image, places: Floats) -> Floats:
    """Return a map's values at rows x columns x 2 places, in the map's own type. Its edges extend outwards."""
    return np.asarray(cv2.remap(values, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
