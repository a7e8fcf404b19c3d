"""Who is labelling, and projects that go out to colleagues and come back."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from limbwise.app.jobs.merge.requests import HandOutRequest, MergePreviewRequest
from limbwise.app.window.features.merge.conflicts_dialog import ConflictsDialog
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.worker_client import JobHandle
from limbwise.app.window.widgets.chooser import Chooser
from limbwise.app.window.widgets.form import FormDialog
from limbwise.errors import LimbwiseError
from limbwise.progress import format_count
from limbwise.store import video_state
from limbwise.store.merge.differences import Difference
from limbwise.store.merge.plan import MergePlan


class MergeController:
    def __init__(self, app: AppContext) -> None:
        self._app = app
        if name := app.settings.value("annotator"):
            app.state.set_annotator(str(name))

    def ask_for_name(self) -> None:
        def keep(values: dict[str, str]) -> None:
            if not values["name"]:
                raise LimbwiseError("Each label records who made it, so a name is needed. Initials will do.")
            self._app.settings.setValue("annotator", values["name"])
            self._app.state.set_annotator(values["name"])

        FormDialog(self._app.window, "Who is labelling?", {"name": (self._app.state.annotator, "")}, keep).open()

    def ask_to_hand_out(self) -> None:
        options = {video.id: (video.name, format_count(video.frame_count, "frame")) for video in self._app.state.videos}
        Chooser(self._app.window, "Tick the videos to hand out", options, self._hand_out, several=True).open()

    def ask_to_merge(self) -> None:
        name = QFileDialog.getExistingDirectory(self._app.window, "Choose the project to merge in")
        if name and (project := self._app.state.project):
            request = MergePreviewRequest(project.folder, Path(name))
            self._app.workers.files.submit(
                JobHandle("Comparing", request, on_done=lambda merge: self._settle(merge, project.folder))
            )

    def _hand_out(self, videos: list[int]) -> None:
        name = QFileDialog.getSaveFileName(self._app.window, "Name the hand-out's folder")[0]
        if name and (project := self._app.state.project):
            note = f"Handed out as {name}. Send that folder, and the video files too: they are not in it."
            request = HandOutRequest(project.folder, Path(name), tuple(videos))
            self._app.workers.files.submit(
                JobHandle("Handing out", request, on_done=lambda _: self._app.messages.show(note))
            )

    def _settle(self, merge: MergePlan, folder: Path) -> None:
        app, project = self._app, self._app.state.project
        if not project or project.folder != folder:
            return

        def apply(answers: dict[Difference, bool]) -> None:
            with app.messages.reporting_errors():
                project.team.apply(merge, answers)
                for video in project.videos.all():
                    if video.uuid in merge.videos:
                        video_state.record_progress(project, video)
                app.messages.show(merge.summary())
            app.state.reload_videos()

        ConflictsDialog(self._app.window, project, merge, apply).open() if merge.conflicts else apply({})
