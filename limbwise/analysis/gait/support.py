"""Decide which measures a recording supports. Each of the others gets its cause."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from limbwise.analysis.gait import measures
from limbwise.analysis.gait.activity import Activity
from limbwise.analysis.gait.angle_series import IMPOSSIBLE, NOT_FROM_THE_FRONT, NOT_FROM_THE_SIDE
from limbwise.analysis.gait.angles import Angles
from limbwise.analysis.gait.omissions import Cause
from limbwise.analysis.gait.plausibility import does_shank_shrink
from limbwise.analysis.gait.spatiotemporal import MeasureKey, SpatiotemporalMeasures, reconcile_double_support
from limbwise.analysis.gait.stepping import swings_against_other_leg
from limbwise.analysis.gait.strides import Stride
from limbwise.analysis.gait.trial import GaitTrial
from limbwise.analysis.gait.view import Viewpoint
from limbwise.core.trajectories import LEGS, SIDES, Side, Trajectories

MIN_FPS = 23.5
_MIN_RUNNING_BELT_FPS = 58
_MIN_SHARP_FOOT_FPS = 98
_MAX_REAL_STRIDE_SECONDS = 3.5
_MAX_REAL_SWING_SECONDS = 0.75
"""A leg swings like a pendulum, so even a very slow walker's quicker leg takes less than this."""
_MAX_METRES_PER_PIXEL = 0.006
_MAX_IMPOSSIBLE_FRACTION = 1 / 3
_MAX_KNEE_PEAK_SD = 7
"""In degrees, between strides. A real knee's is a few."""

_SET_RATE = "Set the capture rate (Motion menu, or --capture-rate)"
RATE_ASSUMED = Cause("These are pictures, with no times of their own.", f"{_SET_RATE}.")
TOO_SLOW = Cause(
    "The strides are too slow to be real. Is this slow motion?",
    f"{_SET_RATE}. If the person does move this slowly, give the rate at which it plays.",
)
TOO_FEW_FRAMES = Cause("There are under 24 frames a second.", "Record at 30 or more.")
HIDDEN = Cause(
    "The points are hidden or missing in too much of it.", "Place them, or film that side nearer the camera."
)
CONFUSED = Cause(
    "The feet do not take turns as in a walk, so the model has probably taken one leg for the other.",
    "Correct the legs and events, or accept the poses if they are right.",
)
_LOST_FOOT = Cause(
    "The foot could not be followed in the pictures, or never seems to lie flat.",
    "Correct and accept its heel and toe.",
)
_BLURRED_FOOT = Cause(
    "The swinging foot is too blurred to show a centimetre.", "Film at 120 frames a second, or place the heel and toe."
)
_ROUGH_KNEE = Cause(
    "Unchecked points miss the knee's angle by about as much as it bends under load.", "Check and accept the poses."
)
UNSTEADY_KNEE = Cause(
    "The unchecked knee's peak varies too much between strides to be real.", "Check and accept the poses."
)
STRAYING_LEG = Cause("The unchecked points leave this leg in most strides.", "Correct and accept the poses.")
NEARER_LEG = Cause("From this angle, the nearer leg can seem to bend less than it does.", "Film from the side.")
OBLIQUE_PEAKS = Cause(
    "From this angle, unchecked points miss a stepping leg's extremes by about 10°.",
    "Film from the side, or check and accept the poses.",
)
_NO_STRIDE = Cause("There is no whole stride.", "Record several strides in a straight line, with the feet in view.")
_NOT_GAIT = Cause("The person is neither walking nor running.", "Record a walk or a run.")
_BACKWARDS = Cause("The person steps backwards.", "Record them going forwards.")
_NO_FOOT = Cause("That leg has no ankle, nor a prosthesis's ankle or tip.", "If it has a foot, place those points.")
_UNKNOWN_LEG = Cause("Whether the other leg takes steps cannot be seen.", "Say whether it wears a prosthesis.")
_NO_SCALE = Cause("The picture has no scale.", "Give the person's height or, from the side, a line of known length.")
_NO_HEEL_AND_TOE = Cause("The foot has no heel and toe.", "Place or mark both, unless it is a blade.")
_NO_KNEE = Cause("The leg has no knee point.", "Place or mark the knee, or the prosthesis's knee.")
_NO_ANKLE = Cause("The leg has no ankle point.", "Place or mark the ankle, or the prosthesis's ankle.")
_NO_SHOULDERS = Cause("The shoulders have no points.", "Place or mark them.")
_TOO_SMALL = Cause("The person is too small in the picture to show centimetres.", "Film from nearer.")
_BELT_TOO_FAST = Cause(
    "A runner's foot lies on the moving ground for too few frames.", "Record at 60 or more a second."
)
_NOT_SEEN = Cause("No stride shows all the points and events that it needs.", "Record more strides, or correct them.")

_TIMED = ("cadence", "step_time", "stride_time", "speed", *measures.PHASES)
_AT_CONTACT = ("knee_at_contact", "foot_at_contact")
_KNEE = ("knee_at_contact", "knee_stance_peak", "knee_swing_peak")
_FOOT = ("foot_at_contact", "toe_clearance", "vaulting")
_CENTIMETRES = ("toe_clearance", "vaulting", "step_width", "circumduction")
Rule = tuple[bool, Iterable[str], Cause]
"""Whether it applies, the measures that it then leaves out, and why."""


@dataclass(frozen=True)
class Evidence:
    """What a recording offers. `metres_per_unit` is the usual length of the unit of its paths, or NaN."""

    trial: GaitTrial
    paths: Trajectories
    viewpoint: Viewpoint
    activity: Activity
    metres_per_unit: float
    legs: int | None
    rate_doubt: Cause | None
    are_legs_confused: bool
    steps_backwards: bool


def count_stepping_legs(trial: GaitTrial, paths: Trajectories) -> int | None:
    """Return how many legs take steps, or None if that is neither declared nor seen."""
    steps: list[bool | None] = []
    for side, leg in LEGS.items():
        if f"{side}_ankle" in trial.anatomy.present or trial.worn.get(leg):
            steps.append(True)
        else:
            steps.append(False if trial.worn.get(leg) is False else swings_against_other_leg(paths, leg))
    return None if None in steps else max(steps.count(True), 1)


def doubt_capture_rate(trial: GaitTrial, strides: Sequence[Stride]) -> Cause | None:
    """Return why the recording's times cannot be taken for real ones, if they cannot."""
    if trial.is_rate_stated:
        return None
    if trial.is_rate_assumed:
        return RATE_ASSUMED
    if not strides:
        return None
    swings = [[stride.end - stride.off for stride in strides if stride.side == side] for side in SIDES]
    quicker_swing = min(float(np.median(own)) for own in swings if own)
    stride_time = np.median([stride.time for stride in strides])
    return TOO_SLOW if quicker_swing > _MAX_REAL_SWING_SECONDS or stride_time > _MAX_REAL_STRIDE_SECONDS else None


def explain_missing_angles(trial: GaitTrial, paths: Trajectories, angles: Angles) -> dict[tuple[str, Side], Cause]:
    """Return why a leg that has a foot lacks its hip's, knee's or ankle's angle."""
    causes: dict[tuple[str, Side], Cause] = {}
    for side, leg in LEGS.items():
        knee = leg.joints[1]
        own = {"hip": _NO_SHOULDERS, "knee": _NO_ANKLE, "ankle": _explain_missing_foot(trial, paths, side)}
        if not paths.first_well_seen(knee, leg.device_joints[knee]):
            own = dict.fromkeys(own, _NO_KNEE)
        elif all(map(paths.first_well_seen, leg.foot_points)):
            own["ankle"] = _NO_ANKLE
        if paths.foot_name(side):
            causes |= {(joint, side): cause for joint, cause in own.items() if (joint, side) not in angles}
    return causes


def keep_supported(
    measured: SpatiotemporalMeasures, evidence: Evidence
) -> tuple[SpatiotemporalMeasures, dict[MeasureKey, Cause]]:
    """Return the measures that the recording supports, and the cause for each other that the activity has."""
    foreign = measures.WALKING_ONLY if evidence.activity is Activity.RUNNING else measures.RUNNING_ONLY
    expected = [measure for measure in measures.MEASURES if measure not in foreign]
    causes: dict[MeasureKey, Cause] = {}
    values = {}
    for side in SIDES:
        rules = [*_list_recording_rules(measured, evidence), *_list_side_rules(measured, evidence, side)]
        for measure in expected:
            low, high = measures.MEASURES[measure].limits
            taken = measured.values.get((measure, side), [])
            possible = [value for value in taken if low <= value <= high]
            own_rules: list[Rule] = [
                (not taken, [measure], _NOT_SEEN if measured.strides else _NO_STRIDE),
                (len(taken) - len(possible) > _MAX_IMPOSSIBLE_FRACTION * len(taken), [measure], IMPOSSIBLE),
            ]
            applying = (cause for applies, names, cause in (*rules, *own_rules) if applies and measure in names)
            if cause := next(applying, None):
                causes[measure, side] = cause
            else:
                values[measure, side] = possible
    gait = reconcile_double_support(replace(measured, values=values))
    no_overlap = [("double_support", side) for side in SIDES if (gait.mean("double_support", side) or 0) < 0]
    return gait.without(no_overlap), causes | dict.fromkeys(no_overlap, IMPOSSIBLE)


def _explain_missing_foot(trial: GaitTrial, paths: Trajectories, side: Side) -> Cause:
    picture = trial.paths_2d
    if picture is None or not all(map(picture.first_well_seen, LEGS[side].foot_points)):
        return _NO_HEEL_AND_TOE
    return _LOST_FOOT if paths.is_2d else NOT_FROM_THE_SIDE


def _list_recording_rules(measured: SpatiotemporalMeasures, evidence: Evidence) -> Iterator[Rule]:
    viewpoint = evidence.viewpoint
    fps = evidence.paths.fps
    is_from_front = viewpoint is Viewpoint.FRONT
    yield evidence.are_legs_confused, measures.MEASURES, CONFUSED
    yield evidence.steps_backwards and not measured.values, measures.MEASURES, _BACKWARDS
    yield not measured.values, measures.MEASURES, _NO_STRIDE if measured.events else _NOT_GAIT
    if evidence.rate_doubt:
        yield True, _TIMED, evidence.rate_doubt
    yield evidence.legs is None, ["cadence"], _UNKNOWN_LEG
    yield is_from_front, ("step_time", *measures.PHASES, *_KNEE), NOT_FROM_THE_SIDE
    yield is_from_front or viewpoint is Viewpoint.OBLIQUE, (*measures.LENGTHS, *_FOOT), NOT_FROM_THE_SIDE
    yield viewpoint in (Viewpoint.SIDE, Viewpoint.OBLIQUE), measures.FROM_THE_FRONT, NOT_FROM_THE_FRONT
    yield evidence.trial.is_mostly_proposed, ("knee_at_contact", "knee_stance_peak"), _ROUGH_KNEE
    yield evidence.trial.is_mostly_proposed and viewpoint is Viewpoint.OBLIQUE, ["knee_swing_peak"], OBLIQUE_PEAKS
    yield fps < MIN_FPS, (*measures.PHASES, *_AT_CONTACT, "toe_clearance"), TOO_FEW_FRAMES
    yield bool(np.isnan(evidence.metres_per_unit)), (*measures.LENGTHS, *_CENTIMETRES), _NO_SCALE
    is_on_belt = evidence.activity is Activity.RUNNING and not measured.is_ground_still
    yield is_on_belt and fps < _MIN_RUNNING_BELT_FPS, measures.LENGTHS, _BELT_TOO_FAST
    yield not evidence.paths.first_well_seen("left_shoulder", "right_shoulder"), ["trunk_lean"], _NO_SHOULDERS


def _list_side_rules(measured: SpatiotemporalMeasures, evidence: Evidence, side: Side) -> Iterator[Rule]:
    paths = evidence.paths
    leg = LEGS[side]
    knee = leg.joints[1]
    yield not paths.foot_name(side), measures.MEASURES, _NO_FOOT
    if any(stride.side == side for stride in measured.strides):
        yield (
            not all(map(paths.first_well_seen, leg.foot_points)),
            _FOOT,
            _explain_missing_foot(evidence.trial, paths, side),
        )
        yield not paths.first_well_seen(knee, leg.device_joints[knee]), _KNEE, _NO_KNEE
    is_unchecked_picture = evidence.trial.is_mostly_proposed and paths.is_2d
    yield is_unchecked_picture and does_shank_shrink(paths, measured.strides, side), ["knee_swing_peak"], STRAYING_LEG
    peaks = measured.values.get(("knee_swing_peak", side), [])
    is_unsteady = len(peaks) > 1 and bool(np.std(peaks, ddof=1) > _MAX_KNEE_PEAK_SD)
    yield evidence.trial.is_mostly_proposed and is_unsteady, ["knee_swing_peak"], UNSTEADY_KNEE
    is_coarse = evidence.trial.is_video and evidence.metres_per_unit > _MAX_METRES_PER_PIXEL
    yield is_coarse, ("toe_clearance", "vaulting"), _TOO_SMALL
    is_blurred = side in evidence.trial.followed_feet and paths.fps < _MIN_SHARP_FOOT_FPS
    yield is_blurred, ["toe_clearance"], _BLURRED_FOOT
