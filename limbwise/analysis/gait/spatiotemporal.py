"""What each step and stride measures, and each side's mean and spread."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from limbwise.analysis.gait.footprints import locate_footprints
from limbwise.analysis.gait.heading import dot, estimate_heading, unit_vectors
from limbwise.arrays import Floats
from limbwise.core.trajectories import SIDES, GaitEvent, Side, Trajectories, opposite_side

MEASURES = {
    "cadence": ("Cadence", "steps/min", 0),
    "step_time": ("Step time", "s", 2),
    "stride_time": ("Stride time", "s", 2),
    "stance": ("Stance", "% of stride", 1),
    "swing": ("Swing", "% of stride", 1),
    "double_support": ("Double support", "% of stride", 1),
    "step_length": ("Step length", "m", 2),
    "stride_length": ("Stride length", "m", 2),
    "speed": ("Speed", "m/s", 2),
}
"""Each one's title, unit and decimals."""
_MOST_TURN = np.cos(np.radians(35))
_ODD = 1.5
"""A stride or step that takes this many times the median has a pause in it, or lacks an event."""


@dataclass(frozen=True)
class Stride:
    side: Side
    strike: float
    off: float
    end: float

    @property
    def time(self) -> float:
        return self.end - self.strike


@dataclass(frozen=True)
class SpatiotemporalMeasures:
    events: list[GaitEvent]
    strides: list[Stride]
    values: dict[tuple[str, Side], list[float]]
    """By measure and side: one for each stride or step. A measure that has none is not here."""
    is_ground_still: bool

    def mean(self, measure: str, side: Side) -> float | None:
        return float(np.mean(self.values[measure, side])) if (measure, side) in self.values else None

    def standard_deviation(self, measure: str, side: Side) -> float | None:
        """The standard deviation, from three values up."""
        values = self.values.get((measure, side), [])
        return float(np.std(values, ddof=1)) if len(values) > 2 else None

    def symmetry(self, measure: str, side: Side) -> float | None:
        """Return this side's mean as a percentage of the other's."""
        own, others = self.mean(measure, side), self.mean(measure, opposite_side(side))
        return 100 * own / others if own is not None and others else None

    def overall(self, measure: str) -> float | None:
        means = [mean for side in SIDES if (mean := self.mean(measure, side)) is not None]
        return float(np.mean(means)) if means else None

    @property
    def cadence(self) -> float | None:
        """From whole strides if there are any, and else from single steps."""
        step = self.overall("step_time")
        return self.overall("cadence") or (60 / step if step else None)

    def cycles(self, side: Side, angle: Floats, times: Floats) -> Floats:
        """Return strides x 101: the angle at each percent of each of a side's strides."""
        spans = [np.linspace(one.strike, one.end, 101) for one in self.strides if one.side == side]
        return np.array([np.interp(span, times, angle) for span in spans]).reshape(-1, 101)


def compute_spatiotemporal(
    paths: Trajectories, events: Sequence[GaitEvent], metres: Floats | float | None, legs: int = 2
) -> SpatiotemporalMeasures:
    """`metres` is the length of the paths' unit, at each sample or throughout. `legs` is how many take steps."""
    ahead, values, strides = estimate_heading(paths), dict[tuple[str, Side], list[float]](), []

    def is_straight(start: float, stop: float) -> bool:
        stretch = slice(paths.sample_at(start), paths.sample_at(stop) + 1)
        return bool((dot(ahead[stretch], ahead[stretch.start]) > _MOST_TURN).all() and is_there[stretch].all())

    def add(measure: str, side: Side, value: float) -> None:
        if np.isfinite(value):
            values.setdefault((measure, side), []).append(float(value))

    is_there = np.isfinite(paths.midpoint("hip")[:, 0])
    for side in SIDES:
        own = [event for event in events if event.side == side]
        found = [
            Stride(side, strike.time, off.time, end.time)
            for strike, off, end in zip(own, own[1:], own[2:], strict=False)
            if (strike.kind, off.kind, end.kind) == ("strike", "off", "strike") and strike.time < off.time < end.time
        ]
        strides += [one for one in found if is_straight(one.strike, one.end)]
    typical = float(np.median([one.time for one in strides] or [2]))
    strides = sorted((one for one in strides if 1 / _ODD < one.time / typical < _ODD), key=lambda one: one.strike)
    prints, is_still = locate_footprints(paths, events)
    scale = np.broadcast_to(np.nan if metres is None else metres, len(paths))

    def length(start: tuple[Side, float], stop: tuple[Side, float]) -> float:
        if start not in prints or stop not in prints:
            return np.nan
        first, last = paths.sample_at(start[1]), paths.sample_at(stop[1])
        return float(dot(prints[stop] - prints[start], unit_vectors(ahead[first] + ahead[last])) * scale[last])

    times = np.array([event.time for event in events])
    for one in strides:
        stance, far = 100 * (one.off - one.strike) / one.time, length((one.side, one.strike), (one.side, one.end))
        figures = {"cadence": 60 * legs / one.time, "stride_time": one.time, "stance": stance, "swing": 100 - stance}
        inside = [e for e in events[slice(*times.searchsorted([one.strike, one.end]))] if e.side != one.side]
        if [event.kind for event in inside] == ["off", "strike"]:
            both = min(inside[0].time, one.off) - one.strike + max(one.off - inside[1].time, 0)
            figures["double_support"] = 100 * both / one.time
        for measure, value in (figures | {"stride_length": far, "speed": far / one.time}).items():
            add(measure, one.side, value)
    for before, strike in itertools.pairwise(event for event in events if event.kind == "strike"):
        if (
            before.side != strike.side
            and 0 < strike.time - before.time < typical
            and is_straight(before.time, strike.time)
        ):
            add("step_time", strike.side, strike.time - before.time)
            add("step_length", strike.side, length((before.side, before.time), (strike.side, strike.time)))
    return SpatiotemporalMeasures(list(events), strides, values, is_still)
