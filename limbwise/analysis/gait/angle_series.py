"""Turn a trial's points into angles over time, with gaps wherever an angle would be wrong."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from limbwise.analysis.gait import plausibility
from limbwise.analysis.gait.activity import Activity
from limbwise.analysis.gait.angles import Angles, compute_joint_angles, find_impossible
from limbwise.analysis.gait.filtering import CUTOFF_HZ, lowpass_filter
from limbwise.analysis.gait.near_far import balance_directions
from limbwise.analysis.gait.omissions import Cause, FigureKind, GaitFigure
from limbwise.analysis.gait.segment_lengths import enforce_segment_lengths
from limbwise.analysis.gait.strides import Stride
from limbwise.analysis.gait.trial import GaitTrial
from limbwise.analysis.gait.view import Viewpoint
from limbwise.arrays import Bitmap
from limbwise.core.trajectories import Trajectories

_FILMED_WALK_CUTOFF_HZ = 4
"""A filmed walk's noise outweighs its detail above this."""
_HIP_CUTOFF_HZ = 2.5
"""From the side, a walker's hips only rise and fall with each step."""
_RUNNING_CUTOFF_HZ = 10
_MAX_IMPOSSIBLE_FRACTION = 0.15
"""If more of an angle's samples than this are impossible, the others come from misplaced points too."""
_FRONTAL_ANGLES = ("hip_abduction", "trunk_sway")

IMPOSSIBLE = Cause("The points often give values that no body can.", "Correct those points.")
NOT_FROM_THE_SIDE = Cause("The person is not seen from the side.", "Film from the side.")
NOT_FROM_THE_FRONT = Cause("The person is not seen from the front or behind.", "Film them walking towards the camera.")


@dataclass(frozen=True)
class AngleSeries:
    """One space's angles. One that is left out is NaN throughout, and has its cause here."""

    angles: Angles
    left_out: dict[GaitFigure, Cause]


@dataclass(frozen=True)
class Movement:
    """What is known of a trial before its angles are computed."""

    viewpoint: Viewpoint
    activity: Activity
    strides: Sequence[Stride]
    is_turned: Bitmap
    """The samples in which someone who is mostly seen from the side faces another way."""


def compute_angle_series(trial: GaitTrial, paths: Trajectories, movement: Movement) -> AngleSeries:
    """Return the angles of a trial's unfiltered 2D or 3D trajectories."""
    is_side_picture = trial.is_video and paths.is_2d and movement.viewpoint is Viewpoint.SIDE
    expected = compute_joint_angles(paths)
    seen = plausibility.blank_points(paths, trial.hidden)
    if is_side_picture:
        seen = plausibility.blank_points(seen, plausibility.find_hidden_arm_points(paths))
    unfiltered = compute_joint_angles(seen)
    sound = plausibility.blank_points(seen, plausibility.find_misplaced_points(unfiltered))
    measured = compute_joint_angles(_smooth(sound, trial, movement))
    if is_side_picture:
        measured = balance_directions(measured, paths, movement.strides)

    series = AngleSeries({}, {})
    gaps = np.full(len(paths), np.nan)
    for joint, side in expected:
        raw = unfiltered.get((joint, side), gaps)
        is_often_impossible = find_impossible(joint, raw).sum() > _MAX_IMPOSSIBLE_FRACTION * np.isfinite(raw).sum()
        cause = _check_viewpoint(joint, paths, movement.viewpoint) or (IMPOSSIBLE if is_often_impossible else None)
        if cause:
            series.left_out[GaitFigure(FigureKind.of_angles("2D" if paths.is_2d else "3D"), joint, side)] = cause
        angle = gaps if cause else measured.get((joint, side), gaps)
        is_wrong = find_impossible(joint, angle) | (movement.is_turned & is_side_picture)
        series.angles[joint, side] = np.where(is_wrong, np.nan, angle)
    return series


def _smooth(paths: Trajectories, trial: GaitTrial, movement: Movement) -> Trajectories:
    if movement.activity is Activity.RUNNING and not trial.is_video:
        return lowpass_filter(paths, _RUNNING_CUTOFF_HZ)
    if movement.activity is not Activity.WALKING or not trial.is_video:
        return lowpass_filter(paths, CUTOFF_HZ)
    if paths.is_2d and movement.viewpoint is Viewpoint.SIDE:
        return enforce_segment_lengths(lowpass_filter(paths, _FILMED_WALK_CUTOFF_HZ, _HIP_CUTOFF_HZ))
    return lowpass_filter(paths, _FILMED_WALK_CUTOFF_HZ)


def _check_viewpoint(joint: str, paths: Trajectories, viewpoint: Viewpoint) -> Cause | None:
    """One camera cannot measure a movement that is mostly towards it."""
    if viewpoint is Viewpoint.ALL_ROUND:
        return None
    if joint in _FRONTAL_ANGLES:
        return None if viewpoint is Viewpoint.FRONT else NOT_FROM_THE_FRONT
    is_seen = viewpoint is Viewpoint.SIDE or (viewpoint is Viewpoint.OBLIQUE and not paths.is_2d)
    return None if is_seen else NOT_FROM_THE_SIDE
