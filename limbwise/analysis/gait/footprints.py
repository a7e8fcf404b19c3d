"""Where on the ground each foot lay.

A foot that lies still moves as the ground does: not at all, with a treadmill's belt, or against a camera's pan.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from limbwise.analysis.gait.filtering import differentiate
from limbwise.analysis.gait.heading import finite_median
from limbwise.arrays import Floats
from limbwise.core.trajectories import SIDES, GaitEvent, Side, Trajectories

Strike = tuple[Side, float]
_FLAT = (0.2, 0.55)
"""The part of stance in which the foot lies still."""
_CREEP = 0.25
"""An ankle rolls forward a little as it lies. Up to this share of the pelvis's speed over it, the ground is still."""


def locate_footprints(paths: Trajectories, events: Sequence[GaitEvent]) -> tuple[dict[Strike, Floats], bool]:
    """Also say whether the ground is still."""
    feet = {side: paths.foot(side) for side in SIDES}
    speeds = {side: differentiate(foot, paths.fps) for side, foot in feet.items()}
    flats = {key: flat for key, flat in _flats(paths, events).items() if np.isfinite(speeds[key[0]][flat]).all()}
    if not flats:
        return {}, True
    known = np.array([np.median(speeds[side][flat], 0) for (side, _), flat in flats.items()])
    middles, shift = [(flat.start + flat.stop - 1) // 2 for flat in flats.values()], np.zeros((len(paths), 3))
    passing = differentiate(paths.midpoint("hip"), paths.fps)[middles] - known
    is_moving = finite_median(np.linalg.norm(known, axis=1)) > _CREEP * finite_median(np.linalg.norm(passing, axis=1))
    if is_moving:
        shift = np.stack([np.interp(range(len(paths)), middles, axis) for axis in known.T], 1).cumsum(0) / paths.fps
    return {key: (feet[key[0]][flat] - shift[flat]).mean(0) for key, flat in flats.items()}, not is_moving


def _flats(paths: Trajectories, events: Sequence[GaitEvent]) -> dict[Strike, slice]:
    """Return the samples in which each strike's foot lies flat, if the clip reaches them."""
    stances = [
        off.time - strike.time
        for side in SIDES
        for strike, off in itertools.pairwise(event for event in events if event.side == side)
        if (strike.kind, off.kind) == ("strike", "off")
    ]
    start, stop = np.median(stances or [0.6]) * np.array(_FLAT)
    return {
        (event.side, event.time): slice(paths.sample_at(event.time + start), paths.sample_at(event.time + stop) + 1)
        for event in events
        if event.kind == "strike" and event.time + (start + stop) / 2 < paths.times[-1]
    }
