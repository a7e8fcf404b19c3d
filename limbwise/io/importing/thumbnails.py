"""Small grey copies of pictures, by which they are compared whatever their size, compression and tones."""

import cv2
import numpy as np
from numpy.typing import NDArray

from limbwise.arrays import Floats, Image

SIDE = 96
Thumbnails = NDArray[np.uint8]
"""SIDE x SIDE, or a stack of those."""

_FLAT_VARIANCE = 16
"""In grey levels squared. It keeps the noise of a blank picture from being magnified."""
_BRIGHTNESS_WEIGHT = 0.3 / 255
_MAX_LOCAL_DIFFERENCE = 24
_MAX_DIFFERENCE_IN_A_SCENE = 14


def make_thumbnail(image: Image) -> Thumbnails:
    """Squeeze an RGB picture of any shape into a grey square."""
    grey = cv2.cvtColor(np.ascontiguousarray(image), cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA), np.uint8)


def describe_thumbnails(thumbnails: Thumbnails, shrink: int = 1) -> Floats:
    """Return a vector for each of a stack, which contrast does not change and brightness hardly does."""
    side = SIDE // shrink
    cells = thumbnails.reshape(-1, side, shrink, side, shrink)
    values = (cells.mean(axis=(2, 4), dtype=np.float32) if shrink > 1 else cells.astype(np.float32)).reshape(
        -1, side * side
    )
    means = values.mean(axis=1, keepdims=True)
    spreads = np.sqrt(values.var(axis=1, keepdims=True) + _FLAT_VARIANCE)
    return np.hstack([(values - means) / (spreads * side), means * _BRIGHTNESS_WEIGHT])


def measure_distances(first: Floats, second: Floats) -> Floats:
    """Return the squared distance of each vector to each other: 0 for the same picture, about 2 for unrelated ones."""
    squares = np.einsum("ij,ij->i", first, first)[:, None] + np.einsum("ij,ij->i", second, second)
    distances: Floats = np.maximum(squares - 2 * first @ second.T, 0)
    return distances


def is_same_picture(picture: Thumbnails, frame: Thumbnails) -> bool:
    """Say whether they agree in every small patch. Two moments from one fixed camera agree in all but a few."""
    _, levels, counts = np.unique(picture.ravel(), return_inverse=True, return_counts=True)
    middle_ranks = np.cumsum(counts) - (counts + 1) // 2
    in_frames_tones = np.sort(frame.ravel())[middle_ranks][levels].reshape(frame.shape)
    difference = cv2.blur(in_frames_tones.astype(np.float32) - frame, (3, 3))
    return bool(np.abs(difference).max() <= _MAX_LOCAL_DIFFERENCE)


def is_same_scene(first: Thumbnails, second: Thumbnails) -> bool:
    """Say whether most of one picture is as in the other, as it is in nearby frames of a video."""
    difference = first.astype(np.float32) - second
    return bool(np.median(np.abs(difference - np.median(difference))) <= _MAX_DIFFERENCE_IN_A_SCENE)
