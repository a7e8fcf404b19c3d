"""Give a video its scale, its capture rate and a clinician's notes, and save gait reports and motion files."""

import math
from functools import partial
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
from limbwise.core.pose import Track
from limbwise.core.visit_notes import VisitNotes
from limbwise.filesystem.atomic import sanitise_filename
from limbwise.store.project import Project
from limbwise.store.visit_notes import read_visit_notes, write_visit_notes
from limbwise.video.capture_rate import CAPTURE_RATE_FIELD, parse_capture_rate

_MIN_RULER_PIXELS = 20
_NOTE_HINTS = {
    "date": "Of the recording, such as 2026-03-31",
    "clinician": "",
    "components": "Socket, suspension, knee and foot",
    "alignment": "Such as: socket flexed 5°",
    "walking aid": "Such as: one stick, in the right hand",
    "comments": "",
}
_MOTION_FORMATS = {"Angles and events as CSV": ".csv", "OpenSim markers": ".trc", "OpenSim angles": ".mot"}


class GaitReportController:
    """Acts on the track and the frames that the `GaitController` analyses."""

    def __init__(self, app: AppContext, gait: GaitController) -> None:
        self._app = app
        self._gait = gait
        self.blur_faces = True
        app.canvas.gestures.ruler_drawn.connect(self._ask_for_length)

    def toggle_blur(self) -> None:
        self.blur_faces = not self.blur_faces

    def ask_for_height(self) -> None:
        project = self._app.state.project
        track = self._gait.track
        if project and track and track.person:
            height = project.people.fields(track.person.id).get(lengths.HEIGHT_FIELD, "")
            fields = {lengths.HEIGHT_FIELD: (height, "Such as 1.72 m")}
            FormDialog(self._app.window, f"{track.name}'s height", fields, partial(self._save_height, track)).open()

    def ask_for_capture_rate(self) -> None:
        state = self._app.state
        if state.project and (video := state.video):
            rate = state.project.curation.fields(video.id).get(CAPTURE_RATE_FIELD, "")
            fields = {CAPTURE_RATE_FIELD: (rate, "Frames in each real second, such as 240")}
            FormDialog(self._app.window, "How fast was this filmed?", fields, partial(self._save_rate, video.id)).open()

    def ask_for_notes(self) -> None:
        project = self._app.state.project
        track = self._gait.track
        if project and track:
            notes = read_visit_notes(project, track).by_title()
            fields = {title: (text, _NOTE_HINTS[title]) for title, text in notes.items()}
            FormDialog(
                self._app.window, f"Notes for {track.name}'s report", fields, partial(self._save_notes, track)
            ).open()

    def ask_for_report(self, earlier_track_id: int | None = None) -> None:
        if out := self._ask_for_path("Save the gait report", "gait report", {"PDF": ".pdf"}):
            self._write_files(outs=(out,), earlier_track_id=earlier_track_id)

    def ask_for_comparison(self) -> None:
        """Ask which of the person's other tracks came before this one, and report on both."""
        app = self._app
        project = app.state.project
        track = self._gait.track
        if not (project and track):
            return
        if others := _describe_other_tracks(project, track):
            Chooser(app.window, f"Which recording of {track.name} came before?", others, self.ask_for_report).open()
        else:
            advice = "Track them in another, and pick them there with People > Is someone already in the project."
            app.messages.show(f"{track.name} is in no other video. {advice}")

    def ask_to_export_motion(self) -> None:
        if out := self._ask_for_path("Export motion", "motion", _MOTION_FORMATS):
            self._write_files(outs=(out,))

    def ask_to_export_measures(self) -> None:
        if out := self._ask_for_path("Export the gait measures", "gait", {"CSV": ".csv"}):
            self._write_files(measures=out)

    def _save_height(self, track: Track, values: dict[str, str]) -> None:
        if height := values[lengths.HEIGHT_FIELD]:
            lengths.parse_metres(height, is_height=True)  # It is stored as typed, if it can be read.
        with self._app.state.edit_or_raise(NO_FRAMES) as project:
            project.people.set_fields(track, values)

    def _save_rate(self, video_id: int, values: dict[str, str]) -> None:
        if rate := values[CAPTURE_RATE_FIELD]:
            parse_capture_rate(rate)
        with self._app.state.edit_or_raise(NO_FRAMES) as project:
            project.curation.set_fields(video_id, values)

    def _save_notes(self, track: Track, values: dict[str, str]) -> None:
        notes = VisitNotes.from_titles(values)
        with self._app.state.edit_or_raise(NO_FRAMES) as project:
            write_visit_notes(project, track, notes)

    def _ask_for_length(self, start: Point2D, stop: Point2D) -> None:
        app = self._app
        pixels = math.dist(start, stop)
        if pixels < _MIN_RULER_PIXELS:
            advice = "Use something of a metre or so, where they walk."
            app.messages.show_error(f"That line is too short to scale by. {advice}")
        elif video := app.state.video:
            save = partial(self._save_scale, video.id, pixels)
            FormDialog(app.window, "How long is that line?", {"length": ("", "Such as 2 m")}, save).open()

    def _save_scale(self, video_id: int, pixels: float, values: dict[str, str]) -> None:
        millimetres_per_pixel = 1000 * lengths.parse_metres(values["length"]) / pixels
        with self._app.state.edit_or_raise(NO_FRAMES) as project:
            project.curation.set_fields(video_id, {lengths.SCALE_FIELD: f"{millimetres_per_pixel:.5g}"})

    def _ask_for_path(self, title: str, stem: str, formats: dict[str, str]) -> Path | None:
        app = self._app
        track = self._gait.track
        suggested = Path(app.last_folder.get(), sanitise_filename(f"{track.name if track else ''} {stem}"))
        out = ask_for_file(app.window, title, str(suggested), formats)
        return app.last_folder.remember(out) if out else None

    def _write_files(
        self, *, outs: tuple[Path, ...] = (), measures: Path | None = None, earlier_track_id: int | None = None
    ) -> None:
        app = self._app
        project = app.state.project
        track = self._gait.track
        if not (project and track):
            return
        request = GaitReportRequest(
            project.folder,
            track.id,
            outs,
            measures=measures,
            frames=self._gait.frames,
            before=earlier_track_id,
            blur_faces=self.blur_faces,
            device=app.inference.settings.device,
        )
        message = f"Saved {measures or outs[0]}."
        app.workers.models.submit(
            JobHandle("Saving", request, urgent=True, on_done=lambda _: app.messages.show(message))
        )


def _describe_other_tracks(project: Project, track: Track) -> dict[int, tuple[str, str]]:
    """Return the same person's other tracks by id, each with its video's name, and its date and visit."""
    options = {}
    for video in project.videos.all():
        for other in project.people.tracks(video.id):
            if other.person == track.person and other != track:
                fields = project.curation.fields(video.id)
                details = [fields[name] for name in ("date", "visit") if fields.get(name)]
                options[other.id] = (video.name, ", ".join(details))
    return options
