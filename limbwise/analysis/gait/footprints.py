"""Locate where on the ground each foot lay, for step and stride lengths.

A foot that lies flat moves as the ground does: not at all, with a treadmill's belt, or against a camera's pan.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from limbwise.analysis.gait.filtering import differentiate
from limbwise.arrays import Floats
from limbwise.core.trajectories import SIDES, GaitEvent, Side, Trajectories
from limbwise.core.vectors import dot, finite_median, unit_vectors

Strike = tuple[Side, float]
"""A foot strike's side, and its time in seconds."""

_FOOT_FLAT = (0.2, 0.55)
"""The part of stance in which the foot lies still, as fractions of it."""
_DEFAULT_STANCE_SECONDS = 0.6
_MAX_CREEP = 0.25
_MAX_BACKWARD_CREEP = 0.04
"""An ankle rolls forward a little as it lies, but never back. Up to these fractions of the pelvis's speed, the ground
counts as still."""


def locate_footprints(paths: Trajectories, events: Sequence[GaitEvent]) -> tuple[dict[Strike, Floats], bool]:
    """Return each strike's place on the ground (in the trajectories' unit), and whether the ground is still."""
    feet = {side: paths.foot(side) for side in SIDES}
    velocities = {side: _measure_foot_velocity(paths, side) for side in SIDES}
    flats = {
        (side, time): samples
        for (side, time), samples in _find_foot_flats(paths, events).items()
        if np.isfinite(velocities[side][samples] + feet[side][samples]).all()
    }
    if not flats:
        return {}, True
    ground_velocities = np.array([np.median(velocities[side][samples], 0) for (side, _), samples in flats.items()])
    middles = [(samples.start + samples.stop - 1) // 2 for samples in flats.values()]
    pelvis_velocities = differentiate(paths.midpoint("hip"), paths.fps)[middles] - ground_velocities
    creep = finite_median(dot(ground_velocities, unit_vectors(pelvis_velocities)))
    pelvis_speed = finite_median(np.linalg.norm(pelvis_velocities, axis=1))
    is_moving = creep > _MAX_CREEP * pelvis_speed or creep < -_MAX_BACKWARD_CREEP * pelvis_speed
    ground_shift = np.zeros((len(paths), 3))
    if is_moving:
        throughout = [np.interp(range(len(paths)), middles, component) for component in ground_velocities.T]
        ground_shift = np.stack(throughout, 1).cumsum(0) / paths.fps
    footprints = {
        (side, time): (feet[side][samples] - ground_shift[samples]).mean(0) for (side, time), samples in flats.items()
    }
    return footprints, not is_moving


def _measure_foot_velocity(paths: Trajectories, side: Side) -> Floats:
    """Return samples x 3. A toe lies stiller than an ankle, so it is used where it is seen."""
    toe = differentiate(paths.trajectory(f"{side}_toe"), paths.fps)
    return np.where(np.isnan(toe), differentiate(paths.foot(side), paths.fps), toe)


def _find_foot_flats(paths: Trajectories, events: Sequence[GaitEvent]) -> dict[Strike, slice]:
    """Return the samples in which each strike's foot lies flat, if the clip reaches them."""
    stances = [
        off.time - strike.time
        for side in SIDES
        for strike, off in itertools.pairwise(event for event in events if event.side == side)
        if (strike.kind, off.kind) == ("strike", "off")
    ]
    start, stop = np.median(stances or [_DEFAULT_STANCE_SECONDS]) * np.array(_FOOT_FLAT)
    return {
        (event.side, event.time): slice(paths.sample_at(event.time + start), paths.sample_at(event.time + stop) + 1)
        for event in events
        if event.kind == "strike" and event.time + (start + stop) / 2 < paths.times[-1]
    }
