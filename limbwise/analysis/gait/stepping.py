"""Tell whether a leg with a limb difference takes steps, and find the points by which it does."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from limbwise.analysis.gait.heading import estimate_heading
from limbwise.arrays import Floats
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import Trajectories
from limbwise.core.vectors import dot, finite_median, unit_vectors

_MIN_SECONDS = 0.5
_MAX_CORRELATION = -0.3
"""Legs that step move against each other. Between crutches they swing together, as do two points on one leg."""
_MIN_SWING_RATIO = 0.35
_MIN_SWING = 0.03
"""The standard deviation of a segment's forward lean, as a sine."""
_MIN_FOOT_REACH = 0.8
"""A foot is at least this far from its hip, as a fraction of the other leg."""


def swings_against_other_leg(paths: Trajectories, leg: Limb) -> bool | None:
    """Say whether a thigh, or a residual thigh, swings as it does in stepping. None if too little of it is seen."""
    hip, knee, _ = paths.limb_chain(leg)
    other_hip, other_knee, _ = paths.limb_chain(leg.opposite)
    return _alternates(paths, knee - hip, other_knee - other_hip)


def steps_with(paths: Trajectories, leg: Limb, foot: Floats) -> bool:
    """Say whether a trajectory (samples x 3) is that of a foot with which this leg steps."""
    pelvis = paths.midpoint("hip")
    other_foot = paths.limb_chain(leg.opposite)[2]
    own_reach, other_reach = (finite_median(np.linalg.norm(end - pelvis, axis=1)) for end in (foot, other_foot))
    return own_reach > _MIN_FOOT_REACH * other_reach and bool(_alternates(paths, foot - pelvis, other_foot - pelvis))


def describe_seen_stepping(leg: Limb) -> str:
    """Return the remark on a leg that steps although nobody has said that it wears a prosthesis."""
    return f"The {leg.side} leg is seen stepping, so it is taken to wear a prosthesis."


def fill_from_stand_ins(paths: Trajectories, stand_ins: Mapping[str, Floats]) -> Trajectories:
    """Fill the gaps of each named point from a trajectory that lies close to it, less their usual offset."""
    points = dict(paths.points)
    for name, stand_in in stand_ins.items():
        own = paths.trajectory(name)
        offset = np.nan_to_num([finite_median(axis) for axis in (own - stand_in).T])
        filled = np.where(np.isnan(own), stand_in + offset, own)
        if np.isfinite(filled).any():
            points[name] = filled
    return replace(paths, points=points)


def _alternates(paths: Trajectories, segment: Floats, other_segment: Floats) -> bool | None:
    heading = estimate_heading(paths)
    leans = np.array([dot(unit_vectors(vector), heading) for vector in (segment, other_segment)])
    leans = leans[:, np.isfinite(leans).all(0)]
    if leans.shape[1] < max(_MIN_SECONDS * paths.fps, 3):
        return None
    swing, other_swing = leans.std(1)
    if other_swing < _MIN_SWING or swing < _MIN_SWING_RATIO * other_swing:
        return False
    return bool(np.corrcoef(leans)[0, 1] < _MAX_CORRELATION)
