"""The dialog that lists the user's keypoint models, to choose, add or remove one."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QMessageBox, QTreeWidgetItem, QWidget

from limbwise.app.library import user_models
from limbwise.app.library.user_models import LibraryModel
from limbwise.app.window.features.library.controller import LibraryController
from limbwise.app.window.widgets.controls import button, label, table
from limbwise.app.window.widgets.layout import STRETCH, column, row
from limbwise.core.model_header import STARTER
from limbwise.errors import LimbwiseError

_CHECKPOINT_FILTER = "Checkpoints (*.pth *.pt *.ckpt *.safetensors);;All files (*)"


class ModelLibraryDialog(QDialog):
    """It does not block the window. Closing it cancels the adding of a model."""

    def __init__(self, parent: QWidget, library: LibraryController) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keypoint models")
        self.resize(680, 420)
        self._library = library
        self._models: list[LibraryModel] = []

        self.table = table("Keypoint models", ["Name", "Kind", "Size", ""])
        self.table.currentItemChanged.connect(self._update_controls)
        self.table.itemDoubleClicked.connect(self._use_selected)
        self.use = button("Use for new proposals", self._use_selected)
        self.remove = button("Remove…", self._remove_selected)
        self.add_file = button("Add an HTPE checkpoint…", self._ask_for_checkpoint)
        self.add_folder = button("Add a model's folder…", self._ask_for_folder)
        self.download = button("Download", lambda: self.add_model(self.hub_name.text().strip()))
        self.hub_name = QLineEdit(placeholderText="A ViTPose's hub name, such as usyd-community/vitpose-base-simple")
        self.hub_name.setAccessibleName("Hub name")
        self.hub_name.textChanged.connect(self._update_controls)
        self.hub_name.returnPressed.connect(self.download.click)
        self.message = label(wrap=True)
        self.setLayout(
            column(
                self.table,
                row(self.use, self.remove, STRETCH),
                10,
                label("Add a model", "heading"),
                row(self.add_file, self.add_folder, STRETCH),
                row(self.hub_name, self.download),
                self.message,
                row(STRETCH, button("Close", self.close)),
                margin=14,
            )
        )

        library.model_added.connect(self._show_added)
        library.worker.failed.connect(lambda text: self._show_message(text, is_error=True))
        library.worker.changed.connect(self._update_controls)
        self.finished.connect(lambda _: library.worker.stop())

    def bring_up(self) -> None:
        self._show_message("")
        self._list_models()
        self.show()
        self.raise_()

    def add_model(self, source: str) -> None:
        if source:
            with self._showing_errors():
                self._library.add(source)

    @property
    def _selected_model(self) -> LibraryModel | None:
        index = self.table.currentIndex().row()
        return self._models[index] if 0 <= index < len(self._models) else None

    def _ask_for_checkpoint(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, "Add", "", _CHECKPOINT_FILTER)
        self.add_model(path)

    def _ask_for_folder(self) -> None:
        self.add_model(QFileDialog.getExistingDirectory(self, "Add"))

    def _show_added(self, name: str, summary: str) -> None:
        self._list_models(select=name)
        self.hub_name.clear()
        self._show_message(f"Added {name}: {summary}.")

    def _use_selected(self) -> None:
        if model := self._selected_model:
            self._library.use(model)
            self._list_models(select=model.name)
            self._show_message(f"New proposals come from {model.name}. Learn > Refresh proposals replaces old ones.")

    def _remove_selected(self) -> None:
        model = self._selected_model
        if model and self._confirm_removal(model):
            with self._showing_errors():
                self._library.remove(model)
                self._list_models()
                self._show_message(f"Removed {model.name}.")

    def _confirm_removal(self, model: LibraryModel) -> bool:
        buttons = QMessageBox.StandardButton
        text = f"Delete Limbwise's copy of {model.name}? Its proposals stay. This cannot be undone."
        question = QMessageBox(QMessageBox.Icon.Warning, "Remove a model", text, buttons.Yes | buttons.Cancel, self)
        question.setTextFormat(Qt.TextFormat.PlainText)
        return question.exec() == buttons.Yes

    def _list_models(self, select: str = "") -> None:
        """Fill the table, and select the named model, or else the one in use."""
        self._models = user_models.list_models()
        self.table.clear()
        for model in self._models:
            is_in_use = self._library.is_in_use(model)
            texts = [model.name, model.summary, f"{model.megabytes:.0f} MB", "✓ In use" if is_in_use else ""]
            item = QTreeWidgetItem(self.table, texts)
            if model.name == select or (is_in_use and not self._selected_model):
                self.table.setCurrentItem(item)

    def _update_controls(self) -> None:
        model = self._selected_model
        jobs = self._library.worker.jobs
        self.use.setEnabled(model is not None and not self._library.is_in_use(model))
        self.remove.setEnabled(model is not None and model.name != STARTER)
        self.add_file.setEnabled(not jobs)
        self.add_folder.setEnabled(not jobs)
        self.download.setEnabled(not jobs and bool(self.hub_name.text().strip()))
        for job in jobs:
            self._show_message(f"{job.progress.text if job.progress else job.title}… Closing this cancels it.")

    @contextmanager
    def _showing_errors(self) -> Iterator[None]:
        try:
            yield
        except LimbwiseError as error:
            self._show_message(str(error), is_error=True)

    def _show_message(self, text: str, *, is_error: bool = False) -> None:
        self.message.setText(text)
        self.message.setObjectName("warning" if is_error else "muted")
        self.style().polish(self.message)
