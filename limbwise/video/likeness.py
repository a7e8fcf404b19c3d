"""Tell a folder of unrelated photographs from the frames of a video, by whether neighbours look alike."""

from contextlib import closing

import numpy as np

from limbwise.arrays import Image
from limbwise.video.scene_cuts import make_thumbnail, measure_change
from limbwise.video.source import VideoSource

_MAX_PAIRS = 15
_MAX_SHAPE_CHANGE = 0.5
"""Consecutive frames of DAVIS stay under 0.3, and nine in ten pairs of photographs are over 0.8."""
_MAX_COLOUR_CHANGE = 7
"""In levels of 255. Every third frame of DAVIS stays under 6, and nine in ten pairs of photographs are over 11."""


def look_alike(first: Image, second: Image) -> bool:
    """Say whether two pictures have the same shapes in them or, as when the camera swings, the same colours."""
    before = make_thumbnail(first)
    after = make_thumbnail(second)
    colour_change = np.abs(_sort_levels(before).astype(int) - _sort_levels(after)).mean()
    return measure_change(before, after) < _MAX_SHAPE_CHANGE or bool(colour_change < _MAX_COLOUR_CHANGE)


def looks_like_photographs(source: VideoSource) -> bool:
    """Say whether most neighbours differ in size or in looks, in a sample spread over the folder."""
    index = source.index
    pair_count = min(len(index) - 1, _MAX_PAIRS)
    starts = [pair * (len(index) - 1) // pair_count for pair in range(pair_count)]
    same_size = [frame for frame in starts if index.size(frame) == index.size(frame + 1)]
    unlike = pair_count - len(same_size)
    alike = 0
    with closing(source.open_reader()) as reader:
        for frame in same_size:
            if max(unlike, alike) > pair_count / 2:  # The rest cannot change the answer.
                break
            if look_alike(reader.read(frame), reader.read(frame + 1)):
                alike += 1
            else:
                unlike += 1
    return unlike > pair_count / 2


def _sort_levels(thumbnail: Image) -> Image:
    """Return each channel's values in ascending order, as pixels x 3."""
    return np.sort(thumbnail.reshape(-1, 3), axis=0)
