"""Spread a point's labels to the frames round them, as proposals."""

from collections.abc import Sequence
from contextlib import closing

import cv2
import numpy as np

from limbwise.analysis.temporal import point_tracking
from limbwise.app.jobs.correction.requests import PropagatedPoints, PropagateRequest
from limbwise.app.jobs.runtime.results import Task
from limbwise.arrays import Floats, Image
from limbwise.core.labels import BODY, PointProposal, PointState
from limbwise.core.pose import Track
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.video import scene_cuts
from limbwise.video.index import mean_fps
from limbwise.video.source import VideoSource

MODEL = "spread"
_BETWEEN_SECONDS, _ONWARDS_SECONDS = 2, 0.5
_FEWEST_FRAMES = 15
_DOUBT = (0.04 * point_tracking.HEIGHT) ** 2
"""The variance at which a proposal's score is a half."""


def propagate_labels(request: PropagateRequest) -> Task[PropagatedPoints]:
    """Work out afresh the stretches on both sides of a frame in which these points were labelled, or no longer are."""
    with Project(request.project) as project:
        track = project.people.track(request.track)
        source = project.videos.source(track.video)
        plans = {name: _legs(project, source, track, request.frame, name) for name in request.names}
        wanted = [frame for legs in plans.values() for leg in legs for frame in leg]
        box = project.poses.for_track(track, request.frame).box
        size = max(box[2] - box[0], box[3] - box[1]) if box else min(source.index.size(request.frame)) / 2
        film = yield from _GreyFrames.read(
            source, range(min(wanted), max(wanted) + 1), min(point_tracking.HEIGHT / size, 2)
        )
        result: PropagatedPoints = {}
        for name, legs in plans.items():
            result |= {(frame, name): None for leg in legs for frame in leg}
            for leg in legs:
                yield Progress("Spreading the correction")
                result |= _along(project, track, name, leg, film)
        return result


def _legs(project: Project, source: VideoSource, track: Track, frame: int, name: str) -> list[range]:
    """Return runs of frames from `frame` to the point's next label each way, or as far as a label can reach."""
    reach, legs = max(round(_BETWEEN_SECONDS * mean_fps(source.index)), _FEWEST_FRAMES), []
    for step, end in ((-1, -1), (1, len(source.index))):
        frames = range(frame, end, step)[: reach + 1]
        stop = next((n for n, one in enumerate(frames) if n and _ends_a_leg(project, track, one, name)), None)
        legs.append(frames[: _reach(source) + 1 if stop is None else stop + 1])
    if name in project.poses.for_track(track, frame, proposals=False).placed:
        return legs
    return legs if _ends_a_leg(project, track, frame, name) else [range(legs[0][-1], legs[1][-1] + 1)]


def _reach(source: VideoSource) -> int:
    return max(round(_ONWARDS_SECONDS * mean_fps(source.index)), _FEWEST_FRAMES)


def _ends_a_leg(project: Project, track: Track, frame: int, name: str) -> bool:
    """It does if the point is labelled there, or cannot be there: the person is gone, or has no such point."""
    pose = project.poses.for_track(track, frame, proposals=False)
    gone = BODY in pose.parts and not pose.parts[BODY].mask
    return gone or pose.state(name) is not PointState.UNLABELLED


class _GreyFrames:
    """A run of frames, small and grey."""

    def __init__(self, source: VideoSource, scale: float) -> None:
        self.scale, self.reach = scale, _reach(source)
        self.pictures: dict[int, Image] = {}
        self.cuts: set[int] = set()

    @staticmethod
    def read(source: VideoSource, frames: range, scale: float) -> Task["_GreyFrames"]:
        film, thumbnails = _GreyFrames(source, scale), []
        with closing(source.open_reader()) as reader:
            for count, frame in enumerate(frames):
                if count % 8 == 0:
                    yield Progress("Spreading the correction", count, len(frames))
                picture = reader.read(frame)
                thumbnails.append(scene_cuts.make_thumbnail(picture))
                grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
                method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
                film.pictures[frame] = np.asarray(cv2.resize(grey, None, fx=scale, fy=scale, interpolation=method))
        film.cuts = {
            frames[index]
            for index in scene_cuts.detect_cuts(list(map(scene_cuts.measure_change, thumbnails, thumbnails[1:])))
        }
        return film

    def small(self, places: Sequence[float] | Floats) -> Floats:
        return np.asarray((np.array(places, float) + 0.5) * self.scale - 0.5)

    def unbroken(self, frames: range) -> range:
        """Return the frames up to the first cut."""
        crossing = (n for n, frame in enumerate(frames) if n and max(frame, frames[n - 1]) in self.cuts)
        return frames[: next(crossing, None)]


def _along(project: Project, track: Track, name: str, leg: range, film: _GreyFrames) -> PropagatedPoints:
    labels = {
        frame: project.poses.for_track(track, frame, proposals=False).placed.get(name) for frame in (leg[0], leg[-1])
    }
    bridged = all(labels.values()) and film.unbroken(leg) == leg
    result: PropagatedPoints = {}
    for frames in [leg] if bridged else [leg, leg[::-1]]:
        if not (first := labels[frames[0]]) or len(frames) < 2:
            continue
        if not bridged:
            frames = film.unbroken(frames[:-1] if _ends_a_leg(project, track, frames[-1], name) else frames)[
                : film.reach + 1
            ]
        proposals = [project.poses.point_proposals(track.id, frame).get(name) for frame in frames]
        model = film.small(np.array([one.place if one else (np.nan, np.nan) for one in proposals]))
        pictures, scores = (
            [film.pictures[frame] for frame in frames],
            np.array([one.score if one else 0 for one in proposals]),
        )
        if bridged:
            path = point_tracking.track_between_labels(
                pictures, film.small(first), film.small(labels[frames[-1]] or first), model, scores
            )
        else:
            path = point_tracking.track_from_label(pictures, film.small(first), model, scores)
        places = ((path.places + 0.5) / film.scale - 0.5).round(2).tolist()
        for frame, (x, y), variance in list(zip(frames, places, path.variances.tolist(), strict=True))[
            1 : -1 if bridged else None
        ]:
            score, rival = round(_DOUBT / (_DOUBT + variance), 4), result.get((frame, name))
            if not rival or rival.score < score:
                result[frame, name] = PointProposal((x, y), score, 1, MODEL)
    return result
