"""Lift a project's track to 3D, and measure it."""

from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np

from limbwise.analysis.gait.analysis import GaitAnalysis, analyse_gait
from limbwise.analysis.gait.filtering import find_runs
from limbwise.analysis.gait.pose_3d import Pose3D
from limbwise.analysis.gait.trial import GaitTrial
from limbwise.app.jobs.gait.requests import GaitAnalysisRequest, TemporalAttentionRequest
from limbwise.app.jobs.gait.trajectories import TrackTrajectories, read_trajectories
from limbwise.app.jobs.runtime.results import Task
from limbwise.arrays import Floats
from limbwise.core import lengths
from limbwise.core.pose import Track
from limbwise.core.skeleton_3d import Keypoints2D, TemporalAttention
from limbwise.errors import LimbwiseError
from limbwise.io.safe_read import parse_number
from limbwise.models.lifting import weights
from limbwise.models.lifting.lifter import Lifter, extract_temporal_attention
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.video.index import FOLDER_FPS, FolderIndex, mean_fps

_network = cache(weights.load_shipped)


def lift_to_3d(flat: Keypoints2D) -> Floats:
    return Lifter.from_network(_network()).lift(flat)


def analyse_track_gait(request: GaitAnalysisRequest) -> Task[GaitAnalysis]:
    with Project(request.project) as project:
        return (yield from analyse_track(project, project.people.track(request.track), request.frames))


def read_temporal_attention(request: TemporalAttentionRequest) -> Task[TemporalAttention]:
    with Project(request.project) as project:
        return (yield from temporal_attention_at(project, project.people.track(request.track), request.frame))


def analyse_track(project: Project, track: Track, frames: range | None = None) -> Task[GaitAnalysis]:
    filmed = yield from read_trajectories(project, track, frames)
    yield Progress("Lifting to 3D")
    joints, fields, remarks = _joints(filmed), project.curation.fields(track.video), []
    height = scale = None
    with suppress(LimbwiseError):
        height = (
            lengths.parse_metres(project.people.fields(track.person.id).get(lengths.HEIGHT_FIELD, ""), True)
            if track.person
            else None
        )
    with suppress(ValueError):
        scale = max(parse_number(fields.get(lengths.SCALE_FIELD, "").replace(",", ".")), 0) / 1000 or None
    if isinstance(project.videos.index(track.video), FolderIndex):
        remarks.append(
            f"These are pictures, which are taken to be {FOLDER_FPS} a second. If they are not, all times are wrong."
        )
    if not filmed.cuts_are_known:
        remarks.append("The video cannot be read, so it was not searched for scene cuts. A stride may span one.")
    is_there = np.isfinite(joints[:, 0, 0])
    if any(0.05 < worn[is_there].mean() < 0.95 for worn in filmed.worn.values()):
        remarks.append("A prosthesis is worn for only part of this. Measure each part by itself.")
    recording = GaitTrial(
        track.name,
        ", ".join(fields[name] for name in ("date", "visit") if name in fields) or f"Video {track.video}",
        track.anatomy,
        {limb: bool(worn[is_there].mean() > 0.5) for limb, worn in filmed.worn.items()},
        filmed.slots.paths(filmed.paths, joints, guessed=False),
        filmed.paths,
        filmed.slots.paths(filmed.paths, joints, guessed=True),
        placed=project.gait_events.for_track(track, is_there=True),
        removed=project.gait_events.for_track(track, is_there=False),
        height=height,
        is_height_shared=lengths.HEIGHT_FIELD in project.sharing.shared_names(),
        metres_per_pixel=scale,
        checked=filmed.checked,
        remarks=remarks,
    )
    return analyse_gait(recording)


def temporal_attention_at(project: Project, track: Track, frame: int) -> Task[TemporalAttention]:
    filmed, sample = yield from _round(project, track, frame)
    return extract_temporal_attention(_network(), filmed.slots.keypoints, sample)


def pose_3d_at(project: Project, track: Track, frame: int) -> Task[Pose3D]:
    filmed, sample = yield from _round(project, track, frame)
    joints = _joints(filmed)
    whole, seen = (filmed.slots.paths(filmed.paths, joints, guessed) for guessed in (True, False))
    return Pose3D.from_sample(whole, seen, sample, f"Frame {frame}")


def _round(project: Project, track: Track, frame: int) -> Task[tuple[TrackTrajectories, int]]:
    """Read a second on either side, which is all that the lifter sees."""
    index = project.videos.index(track.video)
    if not project.poses.for_track(track, frame).placed:
        raise LimbwiseError(f"{track.name} has no points in frame {frame}.")
    reach = round(mean_fps(index))
    filmed = yield from read_trajectories(project, track, range(len(index))[max(frame - reach, 0) : frame + reach + 1])
    return filmed, filmed.paths.sample_at(index.timestamp(frame))


def _joints(filmed: TrackTrajectories) -> Floats:
    """Each stretch that the person is in is lifted by itself."""
    flat = filmed.slots.keypoints
    joints = np.full((*flat.kinds.shape, 3), np.nan)
    for run in find_runs(np.isfinite(flat.places[..., 0]).sum(1) > 0):
        joints[run] = lift_to_3d(replace(flat, places=flat.places[run], kinds=flat.kinds[run]))
    if np.isnan(joints).all():
        raise LimbwiseError("There are no points of the body to measure. Track the person first.")
    return joints
