"""Keep track of which segments "Track all videos" and `limbwise propose` have done, and which are left."""

from limbwise.app.jobs.runtime.settings import ModelSettings, VideoTarget
from limbwise.app.jobs.tracking.requests import TrackPeopleRequest
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video


def list_pending_videos(project: Project) -> list[Video]:
    """Return the videos with a kept segment that has yet to be tracked."""
    return [video for video in project.videos.all() if list_pending_requests(project, video, ModelSettings())]


def list_pending_requests(project: Project, video: Video, settings: ModelSettings) -> list[TrackPeopleRequest]:
    """Return a request for each kept segment that is not done. One that was cut short is begun again."""
    records = project.setting(_setting_name(video.id)) or []
    if not _has_people(project, video.id):  # Where someone was found, the run has been undone or cleared since.
        records = [record for record in records if record[2:] == [False]]
    target = VideoTarget(project.folder, video.id, settings)
    return [
        TrackPeopleRequest(target, None, segment, segment.start)
        for segment in project.curation.kept_segments(video)
        if not any(start <= segment.start and segment.stop <= stop for start, stop, *_ in records)
    ]


def record_done(project: Project, request: TrackPeopleRequest) -> None:
    """Remember a finished segment as its start, its stop, and whether the video then had anyone in it."""
    name = _setting_name(request.target.video)
    has_people = _has_people(project, request.target.video)
    project.set_setting(name, [*(project.setting(name) or []), [request.frames.start, request.frames.stop, has_people]])


def forget_done(project: Project, video: int) -> None:
    project.set_setting(_setting_name(video), [])


def _has_people(project: Project, video: int) -> bool:
    if project.photographs.includes(video):
        return project.photographs.has_found_people(video)
    return bool(project.people.tracks(video))


def _setting_name(video: int) -> str:
    return f"proposed in {video}"
