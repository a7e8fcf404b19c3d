"""Analyse one trial: find its events, angles and measures, and leave out what the recording cannot support."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from limbwise.analysis.gait import confusion, support
from limbwise.analysis.gait.activity import Activity, classify_activity
from limbwise.analysis.gait.angle_series import Movement, compute_angle_series
from limbwise.analysis.gait.angles import Angles
from limbwise.analysis.gait.backward_steps import find_backward_steps
from limbwise.analysis.gait.events import apply_event_edits, find_events
from limbwise.analysis.gait.filtering import find_runs, lowpass_filter
from limbwise.analysis.gait.frontal import FrontalMeasures
from limbwise.analysis.gait.near_far import (
    align_hips,
    find_picture_centre,
    measure_course,
    measure_shoulder_turn,
    remove_parallax,
)
from limbwise.analysis.gait.omissions import ANGULAR_SPEEDS, Cause, FigureKind, GaitFigure, Omission, group_omissions
from limbwise.analysis.gait.plausibility import blank_points
from limbwise.analysis.gait.range_doubts import doubt_ranges
from limbwise.analysis.gait.range_of_motion import RangeOfMotion, compute_range_of_motion
from limbwise.analysis.gait.remarks import list_remarks
from limbwise.analysis.gait.repetitions import (
    REPETITION_MEASURES,
    REPETITION_TIMES,
    SIDE_DIFFERENCES,
    Repetition,
    find_repetitions,
)
from limbwise.analysis.gait.sagittal import SagittalMeasures
from limbwise.analysis.gait.spatiotemporal import MeasureKey, SpatiotemporalMeasures, compute_spatiotemporal
from limbwise.analysis.gait.strides import Course, find_strides
from limbwise.analysis.gait.trial import GaitTrial
from limbwise.analysis.gait.view import Viewpoint, find_nearer_side, measure_view, scale_by_height
from limbwise.arrays import Floats
from limbwise.core.trajectories import LEGS, SIDES, GaitEvent, Side, Trajectories
from limbwise.core.vectors import finite_median

DISCLAIMER = (
    "Limbwise is not a validated medical device. Do not base a diagnosis or a treatment on these figures alone."
)
_TURNED_DEGREES = 45
"""From side-on. Beyond this, an angle in the picture is not the joint's."""
_TIME_TOLERANCE_SECONDS = 1e-3
_BACKWARD_STEP_SECONDS = 0.5
_FIRST_STEP_SECONDS = 0.2
"""Someone who gets up to walk lifts a foot just before they are upright."""
_NO_DESCENT = Cause("No descent from standing was recorded.", "Begin with the person standing.")


@dataclass(frozen=True)
class GaitAnalysis:
    """All that one trial supports, and the cause of each figure that it does not."""

    trial: GaitTrial
    view_degrees: float | None
    """How many degrees the camera is from side-on. A laboratory's markers have no view."""
    viewpoint: Viewpoint
    activity: Activity
    paths: Trajectories
    """The filtered trajectories that gait is measured in: the picture's if it is side-on, and otherwise the 3D ones."""
    angles: dict[str, Angles]
    """Under "2D" and "3D". A sample that would be wrong is NaN."""
    left_out_angles: dict[GaitFigure, Cause]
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
    def metres_per_unit(self) -> Floats:
        """At each sample, the metres in a pixel of a video or in a unit of a marker file. NaN without a scale."""
        trial = self.trial
        if trial.paths_2d is None:
            return np.ones(len(self.paths))
        if self.viewpoint is Viewpoint.SIDE and trial.metres_per_pixel:
            return np.full(len(self.paths), trial.metres_per_pixel)
        if self.viewpoint is not Viewpoint.OBLIQUE and trial.height:
            return scale_by_height(lowpass_filter(trial.paths_2d), trial.height, self.viewpoint)
        return np.full(len(self.paths), np.nan)

    @cached_property
    def events(self) -> list[GaitEvent]:
        """The events as the user has edited them."""
        duration = len(self.paths) / self.paths.fps
        events = apply_event_edits(self.detected_events, self.trial.placed_events, self.trial.removed_events)
        return [event for event in events if -_TIME_TOLERANCE_SECONDS <= event.time - self.paths.start <= duration]

    @property
    def gait(self) -> SpatiotemporalMeasures:
        """The steps and strides between the events, with the measures that the recording supports."""
        return self._supported[0]

    @cached_property
    def rate_doubt(self) -> Cause | None:
        """Why the user must give the capture rate before anything is timed, if they must."""
        return support.doubt_capture_rate(self.trial, find_strides(Course(self.paths), self.events))

    @cached_property
    def are_legs_confused(self) -> bool:
        """Whether the feet's motion shows that the model has taken one leg for the other."""
        return self.trial.is_mostly_proposed and confusion.are_legs_confused(self.paths, self.events)

    @cached_property
    def backward_spans(self) -> list[tuple[float, float]]:
        """From when to when the person goes backwards, for a step or more."""
        times = self.paths.times
        spans = [(float(times[run][0]), float(times[run][-1])) for run in find_runs(find_backward_steps(self.paths))]
        return [(start, stop) for start, stop in spans if stop - start > _BACKWARD_STEP_SECONDS]

    @property
    def speed_doubt(self) -> Cause | None:
        """Why the joints' speeds are left out, if they are."""
        return self.rate_doubt or (support.TOO_FEW_FRAMES if self.paths.fps < support.MIN_FPS else None)

    @cached_property
    def repetitions(self) -> list[Repetition]:
        """Each squat or rise from a seat."""
        stepping = [*((stride.strike, stride.end) for stride in self.gait.strides), *self.backward_spans]
        unfit = self._unfit_repetition_measures
        return [
            replace(found, values={name: value for name, value in found.values.items() if name not in unfit})
            for found in find_repetitions(self.paths, self.angles[self.space])
            if not any(start < found.end and found.start < stop for start, stop in stepping)
            and not any(found.start < event.time < found.end - _FIRST_STEP_SECONDS for event in self.events)
        ]

    @cached_property
    def ranges(self) -> dict[str, dict[tuple[str, str], RangeOfMotion | None]]:
        """Each angle's range of motion, as `angles` has them."""
        return {
            space: {key: None if key in self._range_doubts else extremes for key, extremes in ranges.items()}
            for space, ranges in self._all_ranges.items()
        }

    def list_omissions(self, space: str | None = None) -> list[Omission]:
        """Return what is left out, with the angles of one space. By default that is the analysis's own."""
        space = space or self.space
        causes = {
            GaitFigure(FigureKind.MEASURE, measure, side): cause
            for (measure, side), cause in self._supported[1].items()
        }
        for (joint, side), extremes in self.ranges[space].items():
            if extremes is None:
                figure = GaitFigure(FigureKind.of_angles(space), joint, side)
                causes[figure] = self.left_out_angles.get(figure, self._range_doubts.get((joint, side), support.HIDDEN))
        for (joint, side), cause in support.explain_missing_angles(
            self.trial, self.paths, self.angles[self.space]
        ).items():
            causes[GaitFigure(FigureKind.of_angles(space), joint, side)] = cause
        if self.speed_doubt:
            causes[ANGULAR_SPEEDS] = self.speed_doubt
        for name in REPETITION_MEASURES if self.repetitions else ():
            if not any(name in repetition.values for repetition in self.repetitions):
                causes[GaitFigure(FigureKind.REPETITION, name)] = self._explain_repetition_gap(name)
        return group_omissions(causes.items())

    @property
    def remarks(self) -> list[str]:
        """What a reader should know of the recording, other than what is left out."""
        return list_remarks(self.trial, self.gait, self.viewpoint, steps_backwards=bool(self.backward_spans))

    @property
    def warnings(self) -> list[str]:
        """The omissions and the remarks, as sentences."""
        return [*map(str, self.list_omissions()), *self.remarks]

    def stride_count(self, side: Side) -> int:
        """Return how many whole strides a side has."""
        return sum(stride.side == side for stride in self.gait.strides)

    def wears_prosthesis(self, side: Side) -> bool:
        """Say whether this side's leg wears a prosthesis."""
        return bool(self.trial.worn.get(LEGS[side]))

    def side_title(self, side: Side) -> str:
        """Return such as "Left" or "Right (prosthesis)"."""
        return f"{side.capitalize()} (prosthesis)" if self.wears_prosthesis(side) else side.capitalize()

    @cached_property
    def _evidence(self) -> support.Evidence:
        return support.Evidence(
            self.trial,
            self.paths,
            self.viewpoint,
            self.activity,
            finite_median(self.metres_per_unit),
            support.count_stepping_legs(self.trial, self.paths),
            self.rate_doubt,
            self.are_legs_confused,
            bool(self.backward_spans),
        )

    @cached_property
    def _supported(self) -> tuple[SpatiotemporalMeasures, dict[MeasureKey, Cause]]:
        metres = self.metres_per_unit
        seen = blank_points(self.paths, self.trial.hidden)
        more_measures = [SagittalMeasures(seen, self.angles[self.space], metres).measure]
        if self.viewpoint in (Viewpoint.FRONT, Viewpoint.ALL_ROUND):
            more_measures.append(FrontalMeasures(self._frontal_paths(), metres).measure)
        legs = self._evidence.legs or len(LEGS)
        measured = compute_spatiotemporal(self.paths, self.events, metres, legs, more_measures)
        return support.keep_supported(measured, self._evidence)

    @cached_property
    def _all_ranges(self) -> dict[str, dict[tuple[str, str], RangeOfMotion | None]]:
        def measure(angle: Floats, side: str) -> RangeOfMotion | None:
            strides = [stride for stride in self.gait.strides if stride.side == side] or self.gait.strides
            return compute_range_of_motion(angle, self.paths, strides)

        return {
            space: {(joint, side): measure(angle, side) for (joint, side), angle in angles.items()}
            for space, angles in self.angles.items()
        }

    @cached_property
    def _range_doubts(self) -> dict[tuple[str, str], Cause]:
        gait, left_out = self._supported
        return doubt_ranges(self._evidence, left_out, self._all_ranges[self.space], has_strides=bool(gait.strides))

    def _frontal_paths(self) -> Trajectories:
        trial = self.trial
        if trial.paths_2d is None:
            return self.paths
        centre = find_picture_centre(trial.picture_size) if trial.picture_size else np.zeros(3)
        return _shift(_steady(lowpass_filter(trial.paths_2d), trial), -centre)

    @property
    def _unfit_repetition_measures(self) -> dict[str, Cause]:
        causes = dict.fromkeys(REPETITION_TIMES, self.rate_doubt) if self.rate_doubt else {}
        if self.viewpoint is Viewpoint.OBLIQUE:
            nearer = find_nearer_side(self.paths)
            causes |= dict.fromkeys((f"{nearer}_knee", f"{nearer}_hip", *SIDE_DIFFERENCES), support.NEARER_LEG)
        return causes

    def _explain_repetition_gap(self, name: str) -> Cause:
        if name in self._unfit_repetition_measures:
            return self._unfit_repetition_measures[name]
        if name in REPETITION_TIMES:
            return _NO_DESCENT
        kind = FigureKind.of_angles(self.space)
        causes = (
            cause for figure, cause in self.left_out_angles.items() if figure.kind is kind and figure.name in name
        )
        return next(causes, support.HIDDEN)


def analyse_gait(trial: GaitTrial) -> GaitAnalysis:
    """Filter a trial's trajectories, detect its events, and compute its joint angles."""
    view_degrees = None
    is_turned = np.zeros(len(trial.paths_3d), bool)
    if trial.paths_2d is None:
        viewpoint = Viewpoint.from_markers(trial.paths_3d)
        space = "2D" if trial.paths_3d.is_2d else "3D"
        spaces = {space: trial.paths_3d}
    else:
        course = np.full(len(trial.paths_2d), np.nan)
        if trial.picture_size:
            course = measure_course(trial.paths_2d, trial.picture_size, trial.background_shift)
        views = measure_view(lowpass_filter(trial.paths_3d), course)
        view_degrees = float(np.nan_to_num(finite_median(views)))
        is_turned = views > _TURNED_DEGREES
        viewpoint = Viewpoint.from_degrees(view_degrees)
        space = "2D" if viewpoint is Viewpoint.SIDE else "3D"
        spaces = {"2D": trial.paths_2d, "3D": trial.paths_3d}
        if viewpoint is Viewpoint.SIDE:
            spaces["2D"] = _correct_side_picture(trial.paths_2d, course, trial)

    paths = lowpass_filter(spaces[space])
    activity = classify_activity(paths)
    events = find_events(_drop_feet(paths, SIDES) if _is_timed_by_ankles(trial, activity) else paths)
    if trial.is_mostly_proposed:
        events = confusion.drop_shared_events(paths, events)
    movement = Movement(viewpoint, activity, find_strides(Course(paths), events), is_turned)
    series = {name: compute_angle_series(trial, unfiltered, movement) for name, unfiltered in spaces.items()}
    return GaitAnalysis(
        trial=trial,
        view_degrees=view_degrees,
        viewpoint=viewpoint,
        activity=activity,
        paths=paths,
        angles={name: own.angles for name, own in series.items()},
        left_out_angles={figure: cause for own in series.values() for figure, cause in own.left_out.items()},
        detected_events=events,
    )


def _is_timed_by_ankles(trial: GaitTrial, activity: Activity) -> bool:
    """With one foot timed by its heel and toe and the other by its ankle, an even gait would seem uneven.

    A runner's landing is told from the heel's height, which a followed foot does not give exactly enough.
    """
    return bool(trial.lost_feet or (trial.followed_feet and activity is Activity.RUNNING))


def _correct_side_picture(picture: Trajectories, course_degrees: Floats, trial: GaitTrial) -> Trajectories:
    """Take out perspective, the guess at the hidden hip, the camera's motion, and feet that are only proposed."""
    if trial.picture_size:
        turn = np.where(np.isnan(course_degrees), measure_shoulder_turn(picture, trial.picture_size), course_degrees)
        picture = align_hips(remove_parallax(picture, trial.picture_size), turn)
    return _steady(_drop_feet(picture, trial.lost_feet), trial)


def _drop_feet(paths: Trajectories, sides: Sequence[Side]) -> Trajectories:
    dropped = [name for side in sides for name in LEGS[side].foot_points]
    return replace(paths, points={name: path for name, path in paths.points.items() if name not in dropped})


def _steady(picture_paths: Trajectories, trial: GaitTrial) -> Trajectories:
    """Return the trajectories as a still camera would have seen them."""
    return picture_paths if trial.background_shift is None else _shift(picture_paths, -trial.background_shift)


def _shift(paths: Trajectories, offset: Floats) -> Trajectories:
    return replace(paths, points={name: path + offset for name, path in paths.points.items()})
