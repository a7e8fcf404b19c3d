"""Track people through a video, and pick up those who enter on the way."""

from limbwise.annotation.labels import BODY
from limbwise.annotation.skeleton import Limb
from limbwise.annotation.store.project import Project
from limbwise.app.jobs.answers import Job
from limbwise.app.jobs.find import start_track, unexplained
from limbwise.app.jobs.messages import TrackPeople
from limbwise.app.jobs.proposer import Proposer
from limbwise.app.jobs.pursuit import unbroken_stretches
from limbwise.app.jobs.scene import Scene, masks_of, open_scene
from limbwise.app.jobs.sweep import Sweeper
from limbwise.app.jobs.toolbox import Toolbox
from limbwise.arrays import Box
from limbwise.errors import LimbwiseError
from limbwise.models.finder import Finder
from limbwise.progress import Progress

_CHECKS_AT_ONCE = 8
_EDGE = 0.01


def track_people(request: TrackPeople, toolbox: Toolbox) -> Job[dict[int, int]]:
    """Track within the kept segments of the requested frames.

    Return, for each track that turned out to be a second one of somebody, the track that it was joined to.
    """
    proposer = yield from Proposer.load(toolbox, request.target.choice)
    finder = (yield from toolbox.finder()) if request.tracks is None else None
    with open_scene(request.target, proposer) as scene:
        frames = frames_to_track(scene.project, request.target.video, request.frames)
        tracks = request.tracks or [track.id for track in scene.project.people.tracks(request.target.video)]
        starts = {track: start for track in tracks if (start := _start(scene, request, frames, track)) is not None}
        joined = yield from Sweeper(scene).sweep(starts, frames, request.directions, "Tracking")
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


def checked_frames(frames: range, gap: int) -> list[int]:
    """Return the frames in which to look for people: evenly spaced, and the last."""
    return sorted({*frames[::gap], frames[-1]})


def _start(scene: Scene, request: TrackPeople, frames: list[int], number: int) -> int | None:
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
    return next((frame for frame in choices if masks_of(scene.project.poses.of(track, frame)).get(BODY)), None)


def _newcomers(scene: Scene, finder: Finder, frames: list[int]) -> Job[None]:
    """Look about once a second. The first mask decides a track, so each starts where its person is seen best."""
    gap = scene.frames_in(1)
    checks = [frame for stretch in unbroken_stretches(frames) for frame in checked_frames(stretch, gap)]
    for first in range(0, len(checks), _CHECKS_AT_ONCE):
        found = {}
        for count, frame in enumerate(checks[first : first + _CHECKS_AT_ONCE], first):
            yield Progress("Looking for newcomers", count, len(checks), f"frame {frame}")
            found[frame] = finder.find(scene.frames.get(frame, step=0))
        sightings = [(frame, box) for frame, boxes in found.items() for box in boxes]
        for frame, box in sorted(sightings, key=lambda sighting: _view_of(scene, *sighting), reverse=True):
            if box in unexplained(scene, frame, found[frame]):
                yield Progress("Outlining a newcomer", detail=f"frame {frame}")
                if track := (yield from start_track(scene, frame, box)):
                    name = scene.project.people.track(track).name
                    yield from Sweeper(scene).sweep({track: frame}, frames, (1, -1), f"Tracking {name}")


def _view_of(scene: Scene, frame: int, box: Box) -> tuple[bool, float]:
    """Rank a view of someone: clear of the frame's edges before cut off, then tall before small."""
    width, height = scene.source.index.size(frame)
    clearance = min(box[0] / width, box[1] / height, 1 - box[2] / width, 1 - box[3] / height)
    return clearance > _EDGE, box[3] - box[1]
