"""Foot strikes and foot offs, from how far each foot is ahead of the pelvis.

A foot swings forward, and then the body passes over it. Its event comes a little after each turning point: when it
has gained a certain share of its usual speed the other way. Nothing here depends on the ground's place.
"""

import itertools
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from limbwise.analysis.gait.filtering import differentiate, find_runs
from limbwise.analysis.gait.heading import dot, estimate_heading, leg_length
from limbwise.arrays import Floats
from limbwise.core.trajectories import SIDES, EventKind, GaitEvent, Trajectories, opposite_side

SHARES: dict[EventKind, float] = {"strike": 0.6, "off": 0.3}
"""Of the root mean square of the foot's speed against the pelvis. benchmarks/gait.py fits them."""
SAME_EVENT = 0.25
"""In seconds. A person's word on an event replaces any that was found this near."""
_LEAST_SWING = 0.18
"""In leg lengths."""
_SLOWEST_SWING, _LATEST, _NEARBY = 0.25, 0.3, 0.6
"""Leg lengths a second; and seconds after the turning point, and round it."""


def find_events(paths: Trajectories, shares: Mapping[EventKind, float] = SHARES) -> list[GaitEvent]:
    """`paths` are filtered already."""
    ahead, size, events = estimate_heading(paths), leg_length(paths), []
    reaches = {side: dot(paths.foot(side) - paths.midpoint("hip"), ahead) / (size or np.nan) for side in SIDES}
    turns = np.r_[False, dot(ahead[1:], ahead[:-1]) < 0]
    for side, reach in reaches.items():
        for run in find_runs(np.isfinite(reach) & ~turns):
            if run.stop - run.start > 2:
                for kind, sample in _in_run(reach[run], reaches[opposite_side(side)][run], paths.fps, shares):
                    events.append(GaitEvent(paths.start + (run.start + sample) / paths.fps, side, kind))
    return sorted(events)


def apply_event_edits(
    found: Iterable[GaitEvent], placed: Iterable[GaitEvent], removed: Iterable[GaitEvent]
) -> list[GaitEvent]:
    """A person's events stand whatever is found, and those that they deleted stay away."""
    edits = [*(placed := list(placed)), *removed]

    def is_replaced(event: GaitEvent) -> bool:
        return any(
            (e.side, e.kind) == (event.side, event.kind) and abs(e.time - event.time) < SAME_EVENT for e in edits
        )

    return sorted([*placed, *(event for event in found if not is_replaced(event))])


def _in_run(
    reach: Floats, others: Floats, rate: float, shares: Mapping[EventKind, float]
) -> Iterator[tuple[EventKind, float]]:
    speed, points, last = differentiate(reach, rate), _turning_points(reach), len(reach) - 1

    def crossing(kind: EventKind, start: int, stop: int) -> Iterator[tuple[EventKind, float]]:
        """Find where the speed last rose through its share, on its way from `start` to full speed."""
        own = speed if kind == "off" else -speed
        near = speed[max(start - round(_NEARBY * rate), 0) : start + round(_NEARBY * rate) + 1]
        level, first = shares[kind] * np.sqrt(np.mean(near**2)), max(start - 1, 0)
        beyond = np.flatnonzero(own[first : stop + 1] >= level)
        if len(beyond) and beyond[0]:
            after = first + beyond[0]
            yield kind, float(after - (own[after] - level) / (own[after] - own[after - 1]))

    for start, stop in itertools.pairwise(points):
        if reach[stop] > reach[start] and _is_swing(reach, others, speed, start, stop):
            fastest = start + int(speed[start : stop + 1].argmax())
            rising = np.flatnonzero(speed[start:fastest] <= 0)
            yield from crossing("off", start + int(rising[-1]) if len(rising) else start, fastest)
            halted = fastest + np.flatnonzero(speed[fastest:] <= 0.1 * speed[fastest])
            if len(halted):
                yield from crossing("strike", int(halted[0]), int(halted[0] + _LATEST * rate))
    # A swing that the clip cuts short is known by the stance beside it.
    if len(points) > 1 and reach[points[0]] > max(reach[points[1]], _LEAST_SWING) and points[0] < _LATEST * rate:
        yield from crossing("strike", points[0], points[0] + round(_LATEST * rate))
    if (
        len(points) > 1
        and reach[points[-1]] < min(reach[points[-2]], -_LEAST_SWING)
        and last - points[-1] < _LATEST * rate
    ):
        yield from crossing("off", points[-1], last)


def _is_swing(reach: Floats, others: Floats, speed: Floats, start: int, stop: int) -> bool:
    """In sitting down, both feet go ahead of the pelvis together. In a step, one gains on the other."""
    gain = reach[stop] - reach[start] - np.nan_to_num(others[stop] - others[start])
    return bool(gain > _LEAST_SWING and speed[start : stop + 1].max() > _SLOWEST_SWING)


def _turning_points(reach: Floats) -> list[int]:
    """Return highs and lows in turn, each at least a swing from the last."""
    values, points, low, high, is_rising = reach.tolist(), [], 0, 0, None
    for sample, value in enumerate(values):
        low, high = sample if value < values[low] else low, sample if value > values[high] else high
        if is_rising is not True and value - values[low] > _LEAST_SWING:
            points.append(low)
            high, is_rising = sample, True
        elif is_rising is not False and values[high] - value > _LEAST_SWING:
            points.append(high)
            low, is_rising = sample, False
    return [*points, high if is_rising else low] if points else []
