"""Open projects and videos. Reading and writing files has a worker of its own, which waits for no model."""

import itertools
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QFileDialog, QWidget

from limbwise import user
from limbwise.annotation.files import writing
from limbwise.annotation.store.folder import FILE_NAME, is_project
from limbwise.annotation.store.location import SharedLocationError, describe_sharing
from limbwise.annotation.store.project import Project
from limbwise.annotation.video.source import Source
from limbwise.app.jobs.folders import SUFFIXES, Opened
from limbwise.app.jobs.messages import CopyProject, OpenFolder, OpenVideo
from limbwise.app.jobs.sample import DEMO_FRAMES, DEMO_NOTE
from limbwise.app.window.modelling import Modelling
from limbwise.app.window.relinking import Relinking
from limbwise.app.window.session import Session
from limbwise.app.window.widgets import column, label, ok_or_cancel
from limbwise.app.window.worker_link import Running, WorkerLink
from limbwise.errors import DamagedProject, LimbwiseError
from limbwise.progress import counted

_VIDEOS = f"Videos ({' '.join(f'*.{suffix}' for suffix in SUFFIXES)});;All files (*)"


class Documents(QObject):
    damaged = Signal(object)
    """A project could not be opened, for this damage."""

    def __init__(self, session: Session, modelling: Modelling, settings: QSettings, window: QWidget) -> None:
        super().__init__()
        self._session, self._modelling, self._settings, self._window = session, modelling, settings, window
        self._sample_project = user.data_folder() / "projects" / "Sample"
        remembered = self._remembered("own_project")
        is_usable = remembered and not describe_sharing(remembered)
        self._own_project = remembered if remembered and is_usable else self._sample_project.with_name("My project")
        """Where videos go while the sample, or no project, is shown. Other windows cannot change it."""
        self.link = WorkerLink()
        self.link.failed.connect(session.complain)
        self.relinking = Relinking(session, self.link, self.start, window)

    def open(self, path: Path) -> None:
        """Open a project, or add a video to the one in use."""
        folder = path.parent if path.name == FILE_NAME else path
        if is_project(folder):
            self._use(folder)
        elif path.is_dir() and any(one.suffix[1:].lower() in SUFFIXES for one in path.iterdir()):
            self.add_folder(path)
        else:
            add = partial(self._add_to, self._destination)
            self.link.submit(Running(f"Opening {path.name}", OpenVideo(path.absolute()), on_done=add))

    def add_folder(self, folder: Path) -> None:
        def add(opened: Opened) -> None:
            session = self._session
            if opened.sources:
                if not (self._use_destination(destination, folder) and session.project):
                    return
                with session.project.transaction():
                    videos = [session.project.videos.add(source) for source in opened.sources]
                session.show_video(videos[0].id)
            skipped = f" Skipped {len(opened.refused)}, such as {opened.refused[0]}" if opened.refused else ""
            session.told.emit(f"Added {counted(len(opened.sources), 'video')}.{skipped}", bool(skipped))

        destination = self._destination
        self.link.submit(Running(f"Adding {folder.name}", OpenFolder(folder.absolute()), on_done=add))

    def ask_for_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self._window, "Add a folder of videos", self.start()):
            self.add_folder(self.chosen(name))

    def ask_to_copy(self) -> None:
        title = "Name the copy's folder"
        if (project := self._session.project) and (name := QFileDialog.getSaveFileName(self._window, title)[0]):
            note = f"Copied the project to {name}. Its videos stay where they are."
            request = CopyProject(project.folder, Path(name))
            self.link.submit(Running("Copying", request, on_done=lambda _: self._session.told.emit(note, False)))

    def _offer_local_copy(self, folder: Path) -> None:
        """Offer the way on for a project that cannot be edited where it is."""

        def show(_: None) -> None:
            if self._use(out):
                note = f"This is a copy, in {out}. To share your work, choose File > Copy the project to."
                self._session.told.emit(note, False)

        projects = self._sample_project.parent
        names = itertools.chain([folder.name], (f"{folder.name} {number}" for number in itertools.count(2)))
        out = next(path for name in names if not (path := projects / name).exists() and path != self._sample_project)
        with self._session.attempt(), writing(projects):
            projects.mkdir(parents=True, exist_ok=True)
        dialog = QDialog(self._window, windowTitle="Edit a copy on this computer?")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setMinimumWidth(520)
        text = (
            f"{folder.name} is {describe_sharing(folder)}, where editing it could lose work.\n\n"
            f"Limbwise can copy it to {out}, and open that. The original and the videos stay as they are."
        )
        dialog.setLayout(column(label(text, wrap=True), ok_or_cancel(dialog, "Copy and open"), margin=14))
        dialog.accepted.connect(lambda: self.link.submit(Running("Copying", CopyProject(folder, out), on_done=show)))
        dialog.open()

    def reopen(self) -> None:
        if folder := self._remembered("last_project"):
            self._use(folder)

    def open_sample(self, demo: bool = False) -> None:
        """The sample has a project of its own, so that it never ends up in an export of real work."""

        def show(source: Source) -> None:
            if not self._use(self._sample_project):
                return
            self._add(source, DEMO_FRAMES.start if demo else None)
            if demo:
                self._session.told.emit(DEMO_NOTE, False)
                self._modelling.track(everyone=True, frames=DEMO_FRAMES)

        self.link.submit(Running("Opening the sample", OpenVideo(None), on_done=show))

    def ask_for_videos(self) -> None:
        for name in QFileDialog.getOpenFileNames(self._window, "Open videos", self.start(), _VIDEOS)[0]:
            self.open(self.chosen(name))

    def ask_for_images(self) -> None:
        if name := QFileDialog.getExistingDirectory(self._window, "Open a folder of images", self.start()):
            self.open(self.chosen(name))

    def ask_for_project(self) -> None:
        if name := QFileDialog.getExistingDirectory(self._window, "Open a project", str(self._sample_project.parent)):
            if is_project(Path(name)):
                self._use(Path(name))
            else:
                self._session.complain(f"{name}: not a Limbwise project. 'New project' makes one.")

    def ask_for_new_project(self) -> None:
        if name := QFileDialog.getSaveFileName(self._window, "Name the new project's folder", self.start())[0]:
            self._use(self.chosen(name))

    def show_project_folder(self) -> None:
        if project := self._session.project:
            QDesktopServices.openUrl(QUrl.fromLocalFile(project.folder))

    def _use(self, folder: Path) -> bool:
        """Switch to a project. If it cannot be opened, the one in use stays."""
        folder = folder.resolve()
        if self._session.project and self._session.project.folder == folder:
            if self._session.project.is_usable:
                return True
            self._modelling.link.cancel_all()
            self._session.use_project(None)
        try:
            project = Project(folder, writable=True)
        except LimbwiseError as error:
            can_copy = is_project(folder) and not describe_sharing(self._sample_project)
            if isinstance(error, SharedLocationError) and can_copy:
                self._offer_local_copy(folder)
                return False
            self._session.complain(str(error))
            if isinstance(error, DamagedProject):
                self.damaged.emit(error)
            return False
        self._modelling.link.cancel_all()
        self._session.use_project(project)
        self._settings.setValue("last_project", str(folder))
        is_hand_out = project.setting("copy") is not None
        if folder != self._sample_project.resolve() and not is_hand_out:
            self._own_project = folder
            self._settings.setValue("own_project", str(folder))
        return True

    @property
    def _destination(self) -> Path:
        """The project that new videos go into: the one shown, unless that is the sample."""
        project = self._session.project
        if project and project.folder != self._sample_project.resolve():
            return project.folder
        return self._own_project.resolve()

    def use_own(self) -> bool:
        return self._use(self._destination)

    def _use_destination(self, destination: Path, added: Path) -> bool:
        """Open the project that `added` was meant for, unless the user has turned to another while it was read."""
        if destination != self._destination:
            self._session.complain(f"{added.name} was not added, since another project was opened meanwhile.")
            return False
        return self._use(destination)

    def _add_to(self, destination: Path, source: Source) -> None:
        if self._use_destination(destination, source.path):
            self._add(source)

    def _add(self, source: Source, frame: int | None = None) -> None:
        session = self._session
        assert session.project
        session.show_video(session.project.videos.add(source).id, frame)
        if not session.tracks:
            self._modelling.find_people()

    def _remembered(self, name: str) -> Path | None:
        folder = self._settings.value(name)
        return Path(str(folder)) if folder and is_project(Path(str(folder))) else None

    def start(self) -> str:
        return str(self._settings.value("last_folder") or Path.home())

    def chosen(self, name: str) -> Path:
        self._settings.setValue("last_folder", str(Path(name).parent))
        return Path(name)
