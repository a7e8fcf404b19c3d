"""Ask which COCO file a model's results were made for, when their image ids do not say."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from limbwise.annotation.importing.image_ids import ASK_FOR_DATASET
from limbwise.app.window.session import Session


def ask_for_dataset_or_complain(window: QWidget, session: Session, failure: str, retry: Callable[[Path], None]) -> None:
    """Show why a job on results failed. If naming their COCO file would settle it, ask for that and `retry`."""
    if not failure.endswith(ASK_FOR_DATASET):
        session.complain(failure)
        return
    title = "Choose the COCO file that the results were made for"
    project = session.project
    name = QFileDialog.getOpenFileName(window, title, "", "COCO (*.json *.zip)")[0]
    if name and session.project is project:
        retry(Path(name))
    else:
        session.complain(failure.removesuffix(ASK_FOR_DATASET) + "Try again, and choose the file they were made for.")
