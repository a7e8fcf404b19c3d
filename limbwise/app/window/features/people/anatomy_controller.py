"""Declare the selected person's anatomy and prostheses, or confirm what is suggested of them."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from limbwise.analysis.quality.anatomy_suggestion import suggest_anatomy
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.project_state import one_frame
from limbwise.app.window.state.selection import Tool
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import knows_prostheses
from limbwise.core.pose import Track
from limbwise.core.skeleton import Limb
from limbwise.core.suggestion import Suggestion
from limbwise.io.formats.roster import read_roster
from limbwise.progress import format_count
from limbwise.store.project import Project

_FRAMES_PER_GUESS = 64
"""While a track grows, its proposals are read again only when it has gained about this many frames."""
_ROSTER_FILTER = "Tables (*.xlsx *.xlsm *.csv *.tsv *.txt);;All files (*)"


class AnatomyController:
    """Each change is one undo step, and is recorded under the annotator's name."""

    def __init__(self, app: AppContext) -> None:
        self._app = app
        self._state = app.state
        self._selection = app.selection
        self._guesses: dict[int, Anatomy | None] = {}
        self._changed_frame_count = 0
        app.state.frames_changed.connect(self._outdate_guesses)

    def suggest(self) -> Suggestion | None:
        """Return what the selected person's limbs and prostheses seem to be, if any of that is not declared."""
        project = self._state.project
        pose = self._selection.pose
        if not (project and pose):
            return None
        if pending := project.suggestions.pending(pose.track):
            return pending
        if pose.track.anatomy.declared or pose.track.loose:
            return None
        anatomy = self._guess_anatomy(project, pose.track)
        return Suggestion(anatomy, {}) if anatomy else None

    def confirm_suggestion(self) -> None:
        if (suggestion := self.suggest()) and (pose := self._selection.pose):
            with self._state.edit() as project:
                project.suggestions.confirm(pose.track, suggestion, self._state.annotator)

    def set_level(self, limb: Limb, level: Level) -> None:
        if pose := self._selection.pose:
            self._set_anatomy(pose.track.anatomy.with_level(limb, level), one_frame(pose.frame))

    def declare_intact(self) -> None:
        self._set_anatomy(Anatomy(declared=True), one_frame(self._app.player.frame))

    def sign_off(self) -> None:
        if pose := self._selection.pose:
            self._set_anatomy(pose.track.anatomy, one_frame(pose.frame))

    def set_prosthesis(
        self, limb: Limb, *, worn: bool | None, kind: str | None = None, from_here: bool = False
    ) -> None:
        """Say whether a prosthesis is worn: in the selected range, or else from this frame on, or in the whole video.

        `worn` is None if that is not known. If it is worn and has no mask here, the user is invited to outline it.
        """
        pose = self._selection.pose
        if not pose:
            return
        frames = self._selection.span or range(pose.frame if from_here else 0, self._app.player.count)
        with self._state.edit(frames) as project:
            project.prostheses.set(pose.track, limb, frames, worn, kind)
        if (pose := self._selection.pose) and pose.worn[limb] and limb not in pose.parts:
            self._selection.use_tool(Tool.MASK, limb)

    def set_prosthesis_kind(self, limb: Limb, kind: str | None) -> None:
        """Set it over the selected range, or else for as long as this prosthesis is worn."""
        pose = self._selection.pose
        if not pose:
            return
        with self._state.edit(one_frame(pose.frame)) as project:
            frames = self._selection.span or project.prostheses.find_run(
                pose.track.id, limb, pose.frame, self._app.player.count
            )
            project.prostheses.set(pose.track, limb, frames, worn=True, kind=kind)

    def ask_for_roster(self) -> None:
        name = QFileDialog.getOpenFileName(self._app.window, "Read a roster", "", _ROSTER_FILTER)[0]
        if not (name and self._state.project):
            return
        with self._state.edit() as project:
            entries = read_roster(Path(name))
            new_count = project.people.apply_roster(entries, self._state.annotator)
            text = f"Set {format_count(len(entries), 'anatomy', 'anatomies')}."
            if new_count:
                text += f" {new_count} are in no video yet: pick them with People > Is someone already in the project."
            self._app.messages.show(text)

    def _guess_anatomy(self, project: Project, track: Track) -> Anatomy | None:
        """A model that has not learned prostheses is too often wrong to be acted on, so its view is only shown."""
        if track.id not in self._guesses:
            poses = project.suggestions.sample_proposals(track.id)
            self._guesses[track.id] = suggest_anatomy([pose for pose in poses if not knows_prostheses(pose)])
        return self._guesses[track.id]

    def _outdate_guesses(self, frames: range) -> None:
        self._changed_frame_count += len(frames)
        if self._changed_frame_count >= min(_FRAMES_PER_GUESS, self._app.player.count):
            self._changed_frame_count = 0
            self._guesses.clear()

    def _set_anatomy(self, anatomy: Anatomy, frames: range | None) -> None:
        if pose := self._selection.pose:
            with self._state.edit(frames) as project:
                project.people.set_anatomy(pose.track, anatomy, self._state.annotator)
