"""Find the whole, straight strides between a walk's events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from limbwise.analysis.gait.heading import estimate_heading
from limbwise.arrays import Floats
from limbwise.core.trajectories import SIDES, GaitEvent, Side, Trajectories
from limbwise.core.vectors import dot

CYCLE_POINTS = 101
"""A gait cycle is resampled at each percent from 0 to 100."""
_MAX_TURN_DEGREES = 35
_MAX_TIME_RATIO = 1.5
"""A stride this many times longer or shorter than the median has a pause in it, or a wrong event."""


@dataclass(frozen=True)
class Stride:
    """One gait cycle: a foot's strike, its foot off and its next strike, in seconds."""

    side: Side
    strike: float
    off: float
    end: float
    other_strike: float = np.nan
    """When the other foot strikes, if it does so just once."""

    @property
    def time(self) -> float:
        """How many seconds it takes."""
        return self.end - self.strike

    def in_stance(self, fraction: float) -> float:
        """Return the time at this fraction of the stance."""
        return self.strike + fraction * (self.off - self.strike)

    def in_swing(self, fraction: float) -> float:
        """Return the time at this fraction of the swing."""
        return self.off + fraction * (self.end - self.off)


def sample_between(values: Floats, times: Floats, start: float, stop: float) -> Floats:
    """Return 101 evenly spaced values from one time to another. They are NaN in gaps and outside the recording."""
    first, last = times.searchsorted([start, stop])
    near = slice(max(first - 1, 0), last + 1)
    wanted = np.linspace(start, stop, CYCLE_POINTS)
    return np.asarray(np.interp(wanted, times[near], values[near], left=np.nan, right=np.nan))


class Course:
    """Where a person is seen, and which way they face."""

    def __init__(self, paths: Trajectories) -> None:
        self._paths = paths
        self.heading = estimate_heading(paths)
        self._is_seen = np.isfinite(paths.midpoint("hip")[:, 0])

    def is_straight(self, start: float, stop: float) -> bool:
        """Say whether the person is seen throughout these seconds, and does not turn."""
        samples = slice(self._paths.sample_at(start), self._paths.sample_at(stop) + 1)
        cosines = dot(self.heading[samples], self.heading[samples.start])
        return bool((cosines > np.cos(np.radians(_MAX_TURN_DEGREES))).all() and self._is_seen[samples].all())


def find_strides(course: Course, events: Sequence[GaitEvent]) -> list[Stride]:
    """Return the strides in order, without those that hold a turn, a pause or a gap. `events` are in order."""
    strides = [stride for stride in _list_cycles(events) if course.is_straight(stride.strike, stride.end)]
    if not strides:
        return []
    median_time = float(np.median([stride.time for stride in strides]))
    usual = [stride for stride in strides if 1 / _MAX_TIME_RATIO < stride.time / median_time < _MAX_TIME_RATIO]
    return sorted(usual, key=lambda stride: stride.strike)


def _list_cycles(events: Sequence[GaitEvent]) -> Iterator[Stride]:
    for side in SIDES:
        own = [event for event in events if event.side == side]
        other_strikes = np.array([event.time for event in events if event.side != side and event.kind == "strike"])
        for strike, off, end in zip(own, own[1:], own[2:], strict=False):
            if (strike.kind, off.kind, end.kind) == ("strike", "off", "strike") and strike.time < off.time < end.time:
                first, last = other_strikes.searchsorted([strike.time, end.time])
                if last - first <= 1:  # With more, this foot's step between them was missed.
                    other_strike = float(other_strikes[first]) if last > first else np.nan
                    yield Stride(side, strike.time, off.time, end.time, other_strike)
