"""Ask the user where to save a file."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from limbwise.analysis import tables
from limbwise.app.window.state.messages import Messages
from limbwise.io.outputs import Inputs, write_file

_TABLE_KINDS = {"CSV": ".csv", "LaTeX": ".tex", "JSON": ".json", "Text": ".txt", "Markdown": ".md"}


def ask_for_file(parent: QWidget, title: str, suggested: str, kinds: Mapping[str, str]) -> Path | None:
    """Return the path to save to, or None if the user cancels.

    `kinds` maps the name of each kind of file to its suffix. A name typed without one gets the chosen kind's.
    """
    filters = {f"{kind} (*{suffix})": suffix for kind, suffix in kinds.items()}
    name, chosen = QFileDialog.getSaveFileName(parent, title, suggested, ";;".join(filters))
    if not name:
        return None
    if Path(name).suffix.lower() in kinds.values():
        return Path(name)
    path = Path(name + filters.get(chosen, next(iter(kinds.values()))))
    # The dialog has asked only about the name as it was typed.
    return path if not path.exists() or _ask_to_replace(parent, title, path) else None


def _ask_to_replace(parent: QWidget, title: str, path: Path) -> bool:
    buttons = QMessageBox.StandardButton
    box = QMessageBox(
        QMessageBox.Icon.Warning, title, f"{path.name} already exists. Replace it?", buttons.Yes | buttons.No, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(buttons.No)
    return box.exec() == buttons.Yes


def ask_to_save_tables(
    parent: QWidget, messages: Messages, results: Sequence[tables.Table], suggested: str, inputs: Inputs
) -> None:
    """Save tables in the format that the user chooses, but never over one of `inputs`."""
    if path := ask_for_file(parent, "Save the tables", suggested, _TABLE_KINDS):
        with messages.reporting_errors():
            with write_file(path, inputs) as partial:
                partial.write_text(tables.choose_formatter(path)(results), encoding="utf-8")
            messages.show(f"Saved {path}.")
