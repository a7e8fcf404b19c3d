"""Say who a track is, and split, join, swap or remove tracks."""

from collections.abc import Callable

import numpy as np

from limbwise.app.window.features.people.shared_fields_dialog import SharedFieldsDialog
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.project_state import NO_FRAMES, one_frame
from limbwise.app.window.widgets.chooser import Chooser
from limbwise.app.window.widgets.form import FormDialog
from limbwise.core.lengths import HEIGHT_FIELD, parse_metres
from limbwise.core.pose import Person, Track

_PSEUDONYM = "pseudonym"
_FIELD_HINTS = {
    "gender": "Optional, for figures of the data set",
    "age group": "Optional",
    HEIGHT_FIELD: "Optional, for step length and speed: 1.72 m",
    "notes": "Optional",
}


class PeopleController:
    """Works on the selected person. The `ask_` methods open a dialog first."""

    def __init__(self, app: AppContext) -> None:
        self._app = app
        self._state = app.state
        self._selection = app.selection

    def rename(self, name: str) -> None:
        if pose := self._selection.pose:
            with self._state.edit(one_frame(pose.frame)) as project:
                project.people.rename(pose.track, name)

    def ask_for_details(self) -> None:
        pose = self._selection.pose
        if not (self._state.project and pose):
            return
        track = pose.track

        def save(values: dict[str, str]) -> None:
            if values[HEIGHT_FIELD]:
                parse_metres(
                    values[HEIGHT_FIELD], is_height=True
                )  # It raises an error for a height that cannot be read.
            with self._state.edit_or_raise(NO_FRAMES) as project, project.transaction():
                project.people.rename(track, values.pop(_PSEUDONYM))
                project.people.set_fields(track, values)

        saved = self._state.project.people.fields(track.person.id) if track.person else {}
        fields = {name: (saved.get(name, ""), _FIELD_HINTS.get(name, "")) for name in (*_FIELD_HINTS, *saved)}
        FormDialog(self._app.window, "Person", {_PSEUDONYM: (track.name, ""), **fields}, save).open()

    def ask_to_identify(self) -> None:
        """Ask which of the project's people the selected track is."""
        pose = self._selection.pose
        if not (self._state.project and pose):
            return

        def identify(person: Person) -> None:
            with self._state.edit() as project:
                project.people.identify(pose.track, person)

        others = [person for person in self._state.project.people.everyone() if person != pose.track.person]
        options = {person: (person.name, person.anatomy.summary()) for person in others}
        Chooser(self._app.window, f"Who is {pose.track.name}?", options, identify).open()

    def ask_for_shared_fields(self) -> None:
        """Ask which of people's fields may leave the project."""
        messages = self._app.messages
        project = self._state.project
        if not project:
            return

        def save(names: list[str]) -> None:
            with messages.reporting_errors():
                project.sharing.set_shared_names(names)
                messages.show(f"Fields that may leave the project: {', '.join(names) or 'none'}.")

        if names := project.sharing.field_names():
            SharedFieldsDialog(self._app.window, names, project.sharing.shared_names(), save).open()
        else:
            messages.show("Nobody has any fields yet. They come from a roster, or from Name and details.")

    def split_track(self) -> None:
        if pose := self._selection.pose:
            with self._state.edit() as project:
                self._selection.select_after_edit(project.track_edits.split(pose.track, pose.frame))

    def ask_to_join(self) -> None:
        def join(track: Track, other: Track) -> None:
            with self._state.edit() as project:
                project.track_edits.join(track, other)

        self._ask_for_other_track("Join whose track to {}?", join)

    def ask_to_swap(self) -> None:
        frame = self._app.player.frame

        def swap(track: Track, other: Track) -> None:
            with self._state.edit() as project:
                project.track_edits.swap(track, other, frame)

        self._ask_for_other_track("Swap {} with whom?", swap)

    def mark_absent(self) -> None:
        """Say that the selected person is not in the selected range, or else in this frame."""
        if pose := self._selection.pose:
            frames = self._selection.frames
            with self._state.edit(frames) as project:
                project.pose_edits(self._state.annotator).mark_absent(pose.track, frames)
            self._state.announce_labels(pose.track, frames)

    def remove_track(self) -> None:
        if pose := self._selection.pose:
            with self._state.edit(one_frame(pose.frame)) as project:
                project.people.remove_track(pose.track)

    def _ask_for_other_track(self, title: str, on_chosen: Callable[[Track, Track], None]) -> None:
        """`title` has a {} for the selected person's name. `on_chosen` gets their track, and the chosen one."""
        pose = self._selection.pose
        if not pose:
            return
        options = {}
        for other in self._state.tracks:
            frames = np.flatnonzero(self._state.coverage[other.id])
            if other.id != pose.track.id and len(frames):
                options[other] = other.name, f"Frames {frames[0]} to {frames[-1]}"
        title = title.format(pose.track.name)
        Chooser(self._app.window, title, options, lambda other: on_chosen(pose.track, other)).open()
