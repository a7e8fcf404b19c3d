"""Analyse one trial: choose 2D or 3D, filter, and find its events, angles and spatiotemporal measures."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from limbwise.analysis.gait.angles import Angles, compute_joint_angles
from limbwise.analysis.gait.events import apply_event_edits, find_events
from limbwise.analysis.gait.filtering import lowpass_filter, nan_gaussian_filter
from limbwise.analysis.gait.heading import estimate_heading
from limbwise.analysis.gait.segment_lengths import enforce_segment_lengths
from limbwise.analysis.gait.spatiotemporal import SpatiotemporalMeasures, compute_spatiotemporal
from limbwise.analysis.gait.trial import GaitTrial
from limbwise.analysis.gait.vectors import finite_median
from limbwise.arrays import Bitmap, Floats
from limbwise.core.trajectories import LEGS, SIDES, GaitEvent, Side, Trajectories
from limbwise.progress import format_count

DISCLAIMER = (
    "Limbwise is not a validated medical device. Do not base a diagnosis or a treatment on these figures alone."
)
MAX_SAGITTAL_OFFSET_DEGREES = 25
"""Up to this far from side-on, gait is measured in the picture rather than in 3D."""
MIN_STRIDES_PER_SIDE = 5
MIN_FPS = 24

_TRUNK_PER_HEIGHT = 0.288
_LEG_PER_HEIGHT = 0.491
"""From hip to shoulder, and from hip to ankle, as fractions of stature (Drillis and Contini, 1966)."""
_MIN_WALKING_STRIDE_SECONDS = 0.75
_WALKING_CUTOFF_HZ = 4
"""For the angles of a filmed walk, whose noise outweighs its detail above this."""
_HIP_CUTOFF_HZ = 2.5
"""From the side, the hips only rise and fall with each step."""
_TIME_TOLERANCE_SECONDS = 1e-3

# Past these, there is a warning.
_MAX_DOUBTFUL_FRACTION = 0.1
_MAX_STRIDE_TIME_CV_PERCENT = 12
_MAX_HYPEREXTENSION_DEGREES = 25
_MAX_REPEATED_STRIKE_FRACTION = 0.1
_REPEATED_STRIKE_SECONDS = 2
"""Two strikes of one foot that are further apart than this have a pause between them."""


@dataclass(frozen=True)
class GaitAnalysis:
    """All that is measured of one trial, and the reasons to be wary of it."""

    trial: GaitTrial
    view_degrees: float | None
    """How many degrees the camera is from side-on. A laboratory's markers have no view."""
    paths: Trajectories
    """The filtered trajectories that gait is measured in: the picture's if it is side-on, and otherwise the 3D ones."""
    angles: dict[str, Angles]
    """Under "2D" and "3D"."""
    detected_events: list[GaitEvent]
    """The detected events, before the user's edits."""

    @property
    def space(self) -> str:
        """Whether gait is measured in "2D" or in "3D"."""
        return "2D" if self.paths.is_2d else "3D"

    @property
    def prosthetic_side(self) -> Side | None:
        """The side of the leg prosthesis, if there is just one."""
        sides = [side for side, leg in LEGS.items() if self.trial.worn.get(leg)]
        return sides[0] if len(sides) == 1 else None

    @cached_property
    def stepping_sides(self) -> list[Side]:
        """The sides that have a foot, their own or a prosthesis's."""
        present = self.trial.anatomy.present
        return [side for side, leg in LEGS.items() if f"{side}_ankle" in present or self.trial.worn.get(leg)]

    @cached_property
    def metres_per_unit(self) -> Floats | float | None:
        """The length of the trajectories' unit in metres, throughout or at each sample, if it is known."""
        if not self.trial.paths_2d:
            return 1
        if not self.paths.is_2d:
            return None
        if self.trial.metres_per_pixel or not self.trial.height:
            return self.trial.metres_per_pixel
        return _scale_by_height(self.paths, self.trial.height)

    @cached_property
    def gait(self) -> SpatiotemporalMeasures:
        """The steps and strides between the events, as the user has edited them."""
        duration = len(self.paths) / self.paths.fps
        events = apply_event_edits(self.detected_events, self.trial.placed_events, self.trial.removed_events)
        inside = [event for event in events if -_TIME_TOLERANCE_SECONDS <= event.time - self.paths.start <= duration]
        return compute_spatiotemporal(self.paths, inside, self.metres_per_unit, legs=max(len(self.stepping_sides), 1))

    @cached_property
    def in_strides(self) -> Bitmap:
        """Which samples lie in a whole stride."""
        inside = np.zeros(len(self.paths), bool)
        for stride in self.gait.strides:
            first, last = self.paths.times.searchsorted([stride.strike, stride.end])
            inside[first:last] = True
        return inside

    def stride_count(self, side: Side) -> int:
        """Return how many whole strides a side has."""
        return sum(stride.side == side for stride in self.gait.strides)

    def wears_prosthesis(self, side: Side) -> bool:
        """Say whether this side's leg wears a prosthesis."""
        return bool(self.trial.worn.get(LEGS[side]))

    def side_title(self, side: Side) -> str:
        """Return such as "Left" or "Right (prosthesis)"."""
        return f"{side.capitalize()} (prosthesis)" if self.wears_prosthesis(side) else side.capitalize()

    @property
    def warnings(self) -> list[str]:
        """Sentences for the reader of the results."""
        return [*self.trial.remarks, *_warn_of_recording(self), *_warn_of_steps(self), *_warn_of_points(self)]


def analyse_gait(trial: GaitTrial) -> GaitAnalysis:
    """Filter a trial's trajectories, detect its events, and compute its joint angles."""
    spaces = {"2D": trial.paths_2d, "3D": trial.paths_3d}
    filtered = {space: lowpass_filter(paths) for space, paths in spaces.items() if paths}
    view = _measure_view(filtered["3D"]) if trial.paths_2d else None
    is_side_on = view is not None and view <= MAX_SAGITTAL_OFFSET_DEGREES
    paths = filtered["2D" if is_side_on else "3D"]
    events = find_events(paths)
    if trial.paths_2d and _is_walking(events):
        filtered["3D"] = lowpass_filter(trial.paths_3d, _WALKING_CUTOFF_HZ)
        if is_side_on:
            filtered["2D"] = enforce_segment_lengths(lowpass_filter(trial.paths_2d, _WALKING_CUTOFF_HZ, _HIP_CUTOFF_HZ))
        else:
            filtered["2D"] = lowpass_filter(trial.paths_2d, _WALKING_CUTOFF_HZ)
    angles = {space: compute_joint_angles(smooth) for space, smooth in filtered.items()}
    return GaitAnalysis(trial, view, paths, angles, events)


def _measure_view(paths_3d: Trajectories) -> float:
    """Return the degrees from side-on, from how much the person usually faces towards or away from the camera."""
    towards_camera = finite_median(abs(estimate_heading(paths_3d)[:, 2]))
    return float(np.degrees(np.arcsin(np.nan_to_num(towards_camera))))


def _is_walking(events: Sequence[GaitEvent]) -> bool:
    stride_times = []
    for side in SIDES:
        strikes = [event.time for event in events if (event.side, event.kind) == (side, "strike")]
        stride_times += [later - earlier for earlier, later in itertools.pairwise(strikes)]
    return bool(stride_times and np.median(stride_times) > _MIN_WALKING_STRIDE_SECONDS)


def _scale_by_height(paths: Trajectories, height: float) -> Floats:
    """Return metres per pixel at each sample, from the length of the trunk and a leg. An intact leg is preferred."""
    lengths = {}
    for side, leg in LEGS.items():
        hip, knee, _ = paths.limb_chain(leg)
        lengths[side] = np.linalg.norm(knee - hip, axis=1) + np.linalg.norm(paths.foot(side) - knee, axis=1)
    intact = [length for side, length in lengths.items() if paths.first_well_seen(f"{side}_ankle")]
    leg_pixels = np.mean(intact or list(lengths.values()), 0)
    trunk_pixels = np.linalg.norm(paths.midpoint("shoulder") - paths.midpoint("hip"), axis=1)
    pixels = nan_gaussian_filter(trunk_pixels + leg_pixels, sigma=paths.fps)
    return (_TRUNK_PER_HEIGHT + _LEG_PER_HEIGHT) * height / pixels


def _warn_of_recording(analysis: GaitAnalysis) -> list[str]:
    trial = analysis.trial
    fps = analysis.paths.fps
    warnings = []
    if not trial.anatomy.declared and trial.paths_2d:
        warnings.append("The anatomy is not declared, so all limbs are taken to be intact.")
    if analysis.view_degrees is not None and not analysis.paths.is_2d:
        warnings.append(
            f"The view is {analysis.view_degrees:.0f}° from side-on. "
            "Angles and events rest on depth that a model has guessed, "
            "and lengths and speed are left out. Film from the side."
        )
    elif analysis.metres_per_unit is None:
        warnings.append("Step length and speed are left out: they need the person's height, or a line of known length.")
    elif not analysis.gait.is_ground_still and trial.paths_2d:
        warnings.append("The camera or the ground moves, so lengths and speed may be a tenth or more too low.")
    if fps < MIN_FPS:
        warnings.append(
            f"At {fps:.0f} frames a second, the phases of a stride and the joints' speeds cannot be trusted."
        )
    return warnings


def _warn_of_steps(analysis: GaitAnalysis) -> list[str]:
    warnings = [
        f"The {side} ankle has no points, nor has a prosthesis's ankle or tip, so that side has no events."
        for side in analysis.stepping_sides
        if not analysis.paths.foot_name(side)
    ]
    fewest = min(map(analysis.stride_count, analysis.stepping_sides), default=0)
    if fewest < MIN_STRIDES_PER_SIDE:
        if not analysis.gait.strides:
            shortfall = "There is no whole stride"
        elif not fewest:
            shortfall = "A side has no whole stride"
        else:
            shortfall = f"A side has only {format_count(fewest, 'whole stride')}"
        warnings.append(f"{shortfall}. Means, spread and symmetry need {MIN_STRIDES_PER_SIDE} or more a side.")
    if _has_uneven_strides(analysis.gait) or _has_repeated_strikes(analysis.gait):
        warnings.append("The steps are irregular. Check the events, and that left and right are never swapped.")
    return warnings


def _has_uneven_strides(gait: SpatiotemporalMeasures) -> bool:
    variations = [
        100 * (gait.standard_deviation("stride_time", side) or 0) / (gait.mean("stride_time", side) or 1)
        for side in SIDES
    ]
    return max(variations) > _MAX_STRIDE_TIME_CV_PERCENT


def _has_repeated_strikes(gait: SpatiotemporalMeasures) -> bool:
    """Say whether one foot often strikes twice running, although both feet take steps."""
    strikes = [event for event in gait.events if event.kind == "strike"]
    repeats = sum(
        earlier.side == later.side and later.time - earlier.time < _REPEATED_STRIKE_SECONDS
        for earlier, later in itertools.pairwise(strikes)
    )
    return len({strike.side for strike in strikes}) > 1 and repeats > _MAX_REPEATED_STRIKE_FRACTION * len(strikes)


def _warn_of_points(analysis: GaitAnalysis) -> list[str]:
    warnings = []
    hyperextended = [
        f"{side} {joint}"
        for (joint, side), angle in analysis.angles[analysis.space].items()
        if joint in ("knee", "elbow") and (angle[analysis.in_strides] < -_MAX_HYPEREXTENSION_DEGREES).any()
    ]
    if hyperextended:
        joints = ", ".join(hyperextended)
        warnings.append(f"Bent backwards by over {_MAX_HYPEREXTENSION_DEGREES}°: {joints}. Check those points.")
    counts = analysis.trial.point_counts
    if counts and not counts.placed + counts.accepted:
        warnings.append("No person has checked the points. The model can take one leg for the other.")
    elif counts and counts.doubtful > _MAX_DOUBTFUL_FRACTION * counts.total:
        warnings.append(f"The model doubts {counts.doubtful:,} of the points, which no person has checked.")
    return warnings
