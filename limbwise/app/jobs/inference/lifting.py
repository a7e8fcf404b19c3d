"""Lift a project's track to 3D."""

from dataclasses import replace
from functools import cache

import numpy as np

from limbwise.analysis.gait.filtering import find_runs
from limbwise.analysis.gait.pose_3d import Pose3D
from limbwise.app.jobs.inference.trajectories import TrackTrajectories, read_trajectories
from limbwise.app.jobs.runtime.results import Task
from limbwise.arrays import Floats
from limbwise.core.pose import Track
from limbwise.core.skeleton_3d import Keypoints2D, TemporalAttention
from limbwise.errors import LimbwiseError
from limbwise.models.lifting import weights
from limbwise.models.lifting.lifter import Lifter, extract_temporal_attention
from limbwise.store.project import Project
from limbwise.video.index import mean_fps

_network = cache(weights.load_shipped)


def lift_to_3d(flat: Keypoints2D) -> Floats:
    return Lifter.from_network(_network()).lift(flat)


def temporal_attention_at(project: Project, track: Track, frame: int) -> Task[TemporalAttention]:
    filmed, sample = yield from _round(project, track, frame)
    return extract_temporal_attention(_network(), filmed.slots.keypoints, sample)


def pose_3d_at(project: Project, track: Track, frame: int) -> Task[Pose3D]:
    filmed, sample = yield from _round(project, track, frame)
    joints = lift_track(filmed)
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


def lift_track(filmed: TrackTrajectories) -> Floats:
    """Each stretch that the person is in is lifted by itself."""
    flat = filmed.slots.keypoints
    joints = np.full((*flat.kinds.shape, 3), np.nan)
    for run in find_runs(np.isfinite(flat.places[..., 0]).sum(1) > 0):
        joints[run] = lift_to_3d(replace(flat, places=flat.places[run], kinds=flat.kinds[run]))
    if np.isnan(joints).all():
        raise LimbwiseError("There are no points of the body to measure. Track the person first.")
    return joints
