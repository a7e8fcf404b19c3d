"""Tell walking from running, and both from standing, sitting down or squatting."""

from enum import StrEnum

import numpy as np

from limbwise.analysis.gait.swings import FootMotion
from limbwise.core.trajectories import Trajectories

_MIN_REVERSALS = 3
"""One whole step has two strikes and a foot off."""
_NEARBY_SECONDS = 2
_MAX_RUNNING_BACKWARD_SHARE = 0.565
"""A foot falls behind the pelvis for about 62% of a walking stride, and half of a running one."""
_MAX_RUNNING_STRIDE_SECONDS = 1
_MAX_RUNNING_BACKWARD_SECONDS = 0.45


class Activity(StrEnum):
    """What a person is doing."""

    WALKING = "walking"
    RUNNING = "running"
    OTHER = "other"


def classify_activity(paths: Trajectories) -> Activity:
    """Return what most of a recording's steps are, or `OTHER` if it has none. `paths` must be filtered already."""
    activities = classify_reversals(FootMotion(paths))
    if not activities:
        return Activity.OTHER
    return max(Activity.WALKING, Activity.RUNNING, key=activities.count)


def classify_reversals(motion: FootMotion) -> list[Activity]:
    """Say for each of the feet's reversals whether it is part of a walk or a run. Too few for a step give nothing."""
    if len(motion.reversals) < _MIN_REVERSALS:
        return []
    fps = motion.paths.fps
    starts, stops, directions = np.array(motion.half_cycles, float).reshape(-1, 3).T
    middles = (starts + stops) / 2
    seconds = (stops - starts) / fps
    is_forwards = directions > 0
    activities = []
    for reversal in motion.reversals:
        is_nearby = abs(middles - reversal.sample) < _NEARBY_SECONDS * fps
        forwards = seconds[is_nearby & is_forwards].tolist()
        backwards = seconds[is_nearby & ~is_forwards].tolist()
        activities.append(Activity.RUNNING if _is_running(forwards, backwards) else Activity.WALKING)
    return activities


def _is_running(forwards: list[float], backwards: list[float]) -> bool:
    """Judge by the seconds that the feet take to go each way. A swing alone takes about as long in either gait."""
    if not backwards:
        return False
    backward = float(np.median(backwards))
    if not forwards:
        return backward < _MAX_RUNNING_BACKWARD_SECONDS
    stride = backward + float(np.median(forwards))
    return stride < _MAX_RUNNING_STRIDE_SECONDS and backward < _MAX_RUNNING_BACKWARD_SHARE * stride
