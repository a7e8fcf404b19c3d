"""Propagate a keypoint's labels to the frames round them, as proposals. The window calls this spreading."""

import itertools
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import cv2
import numpy as np

from limbwise.analysis.temporal import point_tracking
from limbwise.app.jobs.correction.requests import PropagatedPoints, PropagateRequest
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.videos.timing import read_timing
from limbwise.arrays import Floats, Image
from limbwise.core.labels import BODY, Point2D, PointProposal, PointState
from limbwise.core.pose import Track
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.video import scene_cuts
from limbwise.video.source import VideoSource

_MODEL_NAME = "spread"
"""Stored with each proposal, in place of a model's name."""
_MAX_SECONDS_BETWEEN_LABELS = 2
_MAX_SECONDS_FROM_ONE_LABEL = 0.5
_MIN_REACH_FRAMES = 15
_MAX_ENLARGEMENT = 2
_FRAMES_PER_REPORT = 8
_HALF_SCORE_VARIANCE = (0.04 * point_tracking.PERSON_HEIGHT_PIXELS) ** 2
"""The variance, in square pixels of the scaled frames, at which a proposal's score is a half."""


def propagate_labels(request: PropagateRequest) -> Task[PropagatedPoints]:
    """Work out afresh the spans on both sides of a frame in which these points were labelled, or no longer are."""
    with Project(request.project) as project:
        track = project.people.track(request.track)
        if project.photographs.decide(track.video):
            return {}
        source = project.videos.source(track.video)
        propagators = [_PointPropagator(project, track, name, source) for name in request.names]
        spans = {propagator: propagator.find_spans(request.frame) for propagator in propagators}
        needed = [frame for point_spans in spans.values() for span in point_spans for frame in span]
        box = project.poses.for_track(track, request.frame).box
        person_size = max(box[2] - box[0], box[3] - box[1]) if box else min(source.index.size(request.frame)) / 2
        scale = min(point_tracking.PERSON_HEIGHT_PIXELS / person_size, _MAX_ENLARGEMENT)
        clip = yield from _read_grey_clip(source, range(min(needed), max(needed) + 1), scale)
        points: PropagatedPoints = {}
        for propagator, point_spans in spans.items():
            points |= {(frame, propagator.name): None for span in point_spans for frame in span}
            for span in point_spans:
                yield Progress("Spreading the correction")
                points |= {(frame, propagator.name): point for frame, point in propagator.fill(span, clip).items()}
        return points


@dataclass(frozen=True)
class _GreyClip:
    """Consecutive frames in grey, scaled so that the person has the height that point tracking expects."""

    pictures: dict[int, Image]
    scale: float
    cuts: set[int]

    def to_scaled(self, places: Sequence[float] | Floats) -> Floats:
        return np.asarray((np.array(places, float) + 0.5) * self.scale - 0.5)

    def to_full_size(self, places: Floats) -> Floats:
        return np.asarray((places + 0.5) / self.scale - 0.5)

    def until_cut(self, frames: range) -> range:
        """Return these frames, which may run backwards, up to the first scene cut."""
        for count, pair in enumerate(itertools.pairwise(frames), 1):
            if max(pair) in self.cuts:
                return frames[:count]
        return frames


def _read_grey_clip(source: VideoSource, frames: range, scale: float) -> Task[_GreyClip]:
    pictures: dict[int, Image] = {}
    thumbnails = []
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    with closing(source.open_reader()) as reader:
        for done, frame in enumerate(frames):
            if done % _FRAMES_PER_REPORT == 0:
                yield Progress("Spreading the correction", done, len(frames))
            picture = reader.read(frame)
            thumbnails.append(scene_cuts.make_thumbnail(picture))
            grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
            pictures[frame] = np.asarray(cv2.resize(grey, None, fx=scale, fy=scale, interpolation=interpolation))
    changes = [scene_cuts.measure_change(*pair) for pair in itertools.pairwise(thumbnails)]
    return _GreyClip(pictures, scale, {frames[offset] for offset in scene_cuts.detect_cuts(changes)})


class _PointPropagator:
    """Propagates the labels of one keypoint of one track."""

    def __init__(self, project: Project, track: Track, name: str, source: VideoSource) -> None:
        self.name = name
        self._poses = project.poses
        self._track = track
        self._frame_count = len(source.index)
        fps = read_timing(project, track.video).fps
        self._reach_between_labels = max(round(_MAX_SECONDS_BETWEEN_LABELS * fps), _MIN_REACH_FRAMES)
        self._reach_from_one_label = max(round(_MAX_SECONDS_FROM_ONE_LABEL * fps), _MIN_REACH_FRAMES)

    def find_spans(self, frame: int) -> list[range]:
        """Return the runs of frames that an edit in this frame affects. One may run backwards."""
        backwards = self._until_boundary(range(frame, -1, -1))
        forwards = self._until_boundary(range(frame, self._frame_count))
        if self._is_boundary(frame):
            return [backwards, forwards]
        return [range(backwards[-1], forwards[-1] + 1)]  # The label was removed, so its two spans are now one.

    def fill(self, span: range, clip: _GreyClip) -> dict[int, PointProposal]:
        """Return proposals by frame: between the labels at the span's ends, or else onwards from each by itself."""
        first = self._label(span[0])
        last = self._label(span[-1])
        if first and last and clip.until_cut(span) == span:
            return self._follow(span, clip, first, last) if len(span) > 1 else {}
        best: dict[int, PointProposal] = {}
        for frames, label in ((span, first), (span[::-1], last)):
            if not label or len(frames) < 2:
                continue
            unlabelled = frames[:-1] if self._is_boundary(frames[-1]) else frames
            reached = clip.until_cut(unlabelled)[: self._reach_from_one_label + 1]
            for frame, point in self._follow(reached, clip, label, None).items():
                if frame not in best or best[frame].score < point.score:
                    best[frame] = point
        return best

    def _follow(self, frames: range, clip: _GreyClip, first: Point2D, last: Point2D | None) -> dict[int, PointProposal]:
        """Track the point from its label in the first frame, to its label in the last if that is given."""
        proposals = [self._poses.point_proposals(self._track.id, frame).get(self.name) for frame in frames]
        proposed = clip.to_scaled(np.array([point.place if point else (np.nan, np.nan) for point in proposals]))
        scores = np.array([point.score if point else 0 for point in proposals])
        pictures = [clip.pictures[frame] for frame in frames]
        start = clip.to_scaled(first)
        if last:
            path = point_tracking.track_between_labels(pictures, start, clip.to_scaled(last), proposed, scores)
        else:
            path = point_tracking.track_from_label(pictures, start, proposed, scores)
        places = clip.to_full_size(path.places).round(2).tolist()
        unlabelled = frames[1:-1] if last else frames[1:]
        visibilities = self._spread_visibility(frames, proposals, has_last_label=last is not None)
        return {
            frame: PointProposal((x, y), _score_of(variance), 1, _MODEL_NAME, visibility)
            for frame, (x, y), variance, visibility in zip(
                frames, places, path.variances.tolist(), visibilities, strict=True
            )
            if frame in unlabelled
        }

    def _spread_visibility(
        self, frames: range, proposals: Sequence[PointProposal | None], *, has_last_label: bool
    ) -> list[float | None]:
        """Keep the model's view in each frame. Where the nearer label has shown it to be wrong, take the label's."""
        overrides = []
        for index in (0, -1 if has_last_label else 0):
            state = self._poses.for_track(self._track, frames[index], proposals=False).state(self.name)
            is_occluded = state is PointState.OCCLUDED
            proposal = proposals[index]
            overrides.append(None if is_occluded == bool(proposal and proposal.is_occluded) else float(not is_occluded))
        visibilities = []
        for index, proposal in enumerate(proposals):
            override = overrides[2 * index >= len(frames)]
            visibilities.append(proposal.visibility if proposal and override is None else override)
        return visibilities

    def _until_boundary(self, frames: range) -> range:
        """Return these frames up to and with the next boundary or, if none is near, as far as one label reaches."""
        for count, frame in enumerate(frames[1 : self._reach_between_labels + 1], 2):
            if self._is_boundary(frame):
                return frames[:count]
        return frames[: self._reach_from_one_label + 1]

    def _is_boundary(self, frame: int) -> bool:
        """Say whether the point is labelled in a frame or cannot be there: the person is gone, or has no such point."""
        pose = self._poses.for_track(self._track, frame, proposals=False)
        is_gone = BODY in pose.parts and not pose.parts[BODY].mask
        return is_gone or pose.state(self.name) is not PointState.UNLABELLED

    def _label(self, frame: int) -> Point2D | None:
        return self._poses.for_track(self._track, frame, proposals=False).placed.get(self.name)


def _score_of(variance: float) -> float:
    return round(_HALF_SCORE_VARIANCE / (_HALF_SCORE_VARIANCE + variance), 4)
