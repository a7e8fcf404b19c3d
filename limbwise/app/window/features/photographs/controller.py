"""Find out whether the open folder is photographs, and let the user say otherwise."""

from limbwise.app import batch_proposals
from limbwise.app.jobs.videos.requests import ComparePicturesRequest
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.latest_request import LatestRequest
from limbwise.app.window.state.project_state import NO_FRAMES
from limbwise.app.window.state.worker_client import JobHandle

_PHOTOGRAPHS_NOTE = "Each person in each picture is labelled by themselves. 'Find everyone' goes through them all."


class PhotographsController:
    """The pictures are compared once, in the file worker, and the project remembers the answer."""

    def __init__(self, app: AppContext) -> None:
        self._app = app
        self._comparison = LatestRequest(app.workers.files, self._make_job)
        app.state.video_changed.connect(self._comparison.request)

    def is_folder(self) -> bool:
        state = self._app.state
        return bool(state.project and state.video and state.project.photographs.applies_to(state.video.id))

    def toggle(self) -> None:
        app = self._app
        video = app.state.video
        if not video:
            return
        # A job that is under way would go on with the old answer.
        for job in list(app.workers.models.jobs):
            target = getattr(job.request, "target", None)
            if target and target.video == video.id:
                app.workers.models.cancel(job)
        is_photographs = not app.state.is_photographs
        with app.state.edit() as project:
            project.photographs.state(video.id, is_photographs=is_photographs)
            batch_proposals.forget_done(project, video.id)
            if is_photographs:
                app.messages.show(f"These are now taken as photographs. {_PHOTOGRAPHS_NOTE}")
            else:
                app.messages.show("These are now taken as the frames of a video, so people can be tracked.")

    def _make_job(self) -> JobHandle[bool | None] | None:
        app = self._app
        project = app.state.project
        video = app.state.video
        if not (project and video and app.has_frames()) or project.photographs.read(video.id) is not None:
            return None

        def save(is_photographs: bool | None) -> None:
            if app.state.project is not project:
                return
            with app.state.edit_or_raise(NO_FRAMES):
                project.photographs.remember(video.id, is_photographs=is_photographs)
            if app.state.is_open(video.id) and app.state.is_photographs:
                app.messages.show(f"These pictures look unrelated. {_PHOTOGRAPHS_NOTE}")

        return JobHandle("Comparing the pictures", ComparePicturesRequest(project.folder, video.id), on_done=save)
