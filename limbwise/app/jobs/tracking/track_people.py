"""Track people through a video, and pick up those who enter on the way."""

from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.inference.proposer import Proposer, masks_by_part
from limbwise.app.jobs.inference.video_context import VideoContext, open_video_context
from limbwise.app.jobs.runtime.results import Job
from limbwise.app.jobs.runtime.settings import Quality
from limbwise.app.jobs.tracking.find_people import find_in_each_picture, start_track, unclaimed_boxes
from limbwise.app.jobs.tracking.frame_ranges import detection_frames, group_into_runs, select_frames_to_track
from limbwise.app.jobs.tracking.multi_person import MultiPersonTracker
from limbwise.app.jobs.tracking.newcomers import NewcomerSearch
from limbwise.app.jobs.tracking.requests import TrackPeopleRequest
from limbwise.arrays import Box
from limbwise.core.labels import BODY
from limbwise.core.skeleton import Limb
from limbwise.errors import LimbwiseError
from limbwise.models.detector import PersonDetector
from limbwise.progress import Progress

_DETECTION_INTERVAL_SECONDS = {Quality.DRAFT: 2, Quality.FAST: 1, Quality.BEST: 1}
_DETECTIONS_PER_ROUND = 8
"""This many frames are searched before any newcomer in them is tracked, to find the best view of each.

The first of them is always searched whole.
"""
_MIN_EDGE_CLEARANCE = 0.01
"""Someone nearer than this fraction of the frame to its edge counts as cut off."""


def track_people(request: TrackPeopleRequest, models: ModelCache) -> Job[dict[int, int]]:
    """Track within the kept segments of the requested frames. In photographs, only find the people in each.

    Return, for each track that turned out to be a duplicate, the track that it was joined to.
    """
    proposer = yield from Proposer.load(models, request.target.settings)
    detector = (yield from models.detector()) if request.tracks is None else None
    with open_video_context(request.target, proposer) as context:
        frames = select_frames_to_track(context.project, request.target.video, request.frames)
        if context.is_photographs:
            if not detector:
                raise LimbwiseError(f"{context.source.path.name}: nobody can be tracked between unrelated photographs.")
            yield from find_in_each_picture(context, detector, frames)
            return {}
        starts = {}
        for track in request.tracks or [track.id for track in context.project.people.tracks(request.target.video)]:
            start = _choose_start(context, request, frames, track)
            if start is not None:
                starts[track] = start
        joined = yield from MultiPersonTracker(context).track(
            starts, frames, request.directions, "Tracking", request.at
        )
        if detector:
            yield from _track_newcomers(context, detector, frames)
        return joined


def _choose_start(context: VideoContext, request: TrackPeopleRequest, frames: list[int], track_id: int) -> int | None:
    """Choose a frame in which the person has a mask: among `frames` if possible, and else outside them."""

    def distance(frame: int) -> int:
        return abs(frame - request.at)

    poses = context.project.poses
    prompted = {frame for part in (BODY, *Limb) for frame in poses.anchors(track_id, part)}
    anchors = sorted(prompted.intersection(frames), key=distance)
    nearest = min(frames, key=distance)
    choices = [nearest, *anchors] if len(request.directions) == 1 else [*anchors, nearest]
    if nearest != request.at:
        just_outside = nearest + (1 if request.at > nearest else -1)
        choices += [just_outside, request.at]
    if request.tracks:  # Looking for everyone who was ever in the video would be slow, and would mistake people.
        choices += sorted(prompted.difference(frames), key=distance)
    track = context.project.people.track(track_id)
    return next((frame for frame in choices if masks_by_part(poses.for_track(track, frame)).get(BODY)), None)


def _track_newcomers(context: VideoContext, detector: PersonDetector, frames: list[int]) -> Job[None]:
    """Find and track those who have no track. Its first mask decides a track, so each starts at the best view."""
    gap = context.seconds_to_frames(_DETECTION_INTERVAL_SECONDS[context.target.settings.quality])
    to_search = [frame for run in group_into_runs(frames) for frame in detection_frames(run, gap)]
    for first in range(0, len(to_search), _DETECTIONS_PER_ROUND):
        search = NewcomerSearch(context, detector)
        boxes = {}
        for done, frame in enumerate(to_search[first : first + _DETECTIONS_PER_ROUND], first):
            yield Progress("Looking for newcomers", done, len(to_search), f"frame {frame}")
            boxes[frame] = search.search(frame)
        detections = [(frame, box) for frame in boxes for box in boxes[frame]]
        for frame, box in sorted(detections, key=lambda detection: _rank_view(context, *detection), reverse=True):
            if box not in unclaimed_boxes(context, frame, boxes[frame]):
                continue
            yield Progress("Outlining a newcomer", detail=f"frame {frame}")
            track = yield from start_track(context, frame, box)
            if track:
                name = context.project.people.track(track).name
                tracker = MultiPersonTracker(context)
                yield from tracker.track({track: frame}, frames, (1, -1), f"Tracking {name}", frame)


def _rank_view(context: VideoContext, frame: int, box: Box) -> tuple[bool, float]:
    """Rank a view of someone: clear of the frame's edges is better than cut off, and then tall than small."""
    width, height = context.source.index.size(frame)
    clearance = min(box[0] / width, box[1] / height, 1 - box[2] / width, 1 - box[3] / height)
    return clearance > _MIN_EDGE_CLEARANCE, box[3] - box[1]
