"""Declare the selected person's anatomy and prostheses, and suggest an anatomy from the model's proposals."""

from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QFileDialog

from limbwise.analysis.quality.anatomy_suggestion import suggest_anatomy
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.project_state import one_frame
from limbwise.app.window.state.selection import Tool
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import Limb
from limbwise.io.formats.roster import read_roster
from limbwise.progress import format_count

_MAX_SAMPLED_FRAMES = 40
"""A suggestion is made from frames spread over the track, so that a long track is as quick as a short one."""
_ROSTER_FILTER = "Tables (*.xlsx *.xlsm *.csv *.tsv *.txt);;All files (*)"


class AnatomyController:
    """Each change is one undo step, and is recorded under the annotator's name."""

    def __init__(self, app: AppContext) -> None:
        self._app = app
        self._state = app.state
        self._selection = app.selection
        self._suggestions: dict[int, Anatomy | None] = {}
        app.state.frames_changed.connect(lambda _: self._suggestions.clear())

    def suggest(self) -> Anatomy | None:
        """Return the anatomy that the selected person seems to have, unless theirs is declared."""
        project = self._state.project
        pose = self._selection.pose
        if not (project and pose):
            return None
        track = pose.track
        if track.anatomy.is_inferred:
            return Anatomy(track.anatomy.present, declared=True)
        if track.anatomy.declared or track.id not in self._state.coverage:
            return None
        if track.id not in self._suggestions:
            frames = np.flatnonzero(self._state.coverage[track.id])
            sampled = frames[:: len(frames) // _MAX_SAMPLED_FRAMES + 1].tolist()
            proposals = [project.poses.point_proposals(track.id, frame) for frame in sampled]
            self._suggestions[track.id] = suggest_anatomy(proposals)
        return self._suggestions[track.id]

    def confirm_suggestion(self) -> None:
        if anatomy := self.suggest():
            self._set_anatomy(anatomy, frames=None)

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
        with self._state.edit(one_frame(pose.frame)) as project:
            project.prostheses.set(pose.track, limb, frames, worn, kind)
        if (pose := self._selection.pose) and pose.worn[limb] and limb not in pose.parts:
            self._selection.use_tool(Tool.MASK, limb)

    def set_prosthesis_kind(self, limb: Limb, kind: str | None) -> None:
        """Set it over the selected range, or else for as long as this prosthesis is worn."""
        pose = self._selection.pose
        if not pose:
            return
        with self._state.edit(one_frame(pose.frame)) as project:
            for span in project.prostheses.spans(pose.track.id, limb):
                if pose.frame in span.frames:
                    project.prostheses.set(pose.track, limb, self._selection.span or span.frames, worn=True, kind=kind)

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

    def _set_anatomy(self, anatomy: Anatomy, frames: range | None) -> None:
        if pose := self._selection.pose:
            with self._state.edit(frames) as project:
                project.people.set_anatomy(pose.track, anatomy, self._state.annotator)
