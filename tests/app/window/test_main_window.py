"""The main window and its shell: keys, the palette, accessibility and what it imports."""

import subprocess
import sys

import pytest
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QComboBox, QLineEdit, QSpinBox

from tests.support.window_user import CTRL, Key


def test_the_window_never_imports_torch():
    script = "import sys, limbwise.app.cli.main, limbwise.app.window.launch; print('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"


def test_no_key_belongs_to_two_actions(user):
    keys = [key.toString() for action in user.app.actions for key in action.shortcuts()]
    assert len(keys) == len(set(keys))


def test_a_key_is_rebound_taken_from_its_old_action_and_remembered(editor):
    editor.key(Key.Key_K, CTRL)
    palette = editor.dialog()
    editor.qtbot.keyClicks(palette.search, "last frame")
    editor.qtbot.keyClick(palette.key, Key.Key_D)
    editor.wait(palette.message.text)
    assert "Next frame" in palette.message.text()
    palette.reject()
    editor.restart()
    editor.key(Key.Key_D)
    assert editor.player.wanted == 119
    assert editor.app.actions["next"].shortcuts() == [QKeySequence("Right")]


@pytest.fixture
def editor_with_prosthesis(editor):
    """A prosthesis brings up the inspector's remaining controls."""
    editor.run("left leg below")
    editor.run("left leg foot")
    return editor


def test_every_control_has_an_accessible_name(editor_with_prosthesis):
    window = editor_with_prosthesis.window
    kinds = (QAbstractButton, QAbstractItemView, QComboBox, QLineEdit, QSpinBox)
    for control in (child for kind in kinds for child in window.findChildren(kind) if child.isVisible()):
        assert control.accessibleName() or (isinstance(control, QAbstractButton) and control.text()), control


def test_the_window_fits_a_small_laptop(editor_with_prosthesis):
    window = editor_with_prosthesis.window
    assert window.size().toTuple() == (1366, 768)
    assert window.minimumSizeHint().height() <= 740
