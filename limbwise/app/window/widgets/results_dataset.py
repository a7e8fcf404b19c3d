"""Ask which COCO file a model's results were made for, when their image ids do not say."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from limbwise.app.window.state.messages import Messages
from limbwise.app.window.state.project_state import ProjectState
from limbwise.io.importing.image_ids import ASK_FOR_DATASET


def ask_for_dataset_or_show_error(
    window: QWidget, state: ProjectState, messages: Messages, failure: str, retry: Callable[[Path], None]
) -> None:
    """Show why a job on results failed. If naming their COCO file would settle it, ask for that and `retry`."""
    if not failure.endswith(ASK_FOR_DATASET):
        messages.show_error(failure)
        return
    title = "Choose the COCO file that the results were made for"
    project = state.project
    name = QFileDialog.getOpenFileName(window, title, "", "COCO (*.json *.zip)")[0]
    if name and state.project is project:
        retry(Path(name))
    else:
        messages.show_error(
            failure.removesuffix(ASK_FOR_DATASET) + "Try again, and choose the file they were made for."
        )
