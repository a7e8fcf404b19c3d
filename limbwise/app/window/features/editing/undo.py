"""Undo and redo, and show the place where the step happened."""

from collections.abc import Callable

from PySide6.QtGui import QAction

from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.menus import Section
from limbwise.app.window.state.project_state import one_frame
from limbwise.store.db.history import History, Step
from limbwise.store.project import Project


class UndoActions:
    """The Undo and Redo actions, which are named after the step that they would apply."""

    def __init__(self, app: AppContext) -> None:
        self._app = app
        self.undo = app.actions.add("undo", "Undo", lambda: self._apply(History.undo))
        self.redo = app.actions.add("redo", "Redo", lambda: self._apply(History.redo))
        app.menus.add(Section.HISTORY, self.undo, self.redo)
        app.state.lists_changed.connect(self._name_steps)
        self._name_steps()

    def _name_steps(self) -> None:
        project = self._app.state.project
        _name_step(self.undo, "Undo", project.history.next_undo() if project else None)
        _name_step(self.redo, "Redo", project.history.next_redo() if project else None)

    def _apply(self, undo_or_redo: Callable[[History], Step | None]) -> None:
        app = self._app
        project = app.state.project
        with app.messages.reporting_errors():
            if project and (step := undo_or_redo(project.history)):
                self._show_video_of(step, project)
                self._show_frame_of(step)

    def _show_video_of(self, step: Step, project: Project) -> None:
        """Show the step's video if it is still there, or else stay on the open one, or else go to the first."""
        state = self._app.state
        # Only a step that is about no track can have changed which videos there are.
        videos = state.videos if step.track else project.videos.all()
        video_ids = [video.id for video in videos]
        candidates = (step.video, state.video.id if state.video else None, *video_ids)
        video_id = next((candidate for candidate in candidates if candidate in video_ids), None)
        if not state.is_open(video_id) or videos != state.videos:
            state.show_video(video_id)

    def _show_frame_of(self, step: Step) -> None:
        app = self._app
        frames = None
        if step.frame is not None and app.state.is_open(step.video):
            app.player.go(step.frame)
            frames = one_frame(step.frame)
        if step.track:
            app.selection.select_after_edit(step.track)
        app.state.reload(frames)


def _name_step(action: QAction, verb: str, step: Step | None) -> None:
    action.setEnabled(step is not None)
    # In a menu's text, a single & would mark a shortcut letter.
    action.setText(f"{verb}: {step.title.replace('&', '&&')}" if step else verb)
