"""Compute the spatiotemporal measures of gait: the times and lengths of each step and stride."""

import itertools
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from limbwise.analysis.gait.footprints import Strike, locate_footprints
from limbwise.analysis.gait.strides import CYCLE_POINTS, Course, Stride, find_strides, sample_between
from limbwise.arrays import Floats
from limbwise.core.trajectories import SIDES, GaitEvent, Side, Trajectories, opposite_side
from limbwise.core.vectors import dot, unit_vectors

MeasureKey = tuple[str, Side]
"""A key of `MEASURES`, and a side."""
_DEFAULT_STRIDE_SECONDS = 2
_MIN_VALUES_FOR_SD = 3


@dataclass(frozen=True)
class SpatiotemporalMeasures:
    """A walk's events and strides, and what each measures. A measure is a key of `MEASURES`."""

    events: list[GaitEvent]
    strides: list[Stride]
    values: dict[MeasureKey, list[float]]
    """A value for each stride or step. A measure that has none is not here."""
    is_ground_still: bool

    def count(self, measure: str, side: Side) -> int:
        """Return how many strides or steps give one side's figure."""
        return len(self.values.get((measure, side), []))

    def mean(self, measure: str, side: Side) -> float | None:
        """Return one side's mean."""
        return float(np.mean(self.values[measure, side])) if (measure, side) in self.values else None

    def standard_deviation(self, measure: str, side: Side) -> float | None:
        """Return one side's sample standard deviation, if it has three values or more."""
        return compute_sd(self.values.get((measure, side), []))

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
        """Steps a minute: from whole strides if there are any, and otherwise from a step of each foot."""
        left, right = (self.mean("step_time", side) for side in SIDES)
        return self.overall("cadence") or (120 / (left + right) if left and right else None)

    def cycles(self, side: Side, angle: Floats, times: Floats) -> Floats:
        """Return strides x 101: an angle, given at `times`, at each percent of each of a side's strides."""
        own = (stride for stride in self.strides if stride.side == side)
        cycles = [sample_between(angle, times, stride.strike, stride.end) for stride in own]
        return np.array(cycles).reshape(-1, CYCLE_POINTS)

    def without(self, keys: Container[MeasureKey]) -> Self:
        """Return it with these figures left out."""
        return replace(self, values={key: values for key, values in self.values.items() if key not in keys})


def compute_sd(values: Sequence[float]) -> float | None:
    """Return the sample standard deviation of three values or more."""
    return float(np.std(values, ddof=1)) if len(values) >= _MIN_VALUES_FOR_SD else None


def compute_spatiotemporal(
    paths: Trajectories,
    events: Sequence[GaitEvent],
    metres: Floats,
    legs: int,
    more_measures: Iterable[Callable[[Stride], Mapping[str, float]]] = (),
) -> SpatiotemporalMeasures:
    """Measure each stride and step between these events, which are in order of time.

    `metres` is the length of the trajectories' unit at each sample, or NaN. `legs` is how many legs take steps.
    Each of `more_measures` is also taken of every stride.
    """
    course = Course(paths)
    walk = _Walk(paths, events, course.heading, metres)
    strides = find_strides(course, events)
    measured: list[tuple[Side, Mapping[str, float]]] = [
        (stride.side, walk.measure_stride(stride, legs)) for stride in strides
    ]
    measured += [(stride.side, measure(stride)) for measure in more_measures for stride in strides]
    median_time = float(np.median([stride.time for stride in strides] or [_DEFAULT_STRIDE_SECONDS]))
    in_strides = {time for stride in strides for time in (stride.strike, stride.other_strike, stride.end)}
    for before, strike in itertools.pairwise(event for event in events if event.kind == "strike"):
        if strides and not {before.time, strike.time} <= in_strides:  # One of them may be a false strike.
            continue
        is_step = before.side != strike.side and 0 < strike.time - before.time < median_time
        if is_step and course.is_straight(before.time, strike.time):
            measured.append((strike.side, walk.measure_step(before, strike)))

    values: dict[MeasureKey, list[float]] = {}
    for side, measures in measured:
        for measure, value in measures.items():
            if np.isfinite(value):
                values.setdefault((measure, side), []).append(float(value))
    return SpatiotemporalMeasures(list(events), strides, values, walk.is_ground_still)


def reconcile_double_support(gait: SpatiotemporalMeasures) -> SpatiotemporalMeasures:
    """Centre double support on the two stances' overlap, keeping its spread from stride to stride.

    The overlap rests on every stride of both sides. Double support is timed only in those strides that have all the
    other foot's events, so its own mean would come from other strides than the stances beside it in the table.
    """
    left, right = (gait.mean("stance", side) for side in SIDES)
    if left is None or right is None:
        return gait
    values = dict(gait.values)
    for side in SIDES:
        if timed := values.get(("double_support", side)):
            values["double_support", side] = (np.array(timed) - np.mean(timed) + left + right - 100).tolist()
    return replace(gait, values=values)


class _Walk:
    """What measuring any one step or stride needs to know of the whole walk."""

    def __init__(self, paths: Trajectories, events: Sequence[GaitEvent], heading: Floats, metres: Floats) -> None:
        self._paths = paths
        self._events = events
        self._event_times = np.array([event.time for event in events])
        self._heading = heading
        self._metres = metres
        self._footprints, self.is_ground_still = locate_footprints(paths, events)

    def measure_stride(self, stride: Stride, legs: int) -> dict[str, float]:
        stance = 100 * (stride.off - stride.strike) / stride.time
        length = self._measure_distance((stride.side, stride.strike), (stride.side, stride.end))
        next_landing = stride.other_strike if legs > 1 else stride.end
        return {
            "cadence": 60 * legs / stride.time,
            "stride_time": stride.time,
            "stance": stance,
            "swing": 100 - stance,
            "double_support": 100 * self._time_double_support(stride) / stride.time,
            "contact_time": stride.off - stride.strike,
            "flight_time": np.maximum(next_landing - stride.off, 0),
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
