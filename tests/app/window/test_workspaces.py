"""The workspaces: their panels, the room that they leave the video, and the menus."""

import itertools

import pytest
from PySide6.QtCore import QPoint, QRect
from PySide6.QtWidgets import QAbstractButton, QComboBox, QSpinBox

from limbwise.app.window.features.editing.feature import EditingFeature
from limbwise.app.window.shell.workspaces import Workspace
from tests.support.window_user import CTRL, Key

WINDOW_PIXELS = 1366 * 768


@pytest.fixture
def editor(editor, monkeypatch):
    """Attention and Motion would start the models."""
    monkeypatch.setattr(editor.app.workers.models, "submit", lambda job: None)
    return editor


def measure_video_share(user):
    """Return the fraction of the window that the whole frame covers."""
    user.app.canvas.fit()
    viewport = user.app.canvas.viewport
    picture = viewport.transform.mapRect(viewport.frame)
    return picture.width() * picture.height() / WINDOW_PIXELS


def assert_controls_are_whole_and_apart(window):
    controls = [
        control
        for kind in (QAbstractButton, QComboBox, QSpinBox)
        for control in window.findChildren(kind)
        if control.isVisible()
    ]
    areas = {control: QRect(control.mapTo(window, QPoint()), control.size()) for control in controls}
    for control, area in areas.items():
        assert window.rect().contains(area), control.accessibleName()
        if isinstance(control, QAbstractButton):
            assert control.width() >= control.sizeHint().width(), control.text()
    for first, second in itertools.combinations(controls, 2):
        assert not areas[first].intersects(areas[second]), (first.accessibleName(), second.accessibleName())


def test_every_page_leaves_the_video_its_room_and_clips_no_control(editor):
    workspaces = editor.app.workspaces
    for workspace in Workspace:
        editor.press(f"{workspace}_workspace")
        for page in workspaces.pages:
            page.open()
            editor.qtbot.wait(20)
            assert editor.window.size().toTuple() == (1366, 768)
            assert measure_video_share(editor) >= (0.45 if workspace is Workspace.LABEL else 0.3), page.title
            assert [other for other in workspaces.pages if other.isVisible()] == [page]
            assert_controls_are_whole_and_apart(editor.window)


def test_there_are_eight_menus_and_the_keys_of_the_panels_still_reach_them(editor):
    assert len(editor.window.menuBar().actions()) == 8
    editor.key(Key.Key_T, CTRL)
    assert editor.app.workspaces.current is Workspace.LEARN
    editor.key(Key.Key_F6)
    assert editor.app.workspaces.page.title == "Scores"
    editor.key(Key.Key_G, CTRL)
    assert editor.app.workspaces.current is Workspace.MOTION
    editor.key(Key.Key_G, CTRL)
    assert editor.app.feature(EditingFeature).panel.isVisible()
    editor.key(Key.Key_3, CTRL)
    assert editor.app.workspaces.page.title == "Scores"


def test_each_workspace_remembers_its_panels_width(editor):
    width = editor.window.splitter.panel.width()
    editor.key(Key.Key_BracketLeft, CTRL)
    editor.key(Key.Key_2, CTRL)
    assert editor.window.splitter.panel.width() < width + 60
    editor.restart()
    editor.qtbot.waitUntil(lambda: editor.window.splitter.panel.width() == width + 60)
    editor.run("as wide as they came")
    assert editor.window.splitter.panel.width() == width


def test_a_long_message_stays_off_the_picture_and_can_be_read_whole(editor):
    canvas = editor.app.canvas
    banner = editor.window.banner
    before = canvas.geometry()
    message = "A long message. " * 100
    editor.app.messages.show(message)
    editor.qtbot.wait(20)
    assert canvas.geometry() == before
    assert banner.mapToGlobal(banner.rect().bottomLeft()).y() < canvas.mapToGlobal(QPoint()).y()
    assert banner.message.text().endswith("…")
    editor.press("read_message")
    assert editor.dialog().text.toPlainText() == message
