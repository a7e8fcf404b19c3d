"""Read a track out of a project as paths over time."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from limbwise.analysis.gait.filtering import LONGEST_BRIDGE
from limbwise.analysis.gait.lifter_input import LifterInput, build_lifter_input
from limbwise.analysis.gait.trial import PointOriginCounts
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.videos.scene_cuts import cuts_within
from limbwise.arrays import Bitmap, Floats
from limbwise.core.head import FACE
from limbwise.core.labels import LOW_SCORE, Origin, PointLabel
from limbwise.core.pose import Point, Pose, Track
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import Trajectories
from limbwise.errors import LimbwiseError
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.video.index import mean_fps

_EDGE, _SURE = 3, 0.5


@dataclass(frozen=True)
class TrackTrajectories:
    paths: Trajectories
    slots: LifterInput
    worn: dict[Limb, Bitmap]
    checked: PointOriginCounts
    cuts_are_known: bool
    """False if the video was never searched for scene cuts, and cannot be read now."""


def read_trajectories(project: Project, track: Track, frames: range | None = None) -> Task[TrackTrajectories]:
    """Frames that are not kept are gaps, and so is each scene cut."""
    video, index = project.videos.get(track.video), project.videos.index(track.video)
    wanted = frames or range(video.frame_count)
    covered = (wanted.start + np.flatnonzero(project.poses.coverage(track.id, wanted))).tolist()
    is_kept, margin = np.zeros(video.frame_count, bool), int(LONGEST_BRIDGE * mean_fps(index) / 2) + 1
    for kept in project.curation.segments(video):
        is_kept[kept.start : kept.stop] = True
    covered = [frame for frame in covered if is_kept[frame]]
    cuts: list[int] | None = []
    if covered:
        try:
            cuts = yield from cuts_within(project, video.id, range(covered[0] - margin, covered[-1] + margin + 1))
        except LimbwiseError:  # Labels can be measured without their video.
            cuts = None
    for cut in cuts or ():
        is_kept[max(cut - margin, 0) : cut + margin] = False
    covered = [frame for frame in covered if is_kept[frame]]
    span = range(covered[0], covered[-1] + 1) if covered else range(0)
    points, counts, worn = dict[str, Floats](), Counter[str](), {limb: np.zeros(len(span), bool) for limb in Limb}
    for count, frame in enumerate(covered):
        if count % 100 == 0:
            yield Progress("Reading the points", count, len(covered))
        pose = project.poses.for_track(track, frame)
        is_clear = _is_in_clear_view(pose, index.size(frame)[0])
        for name, (x, y) in pose.placed.items():
            if is_clear or pose.points[name].is_label:
                if name not in points:
                    points[name] = np.full((len(span), 3), np.nan)
                points[name][frame - span.start] = x, -y, 0
                counts[_origin(pose.points[name])] += name not in FACE
        for limb in Limb:
            worn[limb][frame - span.start] = bool(pose.worn[limb])
    if not points:
        raise LimbwiseError(f"{track.name} is not in clear view in any of these frames. Track them, or accept poses.")
    times = np.array([index.timestamp(frame) for frame in span])
    paths = Trajectories.from_samples(points, times, is_2d=True)
    worn = {limb: np.interp(paths.times, times, is_worn) > 0.5 for limb, is_worn in worn.items()}
    checked = PointOriginCounts(
        counts["placed"], counts["accepted"], counts["proposed"] + counts["doubtful"], counts["doubtful"]
    )
    return TrackTrajectories(
        paths, build_lifter_input(paths, track.anatomy, worn, index.size(span.start)), worn, checked, cuts is not None
    )


def _is_in_clear_view(pose: Pose, width: int) -> bool:
    """While someone walks in or out of the picture, a model makes up the limbs that it cannot see."""
    trunk = [pose.points[limb.joints[0]].score for limb in Limb if limb.joints[0] in pose.points]
    return not (pose.mask and (pose.mask.box[0] < _EDGE or pose.mask.box[2] > width - _EDGE)) and sum(
        trunk
    ) >= _SURE * len(trunk)


def _origin(point: Point) -> str:
    if isinstance(point.source, PointLabel):
        return "placed" if point.source.stamp.origin is Origin.PLACED else "accepted"
    return "doubtful" if point.score < LOW_SCORE else "proposed"
