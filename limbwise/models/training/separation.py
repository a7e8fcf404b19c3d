"""Find the examples that are too alike for one to test a model that was trained on the other."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from limbwise.arrays import Floats, Indices
from limbwise.core.examples import Example
from limbwise.core.head import FACE_KEYPOINTS

MIN_SECONDS_APART = 1
_MIN_POSE_DISTANCE = 0.15
"""The mean distance between two poses' points, in longer sides of their boxes. One step of a walk moves them less."""
_ASSUMED_FPS = 30
"""For pictures with no time, which may be the frames of a video."""


def name_subject(example: Example) -> str:
    """Return whom an example shows. Those in one video whom nobody has identified may all be the same person."""
    return example.time[0] if example.time and not example.moment else example.origin


def order_in_time(example: Example) -> tuple[str, float, str]:
    """Sort by video, and then by time, frame number or picture name, with 9.jpg before 10.jpg."""
    video, frame = example.time or example.moment or ("", example.origin)
    return (video, len(frame), frame) if isinstance(frame, str) else (video, frame, "")


def find_close_pairs(examples: Sequence[Example]) -> Indices:
    """Return pairs x 2: the indices of each two examples of one person that are close in both time and pose."""

    def recording(index: int) -> tuple[str, str]:
        return name_subject(examples[index]), order_in_time(examples[index])[0]

    ordered = sorted(range(len(examples)), key=lambda index: (recording(index), order_in_time(examples[index])))
    pairs = [np.zeros((0, 2), int)]
    for _, group in itertools.groupby(ordered, recording):
        indices = np.array(list(group))
        pairs += [indices[found] for found in _iter_close_pairs([examples[index] for index in indices])]
    return np.concatenate(pairs)


def _iter_close_pairs(examples: Sequence[Example]) -> Iterator[Indices]:
    """Compare each of one recording's examples with the next, then with the one after, while any are near in time."""
    seconds = np.array([_find_seconds(example, position) for position, example in enumerate(examples)])
    poses = np.array([_normalise_pose(example) for example in examples])
    for offset in range(1, len(examples)):
        first = np.flatnonzero((seconds[offset:] - seconds[:-offset]).round(3) < MIN_SECONDS_APART)
        if not len(first):
            return
        distances = np.linalg.norm(poses[first] - poses[first + offset], axis=-1)
        means = np.nansum(distances, axis=1) / np.isfinite(distances).sum(1).clip(1)
        yield np.column_stack([first, first + offset])[means < _MIN_POSE_DISTANCE]


def _find_seconds(example: Example, position: int) -> float:
    if example.time:
        return example.time[1]
    frame = example.moment[1] if example.moment else position
    return (frame if isinstance(frame, int) else position) / _ASSUMED_FPS


def _normalise_pose(example: Example) -> Floats:
    """Return keypoints x 2, from the box's centre and in its longer sides. The face and unlabelled points are NaN."""
    corners = np.reshape(example.box, (2, 2))
    points = (example.points - corners.mean(0)) / max(np.ptp(corners, axis=0).max(), 1)
    return np.where((example.placed & ~example.skeleton.mask(FACE_KEYPOINTS))[:, None], points, np.nan)
