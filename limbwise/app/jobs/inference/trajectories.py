"""Read a track's keypoints out of a project, as trajectories over time."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from limbwise.analysis.gait.filtering import MAX_INTERPOLATED_GAP_SECONDS
from limbwise.analysis.gait.lifter_input import LifterInput, build_lifter_input
from limbwise.analysis.gait.trial import PointOriginCounts
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.videos.scene_cuts import find_cuts_within
from limbwise.arrays import Bitmap, Floats
from limbwise.core.head import FACE_KEYPOINTS
from limbwise.core.labels import LOW_SCORE, Origin, PointLabel
from limbwise.core.pose import Point, Pose, Track
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import Trajectories
from limbwise.errors import LimbwiseError
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.video.index import mean_fps

_EDGE_PIXELS = 3
"""A mask that comes this near the frame's left or right edge is cut off by it."""
_MIN_TRUNK_SCORE = 0.5
_FRAMES_PER_REPORT = 100


@dataclass(frozen=True)
class TrackTrajectories:
    """A track's keypoints over time, resampled at a steady rate."""

    paths: Trajectories
    """In pixels, with y upwards."""
    lifter_input: LifterInput
    worn: dict[Limb, Bitmap]
    """For each limb and sample, whether it wears a prosthesis."""
    origins: PointOriginCounts
    cuts_are_known: bool
    """False if the video was never searched for scene cuts, and cannot be read now."""


def read_trajectories(project: Project, track: Track, frames: range | None = None) -> Task[TrackTrajectories]:
    """Read a track, or some frames of it. Frames that are not kept are gaps, and so is each scene cut."""
    if project.photographs.decide(track.video):
        raise LimbwiseError(f"{project.videos.get(track.video).name}: is unrelated photographs, which show no motion.")
    index = project.videos.index(track.video)
    usable, cuts_are_known = yield from _find_usable_frames(project, track, frames or range(len(index)))
    span = range(usable[0], usable[-1] + 1) if usable else range(0)
    points: dict[str, Floats] = defaultdict(lambda: np.full((len(span), 3), np.nan))
    worn = {limb: np.zeros(len(span), bool) for limb in Limb}
    origins = Counter[str]()
    for done, frame in enumerate(usable):
        if done % _FRAMES_PER_REPORT == 0:
            yield Progress("Reading the points", done, len(usable))
        pose = project.poses.for_track(track, frame)
        is_clear = _is_in_clear_view(pose, index.size(frame)[0])
        for name, (x, y) in pose.placed.items():
            if is_clear or pose.points[name].is_label:
                points[name][frame - span.start] = x, -y, 0
                if name not in FACE_KEYPOINTS:
                    origins[_describe_origin(pose.points[name])] += 1
        for limb in Limb:
            worn[limb][frame - span.start] = bool(pose.worn[limb])
    if not points:
        raise LimbwiseError(f"{track.name} is not in clear view in any of these frames. Track them, or accept poses.")
    times = np.array([index.timestamp(frame) for frame in span])
    paths = Trajectories.from_samples(dict(points), times, is_2d=True)
    worn = {limb: np.interp(paths.times, times, is_worn) > 0.5 for limb, is_worn in worn.items()}
    all_proposed = origins["proposed"] + origins["doubtful"]
    return TrackTrajectories(
        paths=paths,
        lifter_input=build_lifter_input(paths, track.anatomy, worn, index.size(span.start)),
        worn=worn,
        origins=PointOriginCounts(origins["placed"], origins["accepted"], all_proposed, origins["doubtful"]),
        cuts_are_known=cuts_are_known,
    )


def _find_usable_frames(project: Project, track: Track, frames: range) -> Task[tuple[list[int], bool]]:
    """Return the kept frames that have the person and are not near a cut, and whether the cuts are known."""
    coverage = project.poses.coverage(track.id, frames)
    kept = project.curation.frames_in_segments(project.videos.get(track.video), frames)
    covered = [frame for frame in kept if coverage[frame - frames.start]]
    if not covered:
        return [], True
    # The gap at a cut must be too long for the filter to bridge.
    margin = int(MAX_INTERPOLATED_GAP_SECONDS * mean_fps(project.videos.index(track.video)) / 2) + 1
    try:
        cuts = yield from find_cuts_within(project, track.video, range(covered[0] - margin, covered[-1] + margin + 1))
    except LimbwiseError:  # Labels can be measured without their video.
        return covered, False
    near_cuts = {frame for cut in cuts for frame in range(cut - margin, cut + margin)}
    return [frame for frame in covered if frame not in near_cuts], True


def _is_in_clear_view(pose: Pose, frame_width: int) -> bool:
    """While someone walks in or out of the picture, a model makes up the limbs that it cannot see."""
    left, _, right, _ = pose.mask.box
    if pose.mask and (left < _EDGE_PIXELS or right > frame_width - _EDGE_PIXELS):
        return False
    trunk_scores = [pose.points[limb.joints[0]].score for limb in Limb if limb.joints[0] in pose.points]
    return sum(trunk_scores) >= _MIN_TRUNK_SCORE * len(trunk_scores)


def _describe_origin(point: Point) -> str:
    if isinstance(point.source, PointLabel):
        return "placed" if point.source.provenance.origin is Origin.PLACED else "accepted"
    return "doubtful" if point.score < LOW_SCORE else "proposed"
