"""Look through a video for what deserves attention: doubtful poses."""

from limbwise.analysis.quality.checks import CONTEXT, QualityFlag, flag_poses
from limbwise.app.jobs.correction.requests import QualityCheckRequest
from limbwise.app.jobs.runtime.results import Task
from limbwise.progress import Progress
from limbwise.store.project import Project

_AT_ONCE = 200


def check_quality(request: QualityCheckRequest) -> Task[list[QualityFlag]]:
    found: list[QualityFlag] = []
    with Project(request.project) as project:
        whole, frames = range(project.videos.get(request.video).frame_count), request.frames
        for track in project.people.tracks(request.video):
            for first in range(0, len(frames), _AT_ONCE):
                wanted = frames[first : first + _AT_ONCE]
                if project.poses.coverage(track.id, wanted).any():
                    yield Progress("Looking for doubtful frames", first, len(frames))
                    with project.transaction():
                        around = whole[max(wanted.start - CONTEXT, 0) : wanted.stop + CONTEXT]
                        poses = [project.poses.for_track(track, frame) for frame in around]
                    found += [doubt for doubt in flag_poses(poses) if doubt.frame in wanted]
    return found
