"""Detect foot strikes and foot offs, from how far each foot is ahead of the pelvis.

A foot swings forward, and then the body passes over it. An event comes a little after each turning point, when the
foot has gained a certain fraction of its usual speed the other way. Nothing here depends on where the ground is.
"""

import itertools
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from limbwise.analysis.gait.filtering import differentiate, find_runs
from limbwise.analysis.gait.heading import estimate_heading, measure_leg_length
from limbwise.analysis.gait.vectors import dot
from limbwise.arrays import Floats
from limbwise.core.trajectories import SIDES, EventKind, GaitEvent, Trajectories, opposite_side

EVENT_SPEED_FRACTIONS: dict[EventKind, float] = {"strike": 0.6, "off": 0.3}
"""Each event's fraction of the foot's root mean square speed against the pelvis. benchmarks/gait.py fits them."""
_SAME_EVENT_SECONDS = 0.25
"""An event that a user placed or deleted replaces any that was detected this near to it."""
_MIN_SWING = 0.18
"""In leg lengths."""
_MIN_SWING_SPEED = 0.25
"""In leg lengths a second."""
_MAX_DELAY_SECONDS = 0.3
"""How long after its turning point an event can come."""
_SPEED_WINDOW_SECONDS = 0.6
"""The usual speed is measured this far on either side of a turning point."""
_HALTED_FRACTION = 0.1
"""A swing has ended when its speed has fallen to this fraction of its peak."""

_Window = tuple[EventKind, int, int]
"""A kind of event, and the first and last sample in which to look for it."""


def find_events(
    paths: Trajectories, speed_fractions: Mapping[EventKind, float] = EVENT_SPEED_FRACTIONS
) -> list[GaitEvent]:
    """Return both feet's events in order of time. `paths` must be filtered already."""
    heading = estimate_heading(paths)
    length = measure_leg_length(paths) or np.nan
    reaches = {side: dot(paths.foot(side) - paths.midpoint("hip"), heading) / length for side in SIDES}
    turns_round = np.r_[False, dot(heading[1:], heading[:-1]) < 0]
    events = []
    for side, reach in reaches.items():
        for run in find_runs(np.isfinite(reach) & ~turns_round):
            if run.stop - run.start <= 2:
                continue
            foot = _FootMotion(reach[run], reaches[opposite_side(side)][run], paths.fps)
            for kind, start, stop in foot.find_windows():
                if (sample := foot.find_crossing(kind, start, stop, speed_fractions[kind])) is not None:
                    events.append(GaitEvent(paths.start + (run.start + sample) / paths.fps, side, kind))
    return sorted(events)


def apply_event_edits(
    detected: Iterable[GaitEvent], placed: Iterable[GaitEvent], removed: Iterable[GaitEvent]
) -> list[GaitEvent]:
    """Return the events in order. Those that a user placed always stand, and those that they deleted stay away."""
    placed = list(placed)
    edits = [*placed, *removed]

    def is_replaced(event: GaitEvent) -> bool:
        alike = (edit for edit in edits if (edit.side, edit.kind) == (event.side, event.kind))
        return any(abs(edit.time - event.time) < _SAME_EVENT_SECONDS for edit in alike)

    return sorted([*placed, *(event for event in detected if not is_replaced(event))])


class _FootMotion:
    """One foot over a stretch without gaps. A reach is how far a foot is ahead of the pelvis, in leg lengths."""

    def __init__(self, reach: Floats, opposite_reach: Floats, fps: float) -> None:
        self._reach = reach
        self._opposite_reach = opposite_reach
        self._fps = fps
        self._speed = differentiate(reach, fps)

    def find_windows(self) -> Iterator[_Window]:
        """Yield where to look for the foot off and the strike of each swing."""
        reach = self._reach
        max_delay = _MAX_DELAY_SECONDS * self._fps
        turns = _find_turning_points(reach)
        for start, stop in itertools.pairwise(turns):
            if self._is_swing(start, stop):
                yield from self._find_swing_windows(start, stop)
        if len(turns) < 2:
            return
        # A swing that the clip cuts short is known by the stance beside it.
        if reach[turns[0]] > max(reach[turns[1]], _MIN_SWING) and turns[0] < max_delay:
            yield "strike", turns[0], turns[0] + round(max_delay)
        last = len(reach) - 1
        if reach[turns[-1]] < min(reach[turns[-2]], -_MIN_SWING) and last - turns[-1] < max_delay:
            yield "off", turns[-1], last

    def find_crossing(self, kind: EventKind, start: int, stop: int, fraction: float) -> float | None:
        """Return the sample, with decimals, at which the speed rises through this fraction of its usual value."""
        speed = self._speed if kind == "off" else -self._speed
        window = round(_SPEED_WINDOW_SECONDS * self._fps)
        nearby = speed[max(start - window, 0) : start + window + 1]
        threshold = fraction * np.sqrt(np.mean(nearby**2))
        first = max(start - 1, 0)
        beyond = np.flatnonzero(speed[first : stop + 1] >= threshold)
        if not len(beyond) or beyond[0] == 0:
            return None
        after = first + beyond[0]
        return float(after - (speed[after] - threshold) / (speed[after] - speed[after - 1]))

    def _is_swing(self, start: int, stop: int) -> bool:
        """In sitting down, both feet go ahead of the pelvis together. In a step, one gains on the other."""
        advance = self._reach[stop] - self._reach[start]
        gain = advance - np.nan_to_num(self._opposite_reach[stop] - self._opposite_reach[start])
        return bool(advance > 0 and gain > _MIN_SWING and self._speed[start : stop + 1].max() > _MIN_SWING_SPEED)

    def _find_swing_windows(self, start: int, stop: int) -> Iterator[_Window]:
        speed = self._speed
        fastest = start + int(speed[start : stop + 1].argmax())
        still = np.flatnonzero(speed[start:fastest] <= 0)
        yield "off", start + int(still[-1]) if len(still) else start, fastest
        halted = fastest + np.flatnonzero(speed[fastest:] <= _HALTED_FRACTION * speed[fastest])
        if len(halted):
            yield "strike", int(halted[0]), int(halted[0] + _MAX_DELAY_SECONDS * self._fps)


def _find_turning_points(reach: Floats) -> list[int]:
    """Return the samples of the highs and lows in turn, each at least a swing's length from the last."""
    values = reach.tolist()
    turns = []
    low = high = 0
    is_rising = None
    for sample, value in enumerate(values):
        if value < values[low]:
            low = sample
        if value > values[high]:
            high = sample
        if is_rising is not True and value - values[low] > _MIN_SWING:
            turns.append(low)
            high = sample
            is_rising = True
        elif is_rising is not False and values[high] - value > _MIN_SWING:
            turns.append(high)
            low = sample
            is_rising = False
    if turns:
        turns.append(high if is_rising else low)
    return turns
