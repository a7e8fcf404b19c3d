"""The project's many videos: going between them, curating them, and proposing for all of them in turn."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from limbwise.annotation.store.curation import EXCLUDED
from limbwise.annotation.store.project import Project
from limbwise.annotation.store.videos import Video
from limbwise.app.jobs import overnight
from limbwise.app.window.dialogs.chooser import Chooser
from limbwise.app.window.dialogs.form import Form
from limbwise.app.window.modelling import Modelling
from limbwise.app.window.session import Session
from limbwise.app.window.worker_link import End
from limbwise.progress import counted

_FIELDS = {
    "source": "Where it came from",
    "date": "When it was filmed, such as 2026-03-31",
    "visit": "What a gait report calls it, such as New socket",
    "licence or consent": "Such as a licence's name, or a consent form's number",
    EXCLUDED: "To leave it out of exports and training, give the reason",
}


class Collection(QObject):
    queue_changed = Signal()

    def __init__(self, session: Session, modelling: Modelling, window: QWidget) -> None:
        super().__init__()
        self._session, self._modelling, self._window = session, modelling, window
        self.queued: list[Video] = []
        """The first is being worked on."""
        self._failed: list[str] = []

    def step(self, step: int) -> None:
        session = self._session
        if session.video in session.videos:
            session.show_video(session.videos[(session.videos.index(session.video) + step) % len(session.videos)].id)

    def ask_for_video(self) -> None:
        options = {video.id: (video.name, counted(video.frame_count, "frame")) for video in self._session.videos}
        Chooser(self._window, "Go to video", options, self._session.show_video).open()

    def ask_for_details(self) -> None:
        if (project := self._session.project) and (video := self._session.video):
            known = project.curation.fields(video.id)
            fields = {name: (known.get(name, ""), _FIELDS.get(name, "")) for name in (*_FIELDS, *known)}
            Form(
                self._window, video.name, fields, lambda new: self._edit(lambda p, v: p.curation.set_fields(v.id, new))
            ).open()

    def keep_range(self) -> None:
        self._edit(lambda project, video: project.curation.keep(video, self._session.frames))

    def drop_range(self) -> None:
        self._edit(lambda project, video: project.curation.drop(video, self._session.frames))

    def keep_all(self) -> None:
        self._edit(lambda project, video: project.curation.keep(video, range(video.frame_count)))

    def remove_video(self) -> None:
        session = self._session
        if session.project and session.video:
            with session.attempt():
                session.project.videos.remove(session.video.id)
                session.told.emit(f"{session.video.name} is out of the project. Undo brings it back.", False)
                session.show_video(next((video.id for video in session.project.videos.all()), None))

    def propose_all(self) -> None:
        if (project := self._session.project) and not self.queued:
            self.queued, self._failed = overnight.waiting(project), []
            self._next(project)

    def _next(self, project: Project) -> None:
        """Each segment is a job and an undo step of its own. A video that fails is skipped, and Cancel stops all."""
        session = self._session
        if session.project is not project:
            self.queued = []
            return
        while self.queued and not (requests := overnight.requests(project, self.queued[0], self._modelling.choice)):
            self.queued.pop(0)
        self.queue_changed.emit()
        if not self.queued:
            rest = f", but for {', '.join(self._failed)}. Open one and track it to see why" if self._failed else ""
            session.told.emit(f"All videos have their proposals{rest}.", bool(self._failed))
            return
        video, request = self.queued[0], requests[0]

        def go_on(how: End) -> None:
            if how in (End.CANCELLED, End.STOPPED):
                self.queued = []
                self.queue_changed.emit()
                return
            if how is End.FAILED:
                self._failed.append(self.queued.pop(0).name)
            self._next(project)

        def end(how: End) -> None:
            if how is End.DONE:
                overnight.note_done(project, request)
            overnight.note_progress(project, video)
            QTimer.singleShot(0, self, lambda: go_on(how))

        self._modelling.record(f"Track everyone in {video.name}", request.target, request, on_end=end)

    def _edit(self, change: Callable[[Project, Video], None]) -> None:
        session = self._session
        if session.project and session.video:
            with session.attempt():
                change(session.project, session.video)
            session.refresh(range(0))
