"""Find moved videos, and ask which folder is meant where several fit."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from limbwise.annotation.store.project import Project
from limbwise.annotation.store.videos import Video
from limbwise.app.jobs.messages import Relink
from limbwise.app.jobs.relink import RelinkResult
from limbwise.app.window.dialogs.chooser import Chooser
from limbwise.app.window.session import Session
from limbwise.app.window.widgets import label
from limbwise.app.window.worker_link import Running, WorkerLink


class Relinking:
    def __init__(self, session: Session, link: WorkerLink, start_folder: Callable[[], str], window: QWidget) -> None:
        self._session, self._link, self._start_folder, self._window = session, link, start_folder, window

    def ask_for_folder(self) -> None:
        self._search("Where are the videos now?", None)

    def ask_to_change_link(self) -> None:
        if video := self._session.video:
            self._search(f"Choose the folder that holds {video.name}", video.id)

    def _search(self, title: str, video: int | None) -> None:
        def record(result: RelinkResult) -> None:
            if project and self._session.project is project:
                with self._session.attempt():
                    self._session.told.emit(result.record(project), bool(result.missing))
                self._session.show_video(self._session.video.id if self._session.video else None)
                self._ask_which(project, Path(name).resolve(), result.ambiguous)

        project = self._session.project
        if project and (name := QFileDialog.getExistingDirectory(self._window, title, self._start_folder())):
            request = Relink(project.folder, Path(name), video)
            self._link.submit(Running("Looking for moved videos", request, on_done=record))

    def _ask_which(self, project: Project, searched: Path, ambiguous: dict[Video, list[Path]]) -> None:
        """Ask about each video in turn. Cancel leaves it, and the rest, as they are."""
        if not ambiguous:
            return
        (video, folders), *rest = ambiguous.items()

        def link(folder: Path) -> None:
            if self._session.project is project:
                with self._session.attempt():
                    project.videos.relink(video.id, folder)
                    self._session.told.emit(f"{video.name} now shows the pictures in {folder}.", False)
                self._session.show_video(video.id)
                self._ask_which(project, searched, dict(rest))

        options = {folder: (str(folder.relative_to(searched.parent)), "") for folder in folders}
        dialog = Chooser(self._window, f"Which pictures are {video.name}?", options, link, ok="Link")
        advice = (
            f"The labels of {video.name} were made on {project.videos.places(video.id)[-1].path}. "
            "The pictures in these folders have the right names and sizes, but may be of someone else."
        )
        dialog.column.insertWidget(0, label(advice, wrap=True))
        dialog.open()
