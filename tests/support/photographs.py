"""Made-up pictures that have nothing to do with each other."""

import cv2
import numpy as np

from tests.support.helpers import save_folder


def save_photographs(folder, count=4):
    """Save pictures of 320 x 180, each with its own blotches and brightness."""
    random = np.random.default_rng(0)
    blotches = [random.integers(0, 100, (9, 16, 3), np.uint8) + 120 * (number % 2) for number in range(count)]
    return save_folder(folder, [cv2.resize(picture, (320, 180)) for picture in blotches])
