"""Compute the spatiotemporal measures of gait: the times and lengths of each step and stride."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from limbwise.analysis.gait.footprints import Strike, locate_footprints
from limbwise.analysis.gait.heading import estimate_heading
from limbwise.analysis.gait.vectors import dot, unit_vectors
from limbwise.arrays import Floats
from limbwise.core.trajectories import SIDES, GaitEvent, Side, Trajectories, opposite_side


class MeasureFormat(NamedTuple):
    """How a measure is shown."""

    title: str
    unit: str
    decimals: int


MEASURES = {
    "cadence": MeasureFormat("Cadence", "steps/min", 0),
    "step_time": MeasureFormat("Step time", "s", 2),
    "stride_time": MeasureFormat("Stride time", "s", 2),
    "stance": MeasureFormat("Stance", "% of stride", 1),
    "swing": MeasureFormat("Swing", "% of stride", 1),
    "double_support": MeasureFormat("Double support", "% of stride", 1),
    "step_length": MeasureFormat("Step length", "m", 2),
    "stride_length": MeasureFormat("Stride length", "m", 2),
    "speed": MeasureFormat("Speed", "m/s", 2),
}
CYCLE_POINTS = 101
"""A gait cycle is resampled at each percent from 0 to 100."""

_MAX_TURN_DEGREES = 35
_MAX_TIME_RATIO = 1.5
"""A stride this many times longer or shorter than the median has a pause in it, or a wrong event."""
_DEFAULT_STRIDE_SECONDS = 2
_MIN_VALUES_FOR_SD = 3


@dataclass(frozen=True)
class Stride:
    """One gait cycle: a foot's strike, its foot off and its next strike, in seconds."""

    side: Side
    strike: float
    off: float
    end: float

    @property
    def time(self) -> float:
        """How many seconds it takes."""
        return self.end - self.strike


@dataclass(frozen=True)
class SpatiotemporalMeasures:
    """A walk's events and strides, and what each measures. A measure is a key of `MEASURES`."""

    events: list[GaitEvent]
    strides: list[Stride]
    values: dict[tuple[str, Side], list[float]]
    """By measure and side: a value for each stride or step. A measure that has none is not here."""
    is_ground_still: bool

    def mean(self, measure: str, side: Side) -> float | None:
        """Return one side's mean."""
        return float(np.mean(self.values[measure, side])) if (measure, side) in self.values else None

    def standard_deviation(self, measure: str, side: Side) -> float | None:
        """Return one side's sample standard deviation, if it has three values or more."""
        values = self.values.get((measure, side), [])
        return float(np.std(values, ddof=1)) if len(values) >= _MIN_VALUES_FOR_SD else None

    def symmetry(self, measure: str, side: Side) -> float | None:
        """Return this side's mean as a percentage of the other side's."""
        own = self.mean(measure, side)
        opposite = self.mean(measure, opposite_side(side))
        return 100 * own / opposite if own is not None and opposite else None

    def overall(self, measure: str) -> float | None:
        """Return the mean of the sides' means."""
        means = [mean for side in SIDES if (mean := self.mean(measure, side)) is not None]
        return float(np.mean(means)) if means else None

    @property
    def cadence(self) -> float | None:
        """Steps a minute: from whole strides if there are any, and otherwise from single steps."""
        step_time = self.overall("step_time")
        return self.overall("cadence") or (60 / step_time if step_time else None)

    def cycles(self, side: Side, angle: Floats, times: Floats) -> Floats:
        """Return strides x 101: an angle, given at `times`, at each percent of each of a side's strides."""
        cycles = [
            np.interp(np.linspace(stride.strike, stride.end, CYCLE_POINTS), times, angle)
            for stride in self.strides
            if stride.side == side
        ]
        return np.array(cycles).reshape(-1, CYCLE_POINTS)


def compute_spatiotemporal(
    paths: Trajectories, events: Sequence[GaitEvent], metres: Floats | float | None, legs: int = 2
) -> SpatiotemporalMeasures:
    """Measure each stride and step between these events, which are in order of time.

    `metres` is the length of the trajectories' unit, at each sample or throughout. Without it there are no lengths.
    `legs` is how many legs take steps.
    """
    walk = _Walk(paths, events, metres)
    strides = [stride for stride in _find_strides(events) if walk.is_straight(stride.strike, stride.end)]
    median_time = float(np.median([stride.time for stride in strides] or [_DEFAULT_STRIDE_SECONDS]))
    strides = [stride for stride in strides if 1 / _MAX_TIME_RATIO < stride.time / median_time < _MAX_TIME_RATIO]
    strides.sort(key=lambda stride: stride.strike)

    measured = [(stride.side, walk.measure_stride(stride, legs)) for stride in strides]
    for before, strike in itertools.pairwise(event for event in events if event.kind == "strike"):
        is_step = before.side != strike.side and 0 < strike.time - before.time < median_time
        if is_step and walk.is_straight(before.time, strike.time):
            measured.append((strike.side, walk.measure_step(before, strike)))

    values: dict[tuple[str, Side], list[float]] = {}
    for side, measures in measured:
        for measure, value in measures.items():
            if np.isfinite(value):
                values.setdefault((measure, side), []).append(float(value))
    return SpatiotemporalMeasures(list(events), strides, values, walk.is_ground_still)


def _find_strides(events: Sequence[GaitEvent]) -> Iterator[Stride]:
    for side in SIDES:
        own = [event for event in events if event.side == side]
        for strike, off, end in zip(own, own[1:], own[2:], strict=False):
            if (strike.kind, off.kind, end.kind) == ("strike", "off", "strike") and strike.time < off.time < end.time:
                yield Stride(side, strike.time, off.time, end.time)


class _Walk:
    """What measuring any one step or stride needs to know of the whole walk."""

    def __init__(self, paths: Trajectories, events: Sequence[GaitEvent], metres: Floats | float | None) -> None:
        self._paths = paths
        self._events = events
        self._event_times = np.array([event.time for event in events])
        self._heading = estimate_heading(paths)
        self._is_seen = np.isfinite(paths.midpoint("hip")[:, 0])
        self._metres = np.broadcast_to(np.nan if metres is None else metres, len(paths))
        self._footprints, self.is_ground_still = locate_footprints(paths, events)

    def is_straight(self, start: float, stop: float) -> bool:
        """Say whether the person is seen throughout these seconds, and does not turn."""
        samples = slice(self._paths.sample_at(start), self._paths.sample_at(stop) + 1)
        cosines = dot(self._heading[samples], self._heading[samples.start])
        return bool((cosines > np.cos(np.radians(_MAX_TURN_DEGREES))).all() and self._is_seen[samples].all())

    def measure_stride(self, stride: Stride, legs: int) -> dict[str, float]:
        stance = 100 * (stride.off - stride.strike) / stride.time
        length = self._measure_distance((stride.side, stride.strike), (stride.side, stride.end))
        return {
            "cadence": 60 * legs / stride.time,
            "stride_time": stride.time,
            "stance": stance,
            "swing": 100 - stance,
            "double_support": 100 * self._time_double_support(stride) / stride.time,
            "stride_length": length,
            "speed": length / stride.time,
        }

    def measure_step(self, before: GaitEvent, strike: GaitEvent) -> dict[str, float]:
        length = self._measure_distance((before.side, before.time), (strike.side, strike.time))
        return {"step_time": strike.time - before.time, "step_length": length}

    def _time_double_support(self, stride: Stride) -> float:
        """Return the seconds for which both feet are down, or NaN unless the other foot takes just one step."""
        first, last = self._event_times.searchsorted([stride.strike, stride.end])
        opposite = [event for event in self._events[first:last] if event.side != stride.side]
        if [event.kind for event in opposite] != ["off", "strike"]:
            return np.nan
        opposite_off, opposite_strike = opposite
        return min(opposite_off.time, stride.off) - stride.strike + max(stride.off - opposite_strike.time, 0)

    def _measure_distance(self, start: Strike, stop: Strike) -> float:
        """Return the metres from one footprint to another along the heading, or NaN if either is unknown."""
        if start not in self._footprints or stop not in self._footprints:
            return np.nan
        first, last = (self._paths.sample_at(time) for _, time in (start, stop))
        direction = unit_vectors(self._heading[first] + self._heading[last])
        return float(dot(self._footprints[stop] - self._footprints[start], direction) * self._metres[last])
