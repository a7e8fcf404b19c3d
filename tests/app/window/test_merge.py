"""Handing videos out, and merging them back in the window."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from limbwise.store.project import Project
from tests.support.window_user import LEFT


def test_a_hand_out_comes_back_with_a_conflict_that_must_be_answered(editor, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "colleague"), ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "colleague"))
    editor.run("hand out")
    editor.dialog().items[1].setCheckState(0, Qt.CheckState.Checked)
    editor.choose("")
    editor.wait_for_jobs()
    with Project(tmp_path / "colleague", writable=True) as theirs:
        theirs.labelling("B").place_point(theirs.people.track(1), 0, "nose", (9, 9))
    editor.drag((60, 20), (70, 24))
    editor.run("merge")
    editor.wait_for_jobs()
    dialog = editor.dialog()
    assert not dialog.finish.isEnabled()
    assert dialog.texts[1].text().startswith("Visible at 9.0, 9.0")
    editor.qtbot.mouseClick(dialog.choose[1], LEFT)
    editor.qtbot.mouseClick(dialog.finish, LEFT)
    assert editor.read_point(0, "nose").place == (9, 9)
