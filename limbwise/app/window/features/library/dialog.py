"""Choose, add and remove keypoint models."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QLineEdit,
    QMessageBox,
    QTreeWidgetItem,
)

from limbwise.app.jobs.library.requests import AddModelRequest
from limbwise.app.library import project_models, user_models
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.worker_client import JobHandle, WorkerClient
from limbwise.app.window.widgets.controls import button, label, table
from limbwise.app.window.widgets.layout import STRETCH, column, row
from limbwise.core.model_header import STARTER
from limbwise.errors import LimbwiseError

_SETTING = "keypoint_model"
_CHECKPOINTS = "Checkpoints (*.pth *.pt *.ckpt *.safetensors);;All files (*)"


class ModelLibraryDialog(QDialog):
    """It does not block the window. Models are read in a worker of its own, which ends when it closes."""

    def __init__(self, app: AppContext) -> None:
        super().__init__(app.window)
        self._app = app
        self._models: list[user_models.LibraryModel] = []
        self.worker = WorkerClient()
        self.worker.failed.connect(lambda message: self._tell(message, problem=True))
        self.worker.changed.connect(self._show_state)
        self.finished.connect(self.worker.stop)
        self.setWindowTitle("Keypoint models")
        self.resize(680, 420)

        self.table = table("Keypoint models", ["Name", "Kind", "Size", ""])
        self.table.currentItemChanged.connect(self._show_state)
        self.table.itemDoubleClicked.connect(self._use_selected)
        self.hub_name = QLineEdit(placeholderText="A ViTPose's hub name, such as usyd-community/vitpose-base-simple")
        self.hub_name.setAccessibleName("Hub name")
        self.hub_name.textChanged.connect(self._show_state)
        self.message = label(wrap=True)
        self.use, self.remove = button("Use for new proposals"), button("Remove…")
        self.add_file, self.add_folder = button("Add an HTPE checkpoint…"), button("Add a model's folder…")
        self.download, close = button("Download"), button("Close")
        self.use.clicked.connect(self._use_selected)
        self.remove.clicked.connect(self._remove_selected)
        self.add_file.clicked.connect(lambda: self._add(QFileDialog.getOpenFileName(self, "Add", "", _CHECKPOINTS)[0]))
        self.add_folder.clicked.connect(lambda: self._add(QFileDialog.getExistingDirectory(self, "Add")))
        self.download.clicked.connect(lambda: self._add(self.hub_name.text().strip()))
        self.hub_name.returnPressed.connect(self.download.click)
        close.clicked.connect(self.close)
        self.setLayout(
            column(
                self.table,
                row(self.use, self.remove, STRETCH),
                10,
                label("Add a model", "heading"),
                row(self.add_file, self.add_folder, STRETCH),
                row(self.hub_name, self.download),
                self.message,
                row(STRETCH, close),
                margin=14,
            )
        )
        self._use(str(app.settings.value(_SETTING) or STARTER))

    def open_up(self) -> None:
        self._tell("")
        self._list()
        self.show()
        self.raise_()

    def share(self) -> None:
        """Copy the project's model to the list that all projects choose from."""
        self.open_up()
        self._add(self._app.inference.settings.keypoints)

    def _use(self, name: str) -> None:
        """A model that is no longer there gives way to the starter."""
        folders = {model.name: str(model.folder) for model in user_models.list_models() if model.name != STARTER}
        self._app.inference.set_default_keypoint_model(folders.get(name, STARTER))
        self._list(name)

    def _use_selected(self) -> None:
        if model := self._selected():
            self._app.settings.setValue(_SETTING, model.name)
            if project := self._app.state.project:
                with self._app.messages.reporting_errors():
                    project_models.activate_model(project, None)
            self._use(model.name)
            self._tell(f"New proposals come from {model.name}. Learn > Refresh proposals replaces old ones.")

    def _add(self, source: str) -> None:
        def added(summary: str) -> None:
            self._list(folder.name)
            self.hub_name.clear()
            self._tell(f"Added {folder.name}: {summary}.")

        if source:
            try:
                folder = user_models.new_model_folder(source, None)
                self.worker.submit(JobHandle("Reading the model", AddModelRequest(source, folder), on_done=added))
            except LimbwiseError as error:
                self._tell(str(error), problem=True)

    def _remove_selected(self) -> None:
        if not (model := self._selected()):
            return
        buttons = QMessageBox.StandardButton
        text = f"Delete Limbwise's copy of {model.name}? Its proposals stay. This cannot be undone."
        question = QMessageBox(QMessageBox.Icon.Warning, "Remove a model", text, buttons.Yes | buttons.Cancel, self)
        question.setTextFormat(Qt.TextFormat.PlainText)
        if question.exec() == buttons.Yes:
            try:
                in_use = self._app.inference.default_keypoint_model == str(model.folder)
                user_models.remove_model(model.name)
                self._use(STARTER) if in_use else self._list()
                self._tell(f"Removed {model.name}.")
            except LimbwiseError as error:
                self._tell(str(error), problem=True)

    def _is_used(self, model: user_models.LibraryModel) -> bool:
        return self._app.inference.settings.keypoints == (STARTER if model.name == STARTER else str(model.folder))

    def _selected(self) -> user_models.LibraryModel | None:
        index = self.table.currentIndex().row()
        return self._models[index] if 0 <= index < len(self._models) else None

    def _list(self, select: str = "") -> None:
        self._models = user_models.list_models()
        self.table.clear()
        for model in self._models:
            used = self._is_used(model)
            item = QTreeWidgetItem([model.name, model.summary, f"{model.megabytes:.0f} MB", "✓ In use" * used])
            self.table.addTopLevelItem(item)
            if model.name == select or (used and not self._selected()):
                self.table.setCurrentItem(item)

    def _show_state(self) -> None:
        model, busy = self._selected(), bool(self.worker.jobs)
        self.use.setEnabled(model is not None and not self._is_used(model))
        self.remove.setEnabled(model is not None and model.name != STARTER)
        for one in (self.add_file, self.add_folder):
            one.setEnabled(not busy)
        self.download.setEnabled(not busy and bool(self.hub_name.text().strip()))
        for job in self.worker.jobs:
            self._tell(f"{job.progress.text if job.progress else job.title}… Closing this cancels it.")

    def _tell(self, message: str, problem: bool = False) -> None:
        self.message.setText(message)
        self.message.setObjectName("warning" if problem else "muted")
        self.style().polish(self.message)
