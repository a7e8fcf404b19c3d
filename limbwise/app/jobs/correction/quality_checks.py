"""Flag the poses in a video that are most worth a look."""

from limbwise.analysis.quality.checks import QualityFlag, flag_poses
from limbwise.analysis.quality.cues import CONTEXT_FRAMES
from limbwise.app.jobs.correction.requests import QualityCheckRequest
from limbwise.app.jobs.runtime.results import Task
from limbwise.progress import Progress
from limbwise.store.project import Project

_FRAMES_PER_CHUNK = 200
_PICTURES_PER_REPORT = 20


def check_quality(request: QualityCheckRequest) -> Task[list[QualityFlag]]:
    """Check every track in the requested frames, a chunk at a time so that memory stays flat."""
    flags: list[QualityFlag] = []
    with Project(request.project) as project:
        frame_count = project.videos.get(request.video).frame_count
        if project.photographs.decide(request.video):
            return (yield from _check_photographs(project, request))
        tracks = project.people.tracks(request.video)
        for track in [track for track in tracks if request.track in (None, track.id)]:
            for first in range(0, len(request.frames), _FRAMES_PER_CHUNK):
                chunk = request.frames[first : first + _FRAMES_PER_CHUNK]
                if not project.poses.coverage(track.id, chunk).any():
                    continue
                yield Progress("Looking for doubtful frames", first, len(request.frames))
                around = range(max(chunk.start - CONTEXT_FRAMES, 0), min(chunk.stop + CONTEXT_FRAMES, frame_count))
                with project.transaction():
                    poses = [project.poses.for_track(track, frame) for frame in around]
                flags += [flag for flag in flag_poses(poses) if flag.frame in chunk]
    return flags


def _check_photographs(project: Project, request: QualityCheckRequest) -> Task[list[QualityFlag]]:
    """Check each pose by itself, since its neighbours say nothing about it."""
    flags = []
    for done, frame in enumerate(request.frames):
        if done % _PICTURES_PER_REPORT == 0:
            yield Progress("Looking for doubtful poses", done, len(request.frames))
        for pose in project.poses.in_frame(request.video, frame):
            if pose.has_proposals:
                flags += flag_poses([pose])
    return flags
