"""Save the frame, or the whole video, with its measurements drawn on it."""

from pathlib import Path

from limbwise.app.jobs.exchange.requests import ExportRequest, SaveStillRequest
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.worker_client import JobHandle
from limbwise.app.window.widgets.saving import ask_for_file
from limbwise.filesystem.atomic import sanitise_filename
from limbwise.io.exporting import faces


class MeasuredPictureSaver:
    """Asks where to save, and leaves the drawing to the file worker."""

    def __init__(self, app: AppContext) -> None:
        self._app = app
        self.blur_faces = True

    def toggle_blurring(self) -> None:
        self.blur_faces = not self.blur_faces

    def ask_for_still(self) -> None:
        app = self._app
        app.player.pause()
        project = app.state.project
        video = app.state.video
        frame = app.player.frame
        if project and video and (out := self._ask("Save a still", f"frame {frame}", {"PNG": ".png"})):
            with_poses = app.canvas.display.overlay
            request = SaveStillRequest(project.folder, video.id, frame, out, with_poses, self.blur_faces)
            app.workers.files.submit(JobHandle("Saving the still", request, on_done=lambda _: self._announce(out)))

    def ask_for_film(self) -> None:
        app = self._app
        project = app.state.project
        video = app.state.video
        if project and video and (out := self._ask("Save a video", "measured", {"MP4": ".mp4"})):
            request = ExportRequest(
                project.folder, out, proposals=True, format="mp4", videos=(video.name,), blur_faces=self.blur_faces
            )
            app.workers.files.submit(JobHandle("Saving the video", request, on_done=lambda _: self._announce(out)))

    def _ask(self, title: str, ending: str, kinds: dict[str, str]) -> Path | None:
        app = self._app
        stem = Path(app.state.video.name).stem if app.state.video else ""
        suggested = Path(app.last_folder.get(), sanitise_filename(f"{stem} {ending}"))
        out = ask_for_file(app.window, title, str(suggested), kinds)
        return app.last_folder.remember(out) if out else None

    def _announce(self, out: Path) -> None:
        self._app.messages.show(f"Saved {out}. {faces.REMINDER if self.blur_faces else 'Faces are not blurred.'}")
