"""Lift a project's track to 3D, and measure it."""

from collections.abc import Mapping

import numpy as np

from limbwise.analysis.gait.analysis import GaitAnalysis, analyse_gait
from limbwise.analysis.gait.stepping import describe_seen_stepping
from limbwise.analysis.gait.trial import GaitTrial
from limbwise.app.jobs.gait.camera import follow_camera
from limbwise.app.jobs.gait.feet import follow_feet
from limbwise.app.jobs.gait.requests import GaitAnalysisRequest, TemporalAttentionRequest
from limbwise.app.jobs.inference.lifting import lift_track, temporal_attention_at
from limbwise.app.jobs.inference.trajectories import TrackTrajectories, read_trajectories
from limbwise.app.jobs.runtime.results import Task
from limbwise.arrays import Floats
from limbwise.core import lengths
from limbwise.core.pose import Track
from limbwise.core.skeleton import Limb
from limbwise.core.skeleton_3d import TemporalAttention
from limbwise.errors import LimbwiseError
from limbwise.io.safe_read import parse_number
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.store.visit_notes import read_visit_notes
from limbwise.video.index import FolderIndex

_PART_TIME_FRACTION = 0.05
"""A prosthesis that is on for more than this much of a track, and off for more than this much, gets a remark."""


def analyse_track_gait(request: GaitAnalysisRequest) -> Task[GaitAnalysis]:
    with Project(request.project) as project:
        return (yield from analyse_track(project, project.people.track(request.track), request.frames))


def read_temporal_attention(request: TemporalAttentionRequest) -> Task[TemporalAttention]:
    with Project(request.project) as project:
        return (yield from temporal_attention_at(project, project.people.track(request.track), request.frame))


def analyse_track(
    project: Project, track: Track, frames: range | None = None, capture_rate: float | None = None
) -> Task[GaitAnalysis]:
    """Measure a whole track, or some frames of it. `capture_rate` replaces the project's or the video's own."""
    trajectories = yield from read_trajectories(project, track, frames, capture_rate)
    background_shift = yield from _measure_background_shift(project, track, trajectories)
    yield Progress("Lifting to 3D")
    joints = lift_track(trajectories)
    is_present = np.isfinite(joints[:, 0, 0])
    worn_fractions = {limb: float(worn[is_present].mean()) for limb, worn in trajectories.worn.items()}
    stated = project.poses.for_track(track, trajectories.frames[len(trajectories.frames) // 2]).worn
    index = project.videos.index(track.video)
    fields = project.curation.fields(track.video)
    timing = trajectories.timing
    trial = GaitTrial(
        person=track.name,
        visit=", ".join(fields[name] for name in ("date", "visit") if name in fields) or f"Video {track.video}",
        anatomy=track.anatomy,
        worn={
            limb: fraction > 0.5 or (None if stated[limb] is None else False)
            for limb, fraction in worn_fractions.items()
        },
        paths_3d=trajectories.lifter_input.name_joints(trajectories.paths, joints, guessed=False),
        paths_2d=trajectories.paths,
        display_paths=trajectories.lifter_input.name_joints(trajectories.paths, joints, guessed=True),
        height=_read_height_metres(project, track),
        is_height_shared=lengths.HEIGHT_FIELD in project.sharing.shared_names(),
        metres_per_pixel=_read_metres_per_pixel(fields),
        point_counts=trajectories.origins,
        remarks=_list_remarks(trajectories, worn_fractions),
        slowdown=timing.slowdown,
        is_rate_stated=timing.is_stated,
        is_rate_assumed=isinstance(index, FolderIndex),
        picture_size=index.size(trajectories.frames[0]),
        background_shift=background_shift,
        hidden=trajectories.hidden,
        proposed_feet=trajectories.proposed_feet,
        notes=read_visit_notes(project, track),
    )
    placed, removed = (project.gait_events.for_track(track, is_there=is_there) for is_there in (True, False))
    analysis = analyse_gait(trial.with_event_edits(placed, removed))
    refined = yield from follow_feet(project, track, trajectories, analysis)
    return analyse_gait(refined) if refined.followed_feet else analysis


def _measure_background_shift(project: Project, track: Track, trajectories: TrackTrajectories) -> Task[Floats | None]:
    """Return samples x 3, in the axes of the trajectories."""
    shifts = yield from follow_camera(project, track, trajectories.frames)
    if shifts is None:
        return None
    index = project.videos.index(track.video)
    times = np.array([index.timestamp(frame) for frame in trajectories.frames]) / trajectories.timing.slowdown
    x, y = (np.interp(trajectories.paths.times, times, axis) for axis in shifts.T)
    return np.stack([x, -y, np.zeros(len(x))], 1)


def _list_remarks(trajectories: TrackTrajectories, worn_fractions: Mapping[Limb, float]) -> list[str]:
    remarks = [describe_seen_stepping(leg) for leg in trajectories.seen_stepping]
    if not trajectories.cuts_are_known:
        remarks.append("The video cannot be read, so it was not searched for scene cuts. A stride may span one.")
    if any(_PART_TIME_FRACTION < fraction < 1 - _PART_TIME_FRACTION for fraction in worn_fractions.values()):
        remarks.append("A prosthesis is worn for only part of this. Measure each part by itself.")
    return remarks


def _read_height_metres(project: Project, track: Track) -> float | None:
    """Return the person's height, if their field holds one that can be understood."""
    if track.person is None:
        return None
    try:
        return lengths.parse_metres(
            project.people.fields(track.person.id).get(lengths.HEIGHT_FIELD, ""), is_height=True
        )
    except LimbwiseError:
        return None


def _read_metres_per_pixel(video_fields: Mapping[str, str]) -> float | None:
    try:
        millimetres = parse_number(video_fields.get(lengths.SCALE_FIELD, "").replace(",", "."))
    except ValueError:
        return None
    return millimetres / 1000 if millimetres > 0 else None
