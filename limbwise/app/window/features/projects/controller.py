"""Open projects, and add videos to them."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog

from limbwise.app.jobs.videos.requests import (
    DEMO_FRAMES,
    DEMO_NOTE,
    VIDEO_SUFFIXES,
    OpenFolderRequest,
    OpenFolderResult,
    OpenVideoRequest,
)
from limbwise.app.window.features.tracking.controller import TrackingController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.worker_client import JobHandle
from limbwise.progress import format_count
from limbwise.store.db.folder import FILE_NAME, is_project
from limbwise.video.folder import describe_left_out
from limbwise.video.source import VideoSource

_VIDEO_FILTER = f"Videos ({' '.join(f'*.{suffix}' for suffix in VIDEO_SUFFIXES)});;All files (*)"


class ProjectController:
    """Opens whatever the user names or drops: a project, a video, or the sample clip."""

    def __init__(self, app: AppContext, tracking: TrackingController) -> None:
        self._app = app
        self._tracking = tracking

    def open(self, path: Path) -> None:
        """Open a project, or add a video, a folder of videos or a folder of images to the project in use."""
        app = self._app
        folder = path.parent if path.name == FILE_NAME else path
        if is_project(folder):
            app.opener.open(folder)
        elif path.is_dir() and any(child.suffix[1:].lower() in VIDEO_SUFFIXES for child in path.iterdir()):
            self.add_folder(path)
        else:
            add = partial(self._add_to, app.opener.destination)
            app.workers.files.submit(JobHandle(f"Opening {path.name}", OpenVideoRequest(path.absolute()), on_done=add))

    def add_folder(self, folder: Path) -> None:
        app = self._app
        destination = app.opener.destination

        def add(opened: OpenFolderResult) -> None:
            if opened.sources:
                if not (self._open_destination(destination, folder) and app.state.project):
                    return
                with app.state.project.transaction():
                    videos = [app.state.project.videos.add(source) for source in opened.sources]
                app.state.show_video(videos[0].id)
            skipped = f" Skipped {len(opened.refused)}, such as {opened.refused[0]}" if opened.refused else ""
            app.messages.show(f"Added {format_count(len(opened.sources), 'video')}.{skipped}", is_error=bool(skipped))

        app.workers.files.submit(JobHandle(f"Adding {folder.name}", OpenFolderRequest(folder.absolute()), on_done=add))

    def open_sample(self, *, demo: bool = False) -> None:
        """Open the sample in a project of its own, so that it never ends up in an export of real work."""
        app = self._app

        def show(source: VideoSource) -> None:
            if not app.opener.open(app.opener.sample_folder):
                return
            self._add(source, DEMO_FRAMES.start if demo else None)
            if demo:
                app.messages.show(DEMO_NOTE)
                self._tracking.track_everyone(DEMO_FRAMES)

        app.workers.files.submit(JobHandle("Opening the sample", OpenVideoRequest(None), on_done=show))

    def ask_for_videos(self) -> None:
        app = self._app
        for name in QFileDialog.getOpenFileNames(app.window, "Open videos", app.last_folder.get(), _VIDEO_FILTER)[0]:
            self.open(app.last_folder.remember(name))

    def ask_for_folder(self) -> None:
        app = self._app
        if name := QFileDialog.getExistingDirectory(app.window, "Add a folder of videos", app.last_folder.get()):
            self.add_folder(app.last_folder.remember(name))

    def ask_for_images(self) -> None:
        app = self._app
        if name := QFileDialog.getExistingDirectory(app.window, "Open a folder of images", app.last_folder.get()):
            self.open(app.last_folder.remember(name))

    def ask_for_project(self) -> None:
        app = self._app
        if name := QFileDialog.getExistingDirectory(app.window, "Open a project", str(app.opener.projects_folder)):
            if is_project(Path(name)):
                app.opener.open(Path(name))
            else:
                app.messages.show_error(f"{name}: not a Limbwise project. 'New project' makes one.")

    def ask_for_new_project(self) -> None:
        app = self._app
        if name := QFileDialog.getSaveFileName(app.window, "Name the new project's folder", app.last_folder.get())[0]:
            app.opener.open(app.last_folder.remember(name))

    def show_project_folder(self) -> None:
        if project := self._app.state.project:
            QDesktopServices.openUrl(QUrl.fromLocalFile(project.folder))

    def _open_destination(self, destination: Path, added: Path) -> bool:
        """Open the project that `added` was meant for, unless the user has turned to another while it was read."""
        app = self._app
        if destination != app.opener.destination:
            app.messages.show_error(f"{added.name} was not added, since another project was opened meanwhile.")
            return False
        return app.opener.open(destination)

    def _add_to(self, destination: Path, source: VideoSource) -> None:
        if self._open_destination(destination, source.path):
            self._add(source)

    def _add(self, source: VideoSource, frame: int | None = None) -> None:
        """A new video is searched in its middle: at its start, people are often still out of view, or half in it."""
        state = self._app.state
        assert state.project
        video = state.project.videos.add(source)
        if frame is None and source.path.is_file() and not state.project.people.tracks(video.id):
            frame = video.frame_count // 2
        state.show_video(video.id, frame)
        if left_out := describe_left_out(source.path, state.project.videos.index(video.id)):
            self._app.messages.show_error(left_out)
        if not state.tracks:
            self._tracking.find_people()
