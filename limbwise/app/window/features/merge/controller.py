"""Who is labelling, and projects that go out to colleagues and come back."""

from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog, QWidget

from limbwise.annotation.store.differences import Difference
from limbwise.annotation.store.merge_plan import Merge
from limbwise.app.jobs import overnight
from limbwise.app.jobs.messages import Compare, HandOut
from limbwise.app.window.dialogs.chooser import Chooser
from limbwise.app.window.dialogs.conflicts import Conflicts
from limbwise.app.window.dialogs.form import Form
from limbwise.app.window.session import Session
from limbwise.app.window.worker_link import Running, WorkerLink
from limbwise.errors import LimbwiseError
from limbwise.progress import counted


class Teamwork:
    def __init__(self, session: Session, link: WorkerLink, settings: QSettings, window: QWidget) -> None:
        self._session, self._link, self._settings, self._window = session, link, settings, window
        session.annotator = str(settings.value("annotator") or session.annotator)

    def ask_for_name(self) -> None:
        def keep(values: dict[str, str]) -> None:
            if not values["name"]:
                raise LimbwiseError("Each label records who made it, so a name is needed. Initials will do.")
            self._session.annotator = values["name"]
            self._settings.setValue("annotator", values["name"])
            self._session.refresh(range(0))

        Form(self._window, "Who is labelling?", {"name": (self._session.annotator, "")}, keep).open()

    def ask_to_hand_out(self) -> None:
        options = {video.id: (video.name, counted(video.frame_count, "frame")) for video in self._session.videos}
        Chooser(self._window, "Tick the videos to hand out", options, self._hand_out, several=True).open()

    def ask_to_merge(self) -> None:
        name = QFileDialog.getExistingDirectory(self._window, "Choose the project to merge in")
        if name and (project := self._session.project):
            request = Compare(project.folder, Path(name))
            self._link.submit(Running("Comparing", request, on_done=lambda merge: self._settle(merge, project.folder)))

    def _hand_out(self, videos: list[int]) -> None:
        name = QFileDialog.getSaveFileName(self._window, "Name the hand-out's folder")[0]
        if name and (project := self._session.project):
            note = f"Handed out as {name}. Send that folder, and the video files too: they are not in it."
            request = HandOut(project.folder, Path(name), tuple(videos))
            self._link.submit(Running("Handing out", request, on_done=lambda _: self._session.told.emit(note, False)))

    def _settle(self, merge: Merge, folder: Path) -> None:
        session, project = self._session, self._session.project
        if not project or project.folder != folder:
            return

        def apply(answers: dict[Difference, bool]) -> None:
            with session.attempt():
                project.team.apply(merge, answers)
                for video in project.videos.all():
                    if video.uuid in merge.videos:
                        overnight.note_progress(project, video)
                session.told.emit(merge.summary(), False)
            session.show_video(session.video.id if session.video else next((v.id for v in project.videos.all()), None))

        Conflicts(self._window, project, merge, apply).open() if merge.conflicts else apply({})
