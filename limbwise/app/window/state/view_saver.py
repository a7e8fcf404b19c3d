"""Save the user's place in the open video, after a pause and before leaving it."""

from PySide6.QtCore import QObject, QTimer

from limbwise.app.window.state.messages import Messages
from limbwise.app.window.state.player import Player
from limbwise.app.window.state.project_state import ProjectState
from limbwise.app.window.state.saved_view import SavedView, write_view
from limbwise.app.window.state.selection import Selection

_PAUSE_MS = 700


class ViewSaver(QObject):
    """Listens to the selection. Nothing needs to call it."""

    def __init__(self, state: ProjectState, selection: Selection, player: Player, messages: Messages) -> None:
        super().__init__()
        self._state = state
        self._selection = selection
        self._player = player
        self._messages = messages
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._timer.timeout.connect(self._save)
        selection.changed.connect(self._timer.start)
        state.video_closing.connect(self._save)

    def _save(self) -> None:
        self._timer.stop()
        project = self._state.project
        video = self._state.video
        if project and project.is_usable and video and self._player.source:
            view = SavedView(self._player.frame, self._selection.track_id)
            with self._messages.reporting_errors():
                write_view(project, video.id, view, self._state.progress_of(video))
