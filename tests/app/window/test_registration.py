"""A feature plugs itself into the window, and the window refuses one that is wired wrongly."""

import pytest
from PySide6.QtWidgets import QLabel

from limbwise.app.window import main_window
from limbwise.app.window.features.backup.feature import BackupFeature
from limbwise.app.window.features.navigation.feature import NavigationFeature
from limbwise.app.window.features.registry import FEATURES
from limbwise.app.window.shell.menus import Section
from limbwise.app.window.shell.workspaces import Workspace
from limbwise.app.window.widgets.action_button import ActionButton


class NotesFeature:
    def __init__(self, app):
        self.page = app.workspaces.add_panel("Notes", lambda: QLabel(app.state.video.name), Workspace.REVIEW)
        toggle = app.actions.add("notes", "Show my notes", self.page.toggle, enabled=app.has_video)
        app.menus.add(Section.VIEW, toggle)
        app.slots.toolbar[Workspace.REVIEW].append(ActionButton(toggle))


@pytest.fixture
def with_notes(monkeypatch):
    monkeypatch.setattr(main_window, "FEATURES", (*FEATURES, NotesFeature))


def test_a_new_feature_gets_its_palette_entry_button_and_panel(with_notes, editor):
    page = editor.app.feature(NotesFeature).page
    assert page.panel is None
    editor.run("my notes")
    assert page.panel.isVisible()
    assert page.panel.text() == "h264_bframes.mp4"
    editor.press("notes")
    assert not page.panel.isVisible()


def add_action_in_no_menu(app):
    app.actions.add("stray", "Stray", print)


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ((*FEATURES, BackupFeature), "Two actions are named back_up"),
        ((*FEATURES, add_action_in_no_menu), "in no menu: stray"),
        ([feature for feature in FEATURES if feature is not NavigationFeature], "keys.json names .* zoom_in"),
    ],
)
def test_a_wiring_mistake_stops_the_window_from_starting(qapp, monkeypatch, features, message):
    monkeypatch.setattr(main_window, "FEATURES", features)
    with pytest.raises(ValueError, match=message):
        main_window.MainWindow()
