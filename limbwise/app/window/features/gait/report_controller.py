"""Give a recording its scale, and save its report and figures."""

import math
from dataclasses import replace
from pathlib import Path

from limbwise.app.jobs.gait.requests import GaitReportRequest
from limbwise.app.window.features.gait.controller import GaitController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.project_state import NO_FRAMES
from limbwise.app.window.state.worker_client import JobHandle
from limbwise.app.window.widgets.chooser import Chooser
from limbwise.app.window.widgets.form import FormDialog
from limbwise.app.window.widgets.saving import ask_for_file
from limbwise.core import lengths
from limbwise.core.labels import Point2D
from limbwise.filesystem.atomic import sanitise_filename

_SHORTEST_LINE = 20
_KINDS = {"Angles and events as CSV": ".csv", "OpenSim markers": ".trc", "OpenSim angles": ".mot"}


class GaitReportController:
    def __init__(self, app: AppContext, measuring: GaitController) -> None:
        self._app = app
        self._measuring = measuring
        self.blur_faces = True
        app.canvas.gestures.ruler_drawn.connect(self._ask_for_length)

    def toggle_blur(self) -> None:
        self.blur_faces = not self.blur_faces

    def ask_for_height(self) -> None:
        def keep(values: dict[str, str]) -> None:
            assert project
            assert track
            if values[lengths.HEIGHT_FIELD]:
                lengths.parse_metres(values[lengths.HEIGHT_FIELD], is_height=True)
            with self._app.state.edit_or_raise(NO_FRAMES):
                project.people.set_fields(track, values)

        project, track = self._app.state.project, self._measuring.track
        if project and track and track.person:
            known = project.people.fields(track.person.id).get(lengths.HEIGHT_FIELD, "")
            FormDialog(
                self._app.window, f"{track.name}'s height", {lengths.HEIGHT_FIELD: (known, "Such as 1.72 m")}, keep
            ).open()

    def report(self, before: int | None = None) -> None:
        if out := self._ask("Save the gait report", "gait report", {"PDF": ".pdf"}):
            self._write(out, before=before)

    def compare(self) -> None:
        project, track = self._app.state.project, self._measuring.track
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
                Chooser(self._app.window, f"Which recording of {track.name} came before?", others, self.report).open()
            else:
                advice = "Track them in another, and pick them there with People > Is someone already in the project."
                self._app.messages.show(f"{track.name} is in no other video. {advice}")

    def export(self) -> None:
        if out := self._ask("Export motion", "motion", _KINDS):
            self._write(out)

    def export_measures(self) -> None:
        if out := self._ask("Export the gait measures", "gait", {"CSV": ".csv"}):
            self._write(out, is_measures=True)

    def _ask(self, title: str, name: str, kinds: dict[str, str]) -> Path | None:
        track = self._measuring.track
        suggested = Path(self._app.last_folder.get(), sanitise_filename(f"{track.name if track else ''} {name}"))
        out = ask_for_file(self._app.window, title, str(suggested), kinds)
        return out and self._app.last_folder.remember(str(out))

    def _write(self, out: Path, before: int | None = None, is_measures: bool = False) -> None:
        app, track = self._app, self._measuring.track
        if app.state.project and track:
            request = GaitReportRequest(
                app.state.project.folder, track.id, (out,), None, self._measuring.frames, before, self.blur_faces
            )
            request = replace(request, outs=(), measures=out) if is_measures else request
            self._app.workers.models.submit(
                JobHandle("Saving", request, urgent=True, on_done=lambda _: app.messages.show(f"Saved {out}."))
            )

    def _ask_for_length(self, start: Point2D, stop: Point2D) -> None:
        def keep(values: dict[str, str]) -> None:
            assert project
            assert video
            scale = 1000 * lengths.parse_metres(values["length"]) / math.dist(start, stop)
            with self._app.state.edit_or_raise(NO_FRAMES):
                project.curation.set_fields(video.id, {lengths.SCALE_FIELD: f"{scale:.5g}"})

        project, video = self._app.state.project, self._app.state.video
        if math.dist(start, stop) < _SHORTEST_LINE:
            self._app.messages.show_error(
                "That line is too short to scale by. Use something of a metre or so, where they walk."
            )
        elif project and video:
            FormDialog(self._app.window, "How long is that line?", {"length": ("", "Such as 2 m")}, keep).open()
