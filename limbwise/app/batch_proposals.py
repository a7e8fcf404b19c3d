"""Propose for every video of a project that has had no proposals yet."""

from limbwise.app.jobs.runtime.settings import ModelSettings, VideoTarget
from limbwise.app.jobs.tracking.requests import TrackPeopleRequest
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video


def pending_videos(project: Project) -> list[Video]:
    return [video for video in project.videos.all() if pending_requests(project, video, ModelSettings())]


def pending_requests(project: Project, video: Video, choice: ModelSettings) -> list[TrackPeopleRequest]:
    """Return a request for each kept segment that is not done. One that was cut short is begun again."""
    done = project.setting(f"proposed in {video.id}") or []
    target = VideoTarget(project.folder, video.id, choice)
    if not project.people.tracks(video.id):  # Where someone was found, the run has been undone or cleared since.
        done = [entry for entry in done if entry[2:] == [False]]
    left = [
        one
        for one in project.curation.kept_segments(video)
        if not any(a <= one.start <= one.stop <= b for a, b, *_ in done)
    ]
    return [TrackPeopleRequest(target, None, frames, frames.start) for frames in left]


def record_done(project: Project, request: TrackPeopleRequest) -> None:
    name = f"proposed in {request.target.video}"
    entry = [request.frames.start, request.frames.stop, bool(project.people.tracks(request.target.video))]
    project.set_setting(name, [*(project.setting(name) or []), entry])
