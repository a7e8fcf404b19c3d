"""Blur a picture as motion does."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray


def smear(picture: NDArray[Any], x: int, y: int) -> NDArray[Any]:
    """Blur a picture along a line that reaches this many pixels either way."""
    reach = max(abs(x), abs(y))
    kernel = np.zeros((2 * reach + 1,) * 2, np.float32)
    cv2.line(kernel, (reach - x, reach - y), (reach + x, reach + y), (1,))
    return np.asarray(cv2.filter2D(picture, -1, kernel / kernel.sum()))
