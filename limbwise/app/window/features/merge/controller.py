"""Set the annotator's name, hand videos out to a colleague, and merge their project back."""

from functools import partial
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
from limbwise.store.project import Project

_ANNOTATOR_SETTING = "annotator"


class MergeController:
    """Projects are compared and handed out in a worker. A merge is written by the window, as one undo step."""

    def __init__(self, app: AppContext) -> None:
        self._app = app
        if name := app.settings.value(_ANNOTATOR_SETTING):
            app.state.set_annotator(str(name))

    def ask_for_name(self) -> None:
        fields = {"name": (self._app.state.annotator, "")}
        FormDialog(self._app.window, "Who is labelling?", fields, self._save_name).open()

    def ask_to_hand_out(self) -> None:
        options = {video.id: (video.name, format_count(video.frame_count, "frame")) for video in self._app.state.videos}
        Chooser(self._app.window, "Tick the videos to hand out", options, self._hand_out, several=True).open()

    def ask_to_merge(self) -> None:
        app = self._app
        other = QFileDialog.getExistingDirectory(app.window, "Choose the project to merge in")
        if other and (project := app.state.project):
            request = MergePreviewRequest(project.folder, Path(other))
            app.workers.files.submit(JobHandle("Comparing", request, on_done=partial(self._resolve, project.folder)))

    def _save_name(self, values: dict[str, str]) -> None:
        if not values["name"]:
            raise LimbwiseError("Each label records who made it, so a name is needed. Initials will do.")
        self._app.settings.setValue(_ANNOTATOR_SETTING, values["name"])
        self._app.state.set_annotator(values["name"])

    def _hand_out(self, video_ids: list[int]) -> None:
        app = self._app
        out, _ = QFileDialog.getSaveFileName(app.window, "Name the hand-out's folder")
        if out and (project := app.state.project):
            note = f"Handed out as {out}. Send that folder, and the video files too: they are not in it."
            request = HandOutRequest(project.folder, Path(out), tuple(video_ids))
            app.workers.files.submit(JobHandle("Handing out", request, on_done=lambda _: app.messages.show(note)))

    def _resolve(self, folder: Path, plan: MergePlan) -> None:
        """Ask about any conflicts and then merge, unless another project has been opened since the comparison."""
        project = self._app.state.project
        if not project or project.folder != folder:
            return
        if plan.conflicts:
            ConflictsDialog(self._app.window, project, plan, partial(self._apply, project, plan)).open()
        else:
            self._apply(project, plan, {})

    def _apply(self, project: Project, plan: MergePlan, take_theirs: dict[Difference, bool]) -> None:
        with self._app.messages.reporting_errors():
            project.team.apply(plan, take_theirs)
            for video in project.videos.all():
                if video.uuid in plan.videos:
                    video_state.record_progress(project, video)
            self._app.messages.show(plan.summary())
        self._app.state.reload_videos()
