"""Read a track's keypoints out of a project, as trajectories over time."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from limbwise.analysis.gait.filtering import MAX_INTERPOLATED_GAP_SECONDS, retime
from limbwise.analysis.gait.lifter_input import LifterInput, build_lifter_input
from limbwise.analysis.gait.trial import PointOriginCounts
from limbwise.app.jobs.inference.stand_ins import StandIns
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.videos.scene_cuts import find_cuts_within
from limbwise.arrays import Bitmap, Floats
from limbwise.core.head import FACE_KEYPOINTS
from limbwise.core.labels import LOW_SCORE, Origin, PointLabel, PointState
from limbwise.core.pose import Point, Pose, Track
from limbwise.core.skeleton import END_SEGMENT, Limb
from limbwise.core.trajectories import LEGS, SIDES, Side, Trajectories
from limbwise.errors import LimbwiseError
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.store.video_timing import VideoTiming, read_timing

_EDGE_PIXELS = 3
"""A mask that comes this near the frame's left or right edge is cut off by it."""
_MIN_TRUNK_SCORE = 0.5
_FRAMES_PER_REPORT = 100


@dataclass(frozen=True)
class TrackTrajectories:
    """A track's keypoints over time, resampled at a steady rate."""

    paths: Trajectories
    """In pixels and real seconds, with y upwards."""
    lifter_input: LifterInput
    worn: dict[Limb, Bitmap]
    """For each limb and sample, whether it wears a prosthesis."""
    origins: PointOriginCounts
    cuts_are_known: bool
    """False if the video was never searched for scene cuts, and cannot be read now."""
    timing: VideoTiming
    frames: list[int]
    """Those that were read."""
    hidden: dict[str, Bitmap]
    """For each point, the samples in which its place is only a guess."""
    placed: dict[str, Bitmap]
    """For each point, the samples in which a person put it there, rather than accepting a model's."""
    proposed_feet: list[Side]
    """The sides whose heel and toe nobody has checked, in most frames."""
    seen_stepping: list[Limb]
    """The legs that are taken to wear a prosthesis because they take steps, although nobody has said so."""


def read_trajectories(
    project: Project, track: Track, frames: range | None = None, capture_rate: float | None = None
) -> Task[TrackTrajectories]:
    """Read a track, or some frames of it. Frames that are not kept are gaps, and so is each scene cut.

    `capture_rate` replaces the one that the project or the video has.
    """
    if project.photographs.decide(track.video):
        raise LimbwiseError(f"{project.videos.get(track.video).name}: is unrelated photographs, which show no motion.")
    index = project.videos.index(track.video)
    timing = read_timing(project, track.video, capture_rate)
    usable, cuts_are_known = yield from _find_usable_frames(project, track, frames or range(len(index)), timing.fps)
    span = range(usable[0], usable[-1] + 1) if usable else range(0)
    reader = _PoseReader(span)
    stand_ins = StandIns(project, track, span)
    for done, frame in enumerate(usable):
        if done % _FRAMES_PER_REPORT == 0:
            yield Progress("Reading the points", done, len(usable))
        pose = project.poses.for_track(track, frame)
        is_clear = _is_in_clear_view(pose, index.size(frame)[0])
        reader.add(pose, is_clear=is_clear)
        if is_clear:
            stand_ins.add(pose)
    if not reader.points:
        raise LimbwiseError(f"{track.name} is not in clear view in any of these frames. Track them, or accept poses.")

    times = np.array([index.timestamp(frame) for frame in span])
    by_frame = Trajectories(dict(reader.points), timing.fps, is_2d=True)
    by_frame, seen_stepping = stand_ins.apply(by_frame)
    paths = Trajectories.from_samples(by_frame.points, times, is_2d=True)

    def resample(flags: Bitmap) -> Bitmap:
        return np.asarray(np.interp(paths.times, times, flags) > 0.5)

    worn = {limb: resample(is_worn | seen_stepping.get(limb, False)) for limb, is_worn in reader.worn.items()}
    real_paths = retime(paths, timing.slowdown)
    origins = reader.origins
    all_proposed = origins["proposed"] + origins["doubtful"]
    return TrackTrajectories(
        paths=real_paths,
        lifter_input=build_lifter_input(real_paths, track.anatomy, worn, index.size(span.start)),
        worn=worn,
        origins=PointOriginCounts(origins["placed"], origins["accepted"], all_proposed, origins["doubtful"]),
        cuts_are_known=cuts_are_known,
        timing=timing,
        frames=usable,
        hidden={name: resample(is_hidden) for name, is_hidden in reader.hidden.items()},
        placed={name: resample(is_placed) for name, is_placed in reader.placed.items()},
        proposed_feet=[side for side in SIDES if _is_foot_proposed(by_frame, side, reader.label_counts)],
        seen_stepping=list(seen_stepping),
    )


class _PoseReader:
    """Gathers poses into arrays that have a row for each frame of a span."""

    def __init__(self, span: range) -> None:
        self._start = span.start
        self.points: dict[str, Floats] = defaultdict(lambda: np.full((len(span), 3), np.nan))
        self.hidden: dict[str, Bitmap] = defaultdict(lambda: np.zeros(len(span), bool))
        self.placed: dict[str, Bitmap] = defaultdict(lambda: np.zeros(len(span), bool))
        self.worn = {limb: np.zeros(len(span), bool) for limb in Limb}
        self.origins = Counter[str]()
        self.label_counts = Counter[str]()

    def add(self, pose: Pose, *, is_clear: bool) -> None:
        row = pose.frame - self._start
        for name, (x, y) in pose.placed.items():
            point = pose.points[name]
            if is_clear or point.is_label:
                self.points[name][row] = x, -y, 0
                self.hidden[name][row] = _is_guessed(name, point)
                self.placed[name][row] = _is_placed(point)
                self.label_counts[name] += point.is_label
                if name not in FACE_KEYPOINTS:
                    self.origins[_describe_origin(point)] += 1
        for limb in Limb:
            self.worn[limb][row] = bool(pose.worn[limb])


def _find_usable_frames(project: Project, track: Track, frames: range, fps: float) -> Task[tuple[list[int], bool]]:
    """Return the kept frames that have the person and are not near a cut, and whether the cuts are known."""
    coverage = project.poses.coverage(track.id, frames)
    kept = project.curation.frames_in_segments(project.videos.get(track.video), frames)
    covered = [frame for frame in kept if coverage[frame - frames.start]]
    if not covered:
        return [], True
    # The gap at a cut must be too long for the filter to bridge.
    margin = int(MAX_INTERPOLATED_GAP_SECONDS * fps / 2) + 1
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


def _is_guessed(name: str, point: Point) -> bool:
    """A hidden hip or shoulder is placed by its twin, and a limb's end by its socket. Other hidden points are not."""
    if name in FACE_KEYPOINTS or name in END_SEGMENT or any(name == limb.joints[0] for limb in Limb):
        return False
    return point.state is PointState.OCCLUDED or point.score < LOW_SCORE


def _is_foot_proposed(paths: Trajectories, side: Side, label_counts: Counter[str]) -> bool:
    return any(
        2 * label_counts[name] < np.isfinite(paths.trajectory(name)[:, 0]).sum() for name in LEGS[side].foot_points
    )


def _is_placed(point: Point) -> bool:
    return isinstance(point.source, PointLabel) and point.source.provenance.origin in (Origin.PLACED, Origin.IMPORTED)


def _describe_origin(point: Point) -> str:
    if isinstance(point.source, PointLabel):
        return "placed" if point.source.provenance.origin is Origin.PLACED else "accepted"
    return "doubtful" if point.score < LOW_SCORE else "proposed"
