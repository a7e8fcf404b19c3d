"""Track people through a video, and pick up those who enter on the way."""

from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.inference.proposer import Proposer
from limbwise.app.jobs.inference.video_context import VideoContext, masks_by_part, open_video_context
from limbwise.app.jobs.runtime.results import Job
from limbwise.app.jobs.tracking.find_people import start_track, unclaimed_boxes
from limbwise.app.jobs.tracking.multi_person import MultiPersonTracker
from limbwise.app.jobs.tracking.requests import TrackPeopleRequest
from limbwise.app.jobs.tracking.track_state import unbroken_stretches
from limbwise.arrays import Box
from limbwise.core.labels import BODY
from limbwise.core.skeleton import Limb
from limbwise.errors import LimbwiseError
from limbwise.models.detector import PersonDetector
from limbwise.progress import Progress
from limbwise.store.project import Project

_CHECKS_AT_ONCE = 8
_EDGE = 0.01


def track_people(request: TrackPeopleRequest, toolbox: ModelCache) -> Job[dict[int, int]]:
    """Track within the kept segments of the requested frames.

    Return, for each track that turned out to be a second one of somebody, the track that it was joined to.
    """
    proposer = yield from Proposer.load(toolbox, request.target.settings)
    finder = (yield from toolbox.detector()) if request.tracks is None else None
    with open_video_context(request.target, proposer) as scene:
        frames = frames_to_track(scene.project, request.target.video, request.frames)
        tracks = request.tracks or [track.id for track in scene.project.people.tracks(request.target.video)]
        starts = {track: start for track in tracks if (start := _start(scene, request, frames, track)) is not None}
        joined = yield from MultiPersonTracker(scene).track(starts, frames, request.directions, "Tracking")
        if finder:
            yield from _newcomers(scene, finder, frames)
        return joined


def frames_to_track(project: Project, video_id: int, requested: range) -> list[int]:
    """Return the requested frames that lie in a kept segment. There must be some."""
    video = project.videos.get(video_id)
    frames = project.curation.frames_in_segments(video, requested)
    if not frames:
        raise LimbwiseError(
            f"{video.name}: frames {requested[0]} to {requested[-1]} are all left out, so there is nothing to track. "
            "Keep them first, or choose other frames."
        )
    return frames


def detection_frames(frames: range, gap: int) -> list[int]:
    """Return the frames in which to look for people: evenly spaced, and the last."""
    return sorted({*frames[::gap], frames[-1]})


def _start(scene: VideoContext, request: TrackPeopleRequest, frames: list[int], number: int) -> int | None:
    """Choose a frame in which the person has a mask: among `frames` if possible, and else outside them."""

    def distance(frame: int) -> int:
        return abs(frame - request.at)

    track, wanted = scene.project.people.track(number), set(frames)
    prompted = {frame for part in (BODY, *Limb) for frame in scene.project.poses.anchors(number, part)}
    anchors = sorted(prompted & wanted, key=distance)
    nearest = min(frames, key=distance)
    choices = [nearest, *anchors] if len(request.directions) == 1 else [*anchors, nearest]
    if nearest != request.at:
        just_outside = nearest + (1 if request.at > nearest else -1)
        choices += [just_outside, request.at]
    if request.tracks:  # Looking for everyone who was ever in the video would be slow, and would mistake people.
        choices += sorted(prompted - wanted, key=distance)
    return next(
        (frame for frame in choices if masks_by_part(scene.project.poses.for_track(track, frame)).get(BODY)), None
    )


def _newcomers(scene: VideoContext, finder: PersonDetector, frames: list[int]) -> Job[None]:
    """Look about once a second. The first mask decides a track, so each starts where its person is seen best."""
    gap = scene.seconds_to_frames(1)
    checks = [frame for stretch in unbroken_stretches(frames) for frame in detection_frames(stretch, gap)]
    for first in range(0, len(checks), _CHECKS_AT_ONCE):
        found = {}
        for count, frame in enumerate(checks[first : first + _CHECKS_AT_ONCE], first):
            yield Progress("Looking for newcomers", count, len(checks), f"frame {frame}")
            found[frame] = finder.find(scene.frames.get(frame, step=0))
        sightings = [(frame, box) for frame, boxes in found.items() for box in boxes]
        for frame, box in sorted(sightings, key=lambda sighting: _view_of(scene, *sighting), reverse=True):
            if box in unclaimed_boxes(scene, frame, found[frame]):
                yield Progress("Outlining a newcomer", detail=f"frame {frame}")
                if track := (yield from start_track(scene, frame, box)):
                    name = scene.project.people.track(track).name
                    yield from MultiPersonTracker(scene).track({track: frame}, frames, (1, -1), f"Tracking {name}")


def _view_of(scene: VideoContext, frame: int, box: Box) -> tuple[bool, float]:
    """Rank a view of someone: clear of the frame's edges before cut off, then tall before small."""
    width, height = scene.source.index.size(frame)
    clearance = min(box[0] / width, box[1] / height, 1 - box[2] / width, 1 - box[3] / height)
    return clearance > _EDGE, box[3] - box[1]
