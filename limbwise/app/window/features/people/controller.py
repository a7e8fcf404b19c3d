"""Who is who: people's details, the roster, and tracks that need splitting, joining or swapping."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QFileDialog, QWidget

from limbwise.annotation.anatomy import Anatomy
from limbwise.annotation.formats.roster import read_roster
from limbwise.annotation.lengths import HEIGHT, metres
from limbwise.annotation.pose import Track
from limbwise.annotation.store.project import Project
from limbwise.annotation.suggestion import suggested_anatomy
from limbwise.app.window.dialogs.chooser import Chooser
from limbwise.app.window.dialogs.form import Form
from limbwise.app.window.dialogs.shared_fields import SharedFieldsDialog
from limbwise.app.window.session import Session
from limbwise.progress import counted

_FIELDS = {
    "gender": "Optional, for figures of the data set",
    "age group": "Optional",
    HEIGHT: "Optional, for step length and speed: 1.72 m",
    "notes": "Optional",
}
_SAMPLES = 40


class Casting:
    def __init__(self, session: Session, window: QWidget) -> None:
        self._session, self._window = session, window
        self._suggested: dict[int, Anatomy | None] = {}
        session.touched.connect(lambda _: self._suggested.clear())

    def suggestion(self) -> Anatomy | None:
        """Frames spread over the whole track stand for it, so that a long one is as quick."""
        session, pose = self._session, self._session.pose
        if pose and pose.track.anatomy.is_inferred:
            return Anatomy(pose.track.anatomy.present, declared=True)
        if not (session.project and pose and pose.track.id in session.coverage) or pose.track.anatomy.declared:
            return None
        if (track := pose.track.id) not in self._suggested:
            frames = np.flatnonzero(session.coverage[track])
            sample = frames[:: len(frames) // _SAMPLES + 1].tolist()
            self._suggested[track] = suggested_anatomy(
                [session.project.poses.point_proposals(track, f) for f in sample]
            )
        return self._suggested[track]

    def confirm_suggestion(self) -> None:
        if anatomy := self.suggestion():
            self._edit(lambda project, track: project.people.set_anatomy(track, anatomy, self._session.annotator))

    def ask_for_details(self) -> None:
        project, pose = self._session.project, self._session.pose
        if not (project and pose):
            return

        def keep(values: dict[str, str]) -> None:
            if values[HEIGHT]:
                metres(values[HEIGHT], is_height=True)
            with project.transaction():
                project.people.rename(pose.track, values.pop("pseudonym"))
                project.people.set_fields(pose.track, values)
            self._session.refresh(range(0))

        known = project.people.fields(pose.track.person.id) if pose.track.person else {}
        fields = {name: (known.get(name, ""), _FIELDS.get(name, "")) for name in (*_FIELDS, *known)}
        Form(self._window, "Person", {"pseudonym": (pose.track.name, ""), **fields}, keep).open()

    def ask_who(self) -> None:
        project, pose = self._session.project, self._session.pose
        if project and pose:
            others = {
                one: (one.name, one.anatomy.summary()) for one in project.people.everyone() if one != pose.track.person
            }
            Chooser(
                self._window,
                f"Who is {pose.track.name}?",
                others,
                lambda person: self._edit(lambda project, track: project.people.identify(track, person)),
            ).open()

    def ask_for_roster(self) -> None:
        session = self._session
        kinds = "Tables (*.xlsx *.xlsm *.csv *.tsv *.txt);;All files (*)"
        name, _ = QFileDialog.getOpenFileName(self._window, "Read a roster", "", kinds)
        if name and session.project:
            with session.attempt():
                entries = read_roster(Path(name))
                new = session.project.people.enrol(entries, session.annotator)
                advice = f" {new} are in no video yet: pick them with People > Is someone already in the project."
                session.told.emit(f"Set {counted(len(entries), 'anatomy', 'anatomies')}.{advice if new else ''}", False)
            session.refresh()

    def ask_for_shared_fields(self) -> None:
        session, project = self._session, self._session.project
        if not project:
            return

        def keep(names: list[str]) -> None:
            with session.attempt():
                project.sharing.set_shared_names(names)
                session.told.emit(f"Fields that may leave the project: {', '.join(names) or 'none'}.", False)

        if names := project.sharing.field_names():
            SharedFieldsDialog(self._window, names, project.sharing.shared_names(), keep).open()
        else:
            session.told.emit("Nobody has any fields yet. They come from a roster, or from Name and details.", False)

    def split(self) -> None:
        def split(project: Project, track: Track) -> None:
            self._session.track_id = project.track_edits.split(track, self._session.player.frame)

        self._edit(split)

    def ask_to_join(self) -> None:
        self._ask_for_track(
            "Join whose track to {}?", lambda project, track, other: project.track_edits.join(track, other)
        )

    def ask_to_exchange(self) -> None:
        frame = self._session.player.frame
        self._ask_for_track("Swap {} with whom?", lambda project, a, b: project.track_edits.exchange(a, b, frame))

    def _ask_for_track(self, title: str, change: Callable[[Project, Track, Track], None]) -> None:
        session, options = self._session, {}
        for other in session.tracks:
            if other.id != session.track_id and len(frames := np.flatnonzero(session.coverage[other.id])):
                options[other] = other.name, f"Frames {frames[0]} to {frames[-1]}"
        if session.pose:
            Chooser(
                self._window,
                title.format(session.pose.track.name),
                options,
                lambda other: self._edit(lambda project, track: change(project, track, other)),
            ).open()

    def _edit(self, change: Callable[[Project, Track], None]) -> None:
        session = self._session
        if session.project and session.pose:
            with session.attempt():
                change(session.project, session.pose.track)
            session.refresh()
