"""Lift a project's track to 3D, and measure it."""

from contextlib import suppress

import numpy as np

from limbwise.analysis.gait.analysis import GaitAnalysis, analyse_gait
from limbwise.analysis.gait.trial import GaitTrial
from limbwise.app.jobs.gait.requests import GaitAnalysisRequest, TemporalAttentionRequest
from limbwise.app.jobs.inference.lifting import lift_track, temporal_attention_at
from limbwise.app.jobs.inference.trajectories import read_trajectories
from limbwise.app.jobs.runtime.results import Task
from limbwise.core import lengths
from limbwise.core.pose import Track
from limbwise.core.skeleton_3d import TemporalAttention
from limbwise.errors import LimbwiseError
from limbwise.io.safe_read import parse_number
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.video.index import FOLDER_FPS, FolderIndex


def analyse_track_gait(request: GaitAnalysisRequest) -> Task[GaitAnalysis]:
    with Project(request.project) as project:
        return (yield from analyse_track(project, project.people.track(request.track), request.frames))


def read_temporal_attention(request: TemporalAttentionRequest) -> Task[TemporalAttention]:
    with Project(request.project) as project:
        return (yield from temporal_attention_at(project, project.people.track(request.track), request.frame))


def analyse_track(project: Project, track: Track, frames: range | None = None) -> Task[GaitAnalysis]:
    filmed = yield from read_trajectories(project, track, frames)
    yield Progress("Lifting to 3D")
    joints, fields, remarks = lift_track(filmed), project.curation.fields(track.video), []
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
