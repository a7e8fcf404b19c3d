"""Choose the frames of a clip that fill one of the lifter's windows."""

import numpy as np

from limbwise.arrays import Indices

LIFTER_FPS = 30
"""Every clip is resampled to this frame rate."""

MAX_PADDING_IN_TRAINING = 30
MAX_PADDING_IN_INFERENCE = 18
"""Up to this many frames beyond a clip's end are filled with its last frame: 1 s in training, and 0.6 s otherwise."""


def window_frames(count: int, middle: int, length: int, max_padding: int = MAX_PADDING_IN_INFERENCE) -> Indices:
    """Return the `length` frame numbers of the window round frame `middle`, in a clip of `count` frames.

    Where more than `max_padding` frames are missing at an end, the gap is filled with a copy of the nearest frames,
    which G-SFormer's paper calls data rolling.
    """
    half = length // 2
    frames = np.arange(middle - half, middle + half + 1).clip(0, count - 1)

    missing_before = half - middle
    if missing_before > max_padding:
        copied = min(middle, missing_before)
        frames[missing_before - copied : missing_before] = np.arange(copied)

    frames_after = count - 1 - middle
    missing_after = half - frames_after
    if missing_after > max_padding:
        copied = min(frames_after, missing_after)
        first = length - missing_after
        frames[first : first + copied] = np.arange(count - copied, count)
    return frames
