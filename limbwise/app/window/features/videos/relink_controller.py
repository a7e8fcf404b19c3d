"""Find moved videos, and ask which folder is meant where several fit."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from limbwise.app.jobs.videos.requests import RelinkRequest, RelinkResult
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.worker_client import JobHandle
from limbwise.app.window.widgets.chooser import Chooser
from limbwise.app.window.widgets.controls import label
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video


class RelinkController:
    """Searches a folder in the background, and links the project's videos to what it finds."""

    def __init__(self, app: AppContext) -> None:
        self._app = app

    def ask_for_folder(self) -> None:
        self._search("Where are the videos now?", None)

    def ask_to_change_link(self) -> None:
        if video := self._app.state.video:
            self._search(f"Choose the folder that holds {video.name}", video.id)

    def _search(self, title: str, video_id: int | None) -> None:
        app = self._app
        project = app.state.project
        if not (project and (name := QFileDialog.getExistingDirectory(app.window, title, app.last_folder.get()))):
            return

        def record(result: RelinkResult) -> None:
            if app.state.project is project:
                with app.messages.reporting_errors():
                    app.messages.show(result.record(project), is_error=bool(result.missing))
                app.state.reload_videos()
                self._ask_which(project, Path(name).resolve(), result.ambiguous)

        request = RelinkRequest(project.folder, Path(name), video_id)
        app.workers.files.submit(JobHandle("Looking for moved videos", request, on_done=record))

    def _ask_which(self, project: Project, searched: Path, ambiguous: dict[Video, list[Path]]) -> None:
        """Ask about each video in turn. Cancel leaves it, and the rest, as they are."""
        if not ambiguous:
            return
        app = self._app
        (video, folders), *rest = ambiguous.items()

        def link(folder: Path) -> None:
            if app.state.project is project:
                with app.messages.reporting_errors():
                    project.videos.relink(video.id, folder)
                    app.messages.show(f"{video.name} now shows the pictures in {folder}.")
                app.state.show_video(video.id)
                self._ask_which(project, searched, dict(rest))

        options = {folder: (str(folder.relative_to(searched.parent)), "") for folder in folders}
        dialog = Chooser(app.window, f"Which pictures are {video.name}?", options, link, ok="Link")
        advice = (
            f"The labels of {video.name} were made on {project.videos.candidate_sources(video.id)[-1].path}. "
            "The pictures in these folders have the right names and sizes, but may be of someone else."
        )
        dialog.column.insertWidget(0, label(advice, wrap=True))
        dialog.open()
