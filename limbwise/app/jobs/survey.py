"""Look through a video for what deserves attention: doubtful poses."""

from limbwise.analysis.doubts import CONTEXT, Doubt, doubts
from limbwise.annotation.store.project import Project
from limbwise.app.jobs.answers import Task
from limbwise.app.jobs.messages import FindDoubts
from limbwise.progress import Progress

_AT_ONCE = 200


def find_doubts(request: FindDoubts) -> Task[list[Doubt]]:
    found: list[Doubt] = []
    with Project(request.project) as project:
        whole, frames = range(project.videos.get(request.video).frame_count), request.frames
        for track in project.people.tracks(request.video):
            for first in range(0, len(frames), _AT_ONCE):
                wanted = frames[first : first + _AT_ONCE]
                if project.poses.coverage(track.id, wanted).any():
                    yield Progress("Looking for doubtful frames", first, len(frames))
                    with project.transaction():
                        around = whole[max(wanted.start - CONTEXT, 0) : wanted.stop + CONTEXT]
                        poses = [project.poses.of(track, frame) for frame in around]
                    found += [doubt for doubt in doubts(poses) if doubt.frame in wanted]
    return found
