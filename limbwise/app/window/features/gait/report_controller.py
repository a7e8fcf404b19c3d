"""Give a recording its scale, and save its report and figures."""

import math
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QWidget

from limbwise.annotation import lengths
from limbwise.annotation.files import plain_name
from limbwise.annotation.labels import Place
from limbwise.app.jobs.messages import ReportGait
from limbwise.app.window.dialogs.chooser import Chooser
from limbwise.app.window.dialogs.form import Form
from limbwise.app.window.dialogs.saving import ask_for_file
from limbwise.app.window.documents import Documents
from limbwise.app.window.modelling import Modelling
from limbwise.app.window.motion.measuring import Measuring
from limbwise.app.window.session import Session
from limbwise.app.window.worker_link import Running

_SHORTEST_LINE = 20
_KINDS = {"Angles and events as CSV": ".csv", "OpenSim markers": ".trc", "OpenSim angles": ".mot"}


class Reporting:
    def __init__(
        self, session: Session, modelling: Modelling, measuring: Measuring, documents: Documents, window: QWidget
    ) -> None:
        self._session, self._link, self._measuring = session, modelling.link, measuring
        self._documents, self._window = documents, window
        self.blur_faces = True
        session.ruled.connect(self._ask_for_length)

    def ask_for_height(self) -> None:
        def keep(values: dict[str, str]) -> None:
            assert project
            assert track
            if values[lengths.HEIGHT]:
                lengths.metres(values[lengths.HEIGHT], is_height=True)
            project.people.set_fields(track, values)
            self._session.refresh(range(0))

        project, track = self._session.project, self._measuring.track
        if project and track and track.person:
            known = project.people.fields(track.person.id).get(lengths.HEIGHT, "")
            Form(self._window, f"{track.name}'s height", {lengths.HEIGHT: (known, "Such as 1.72 m")}, keep).open()

    def report(self, before: int | None = None) -> None:
        if out := self._ask("Save the gait report", "gait report", {"PDF": ".pdf"}):
            self._write(out, before=before)

    def compare(self) -> None:
        project, track = self._session.project, self._measuring.track
        if project and track:
            others = {
                one.id: (
                    video.name,
                    ", ".join(filter(None, map(project.curation.fields(video.id).get, ("date", "visit")))),
                )
                for video in project.videos.all()
                for one in project.people.tracks(video.id)
                if one.person == track.person and one != track
            }
            if others:
                Chooser(self._window, f"Which recording of {track.name} came before?", others, self.report).open()
            else:
                advice = "Track them in another, and pick them there with People > Is someone already in the project."
                self._session.told.emit(f"{track.name} is in no other video. {advice}", False)

    def export(self) -> None:
        if out := self._ask("Export motion", "motion", _KINDS):
            self._write(out)

    def export_measures(self) -> None:
        if out := self._ask("Export the gait measures", "gait", {"CSV": ".csv"}):
            self._write(out, is_measures=True)

    def _ask(self, title: str, name: str, kinds: dict[str, str]) -> Path | None:
        track = self._measuring.track
        suggested = Path(self._documents.start(), plain_name(f"{track.name if track else ''} {name}"))
        out = ask_for_file(self._window, title, str(suggested), kinds)
        return out and self._documents.chosen(str(out))

    def _write(self, out: Path, before: int | None = None, is_measures: bool = False) -> None:
        session, track = self._session, self._measuring.track
        if session.project and track:
            request = ReportGait(
                session.project.folder, track.id, (out,), None, self._measuring.frames, before, self.blur_faces
            )
            request = replace(request, outs=(), measures=out) if is_measures else request
            self._link.submit(
                Running("Saving", request, urgent=True, on_done=lambda _: session.told.emit(f"Saved {out}.", False))
            )

    def _ask_for_length(self, start: Place, stop: Place) -> None:
        def keep(values: dict[str, str]) -> None:
            assert project
            assert video
            scale = 1000 * lengths.metres(values["length"]) / math.dist(start, stop)
            project.curation.set_fields(video.id, {lengths.SCALE: f"{scale:.5g}"})
            self._session.refresh(range(0))

        project, video = self._session.project, self._session.video
        if math.dist(start, stop) < _SHORTEST_LINE:
            self._session.complain(
                "That line is too short to scale by. Use something of a metre or so, where they walk."
            )
        elif project and video:
            Form(self._window, "How long is that line?", {"length": ("", "Such as 2 m")}, keep).open()
