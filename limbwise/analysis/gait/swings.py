"""Find where each foot turns back, from how far it is ahead of the pelvis. The ground plays no part.

A foot swings forward, and then the body passes over it. It strikes near its foremost point, and leaves the ground near
its rearmost.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from limbwise.analysis.gait.backward_steps import find_backward_steps
from limbwise.analysis.gait.filtering import differentiate, find_runs
from limbwise.analysis.gait.heading import estimate_heading, measure_leg_length
from limbwise.arrays import Floats
from limbwise.core.trajectories import SIDES, EventKind, Side, Trajectories, opposite_side
from limbwise.core.vectors import dot

MAX_DELAY_SECONDS = 0.3
"""How far from its turning point an event can lie."""
_MIN_SWING = 0.18
"""In leg lengths."""
_MIN_SWING_SPEED = 0.25
"""In leg lengths a second."""
_HALTED_FRACTION = 0.1
"""A swing has ended when its speed has fallen to this fraction of its peak."""
_MAX_REAR_REACH = 0.15
"""A step begins with the foot under or behind the pelvis. A seated person's feet move about ahead of it."""
_MIN_FRONT_DEPTH = 0.75
"""In a step, the foot is at least this far below the pelvis when ahead as when behind. In sitting down it is not."""


class Reversal(NamedTuple):
    """The sample at which a foot turns back, and the kind of event that goes with it."""

    sample: int
    side: Side
    kind: EventKind


class HalfCycle(NamedTuple):
    """The samples between which a foot goes from one extreme to the other."""

    start: int
    stop: int
    is_forwards: bool


class FootMotion:
    """Both feet's movement against the pelvis. A reach is how far a point is ahead of it, in leg lengths.

    Steps taken backwards are passed over, since their swing would be taken for a stance.
    """

    def __init__(self, paths: Trajectories) -> None:
        self.paths = paths
        self.leg_length = measure_leg_length(paths) or np.nan
        self._pelvis = paths.midpoint("hip")
        self._heading = estimate_heading(paths)
        turns_round = np.r_[False, dot(self._heading[1:], self._heading[:-1]) < 0]
        self._heading[turns_round | find_backward_steps(paths)] = np.nan
        self.reversals: list[Reversal] = []
        self.half_cycles: list[HalfCycle] = []
        reaches = {side: self._measure_reach(paths.foot(side)) for side in SIDES}
        for side, reach in reaches.items():
            depth = (self._pelvis - paths.foot(side))[:, 1]
            foot = _Foot(side, reach, differentiate(reach, paths.fps), reaches[opposite_side(side)], depth, paths.fps)
            for run in find_runs(np.isfinite(foot.speed)):
                turns = [run.start + turn for turn in _find_turning_points(reach[run])]
                self.reversals += foot.find_reversals(turns, run)
                self.half_cycles += foot.find_half_cycles(turns, run)

    def measure_speed(self, name: str) -> Floats:
        """Return how fast a point gains on the pelvis at each sample, in leg lengths a second."""
        return differentiate(self._measure_reach(self.paths.trajectory(name)), self.paths.fps)

    def _measure_reach(self, path: Floats) -> Floats:
        return dot(path - self._pelvis, self._heading) / self.leg_length


@dataclass(frozen=True)
class _Foot:
    """One foot throughout a recording. Its methods take the turning points of one stretch without gaps."""

    side: Side
    reach: Floats
    speed: Floats
    opposite_reach: Floats
    depth: Floats
    """How far it is below the pelvis."""
    fps: float

    def find_reversals(self, turns: list[int], run: slice) -> Iterator[Reversal]:
        for start, stop in itertools.pairwise(turns):
            if self._is_step(rear=start, front=stop):
                yield from self._find_swing_ends(start, stop, run)
            elif start == run.start and len(turns) > 2 and self._is_step(rear=turns[2], front=stop):
                # The clip begins late in a swing, which is known by the stance after it.
                yield from (end for end in self._find_swing_ends(start, stop, run) if end.kind == "strike")
        if len(turns) < 2:
            return
        # A swing that the clip cuts short is known by the stance beside it.
        max_delay = MAX_DELAY_SECONDS * self.fps
        first, last = turns[0], turns[-1]
        if first - run.start < max_delay and self.reach[first] > _MIN_SWING and self._is_step(turns[1], first):
            yield Reversal(first, self.side, "strike")
        if run.stop - 1 - last < max_delay and self.reach[last] < -_MIN_SWING and self._is_step(last, turns[-2]):
            yield Reversal(last, self.side, "off")

    def find_half_cycles(self, turns: list[int], run: slice) -> Iterator[HalfCycle]:
        inner_turns = [turn for turn in turns if run.start < turn < run.stop - 1]
        for start, stop in itertools.pairwise(inner_turns):
            yield HalfCycle(start, stop, is_forwards=bool(self.reach[stop] > self.reach[start]))

    def _is_step(self, rear: int, front: int) -> bool:
        """In sitting down, both feet go ahead of the pelvis together as it sinks. In a step, one gains on the other."""
        advance = self.reach[front] - self.reach[rear]
        gain = advance - np.nan_to_num(self.opposite_reach[front] - self.opposite_reach[rear])
        top_speed = abs(self.speed[min(rear, front) : max(rear, front) + 1]).max()
        stays_low = self.depth[front] > _MIN_FRONT_DEPTH * self.depth[rear]
        is_cut_short = rear == 0 or np.isnan(self.speed[rear - 1])
        is_upright = stays_low and (is_cut_short or self.reach[rear] < _MAX_REAR_REACH)
        return bool(advance > 0 and gain > _MIN_SWING and top_speed > _MIN_SWING_SPEED and is_upright)

    def _find_swing_ends(self, start: int, stop: int, run: slice) -> Iterator[Reversal]:
        """A foot can rest at either extreme, so take the last still sample before its swing and the first after."""
        fastest = start + int(self.speed[start : stop + 1].argmax())
        still = np.flatnonzero(self.speed[start:fastest] <= 0)
        yield Reversal(start + int(still[-1]) if len(still) else start, self.side, "off")
        halted = np.flatnonzero(self.speed[fastest : run.stop] <= _HALTED_FRACTION * self.speed[fastest])
        if len(halted):
            yield Reversal(fastest + int(halted[0]), self.side, "strike")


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
