"""Tell from a walk or a run that a model has taken one leg for the other, or put both on one."""

import itertools
from collections.abc import Sequence

import numpy as np

from limbwise.analysis.gait.filtering import differentiate, find_runs
from limbwise.analysis.gait.heading import measure_leg_length
from limbwise.analysis.gait.strides import Course, Stride, find_strides
from limbwise.arrays import Bitmap, Floats
from limbwise.core.trajectories import SIDES, GaitEvent, Trajectories
from limbwise.core.vectors import dot

_MAX_STRIDE_TIME_RATIO = 1.15
_MAX_STRIDE_TIME_VARIATION = 0.12
"""The SD over the mean. That of most disorders of gait is well below this."""
_TOGETHER = 0.15
"""In leg lengths."""
_MIN_SHARED_SPEED = 0.7
"""Against the pelvis, in leg lengths a second. Feet that rest side by side are slower."""
_MAX_SHARED_FRACTION = 0.1
_MIN_SHARED_SECONDS = 0.12
_MIN_PAUSE_SECONDS = 0.1
"""A foot that is set down beside the other takes the weight for at least this long before that one leaves."""


def are_legs_confused(paths: Trajectories, events: Sequence[GaitEvent]) -> bool:
    """Say whether the feet do what no walker's do. `paths` must be filtered already."""
    course = Course(paths)
    strides = find_strides(course, events)
    if _are_strides_incoherent(course, events, strides):
        return True
    left, right = _measure_reaches(paths, course)
    is_shared = _find_shared_motion(left, right, paths.fps)
    if not strides:
        return bool(events) and bool(is_shared.mean() > _MAX_SHARED_FRACTION)
    first, last = strides[0].strike, max(stride.end for stride in strides)
    bounces = [time for time in _find_bounces(paths, events, left - right) if first < time < last]
    in_strides = slice(paths.sample_at(first), paths.sample_at(last) + 1)
    return any(course.is_straight(time - strides[0].time / 2, time + strides[0].time / 2) for time in bounces) or (
        is_shared[in_strides].mean() > _MAX_SHARED_FRACTION
    )


def drop_shared_events(paths: Trajectories, events: Sequence[GaitEvent]) -> list[GaitEvent]:
    """Return the events but for those made while both feet are on one leg, as when the other is not yet in view."""
    left, right = _measure_reaches(paths, Course(paths))
    is_shared = _find_shared_motion(left, right, paths.fps)
    times = paths.times
    spells = [(times[run][0], times[run][-1]) for run in find_runs(is_shared)]
    lasting = [(start, stop) for start, stop in spells if stop - start >= _MIN_SHARED_SECONDS]
    kept = [
        event
        for event in events
        if not any(start - _MIN_SHARED_SECONDS < event.time < stop + _MIN_SHARED_SECONDS for start, stop in lasting)
    ]
    borrowed = _find_borrowed_strikes(paths, kept, left - right)
    return [event for event in kept if event not in borrowed]


def _find_borrowed_strikes(paths: Trajectories, events: Sequence[GaitEvent], leads: Floats) -> list[GaitEvent]:
    """Where both feet strike at once in one place, return the strike of the foot whose turn it is not.

    Whose turn it is follows from the next strike or, at the end of a walk, from the one before. Feet that go on landing
    together, as in swinging through crutches, keep their strikes.
    """
    strikes = [event for event in events if event.kind == "strike"]
    pairs = [
        (first, second)
        for first, second in itertools.pairwise(strikes)
        if first.side != second.side
        and second.time - first.time < _MIN_SHARED_SECONDS
        and abs(leads[paths.sample_at(second.time)]) < _TOGETHER
    ]
    paired = {strike for pair in pairs for strike in pair}
    borrowed = []
    for pair in pairs:
        row = strikes.index(pair[0])
        neighbours = strikes[row + 2 : row + 3] or strikes[:row][-1:]
        if paired.isdisjoint(neighbours):
            borrowed += [strike for strike in pair for neighbour in neighbours if strike.side == neighbour.side]
    return borrowed


def _measure_reaches(paths: Trajectories, course: Course) -> tuple[Floats, Floats]:
    """Return how far the left and the right foot are ahead of the pelvis, in leg lengths."""
    pelvis, leg_length = paths.midpoint("hip"), measure_leg_length(paths)
    left, right = (dot(paths.foot(side) - pelvis, course.heading) / leg_length for side in SIDES)
    return left, right


def _are_strides_incoherent(course: Course, events: Sequence[GaitEvent], strides: Sequence[Stride]) -> bool:
    """Say whether most of a straight walk makes no whole strides, their times vary widely, or one side's are longer.

    Even in a severe limp the feet take turns.
    """
    all_times = [stride.time for stride in strides]
    if strides and np.std(all_times) > _MAX_STRIDE_TIME_VARIATION * np.mean(all_times):
        return True
    attempts = 0
    means = []
    for side in SIDES:
        strikes = [event.time for event in events if (event.side, event.kind) == (side, "strike")]
        attempts += sum(itertools.starmap(course.is_straight, itertools.pairwise(strikes)))
        if times := [stride.time for stride in strides if stride.side == side]:
            means.append(float(np.mean(times)))
    return len(strides) < attempts / 2 or (bool(means) and max(means) > _MAX_STRIDE_TIME_RATIO * min(means))


def _find_bounces(paths: Trajectories, events: Sequence[GaitEvent], leads: Floats) -> list[float]:
    """Return the times at which a swinging foot stops at the other, which at once swings on in its place."""
    offs = [event for event in events if event.kind == "off"]
    return [
        strike.time
        for strike in events
        if strike.kind == "strike"
        and any(
            off.side != strike.side
            and abs(off.time - strike.time) < _MIN_PAUSE_SECONDS
            and abs(leads[paths.sample_at((off.time + strike.time) / 2)]) < _TOGETHER
            for off in offs
        )
    ]


def _find_shared_motion(left: Floats, right: Floats, fps: float) -> Bitmap:
    """Return the samples in which two feet, given by their reach, move quickly as one."""
    speeds = abs(differentiate((left + right) / 2, fps))
    is_as_one = (abs(left - right) < _TOGETHER) & (abs(differentiate(left - right, fps)) < speeds / 2)
    return np.asarray(is_as_one & (speeds > _MIN_SHARED_SPEED))
