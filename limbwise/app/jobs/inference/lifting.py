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
from limbwise.models.lifting.rigid_limbs import fix_segment_lengths
from limbwise.store.project import Project
from limbwise.store.video_timing import read_timing

_load_network = cache(weights.load_shipped)


def lift_to_3d(keypoints: Keypoints2D) -> Floats:
    """Return the joints in 3D, with shape (samples, joints, 3)."""
    return Lifter.from_network(_load_network()).lift(keypoints)


def lift_track(trajectories: TrackTrajectories) -> Floats:
    """Lift each unbroken run of a track by itself. The result is (samples, joints, 3), with NaN in the gaps."""
    keypoints = trajectories.lifter_input.keypoints
    joints = np.full((*keypoints.kinds.shape, 3), np.nan)
    for run in find_runs(np.isfinite(keypoints.places[..., 0]).sum(1) > 0):
        joints[run] = lift_to_3d(replace(keypoints, places=keypoints.places[run], kinds=keypoints.kinds[run]))
    if np.isnan(joints).all():
        raise LimbwiseError("There are no points of the body to measure. Track the person first.")
    return fix_segment_lengths(joints, keypoints.kinds)


def temporal_attention_at(project: Project, track: Track, frame: int) -> Task[TemporalAttention]:
    """Return how the lifter attends to nearby moments when it lifts this frame."""
    trajectories, sample = yield from _read_around(project, track, frame)
    return extract_temporal_attention(_load_network(), trajectories.lifter_input.keypoints, sample)


def pose_3d_at(project: Project, track: Track, frame: int) -> Task[Pose3D]:
    trajectories, sample = yield from _read_around(project, track, frame)
    joints = lift_track(trajectories)
    with_guesses = trajectories.lifter_input.name_joints(trajectories.paths, joints, guessed=True)
    observed = trajectories.lifter_input.name_joints(trajectories.paths, joints, guessed=False)
    return Pose3D.from_sample(with_guesses, observed, sample, f"Frame {frame}")


def _read_around(project: Project, track: Track, frame: int) -> Task[tuple[TrackTrajectories, int]]:
    """Read a second on either side of a frame, which is all that the lifter sees. Also return the frame's sample."""
    if not project.poses.for_track(track, frame).placed:
        raise LimbwiseError(f"{track.name} has no points in frame {frame}.")
    index = project.videos.index(track.video)
    timing = read_timing(project, track.video)
    margin = round(timing.fps)
    frames = range(max(frame - margin, 0), min(frame + margin + 1, len(index)))
    trajectories = yield from read_trajectories(project, track, frames)
    return trajectories, trajectories.paths.sample_at(index.timestamp(frame) / timing.slowdown)
