"""The Motion panel, by mouse and keys, with the real lifter."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QFileDialog

from limbwise.app.window.features.attention.feature import AttentionFeature
from limbwise.app.window.features.gait.feature import GaitFeature
from tests.support.helpers import run_cli
from tests.support.synthetic_walker import propose_walk
from tests.support.window_user import CTRL, LEFT, Key

pytestmark = pytest.mark.models


class MotionTab:
    """Works the open Motion panel."""

    def __init__(self, user):
        feature = user.app.feature(GaitFeature)
        self.user = user
        self.controller = feature.controller
        self.panel = feature.page.panel
        self.lanes = feature.lanes

    def wait_for_analysis(self):
        self.user.wait(lambda: self.controller.analysis and not self.controller.is_busy)
        return self.controller.analysis

    def list_events(self):
        """Return each event's frame, side and kind."""
        events = self.wait_for_analysis().gait.events
        return [(self.controller.frame_at(event.time), event.side, event.kind) for event in events]


@pytest.fixture
def tab(user, project, track):
    """The panel on a synthetic walker, who takes 109 steps a minute."""
    propose_walk(project, track)
    project.close()
    user.drop(project.folder)
    user.wait_for_frame()
    user.press("motion_workspace")
    return MotionTab(user)


def test_gait_is_shown_edited_and_reported(tab, project, tmp_path, monkeypatch):
    """One walk through the panel, since each new window would load the models again."""
    assert len(tab.list_events()) > 12
    assert tab.panel.measures.item(0, 1).text().startswith("109")
    check_a_click_on_a_curve_goes_to_its_frame(tab)
    check_events_are_moved_deleted_added_and_undone(tab)
    check_a_corrected_point_changes_the_angle(tab)
    check_a_line_of_known_length_gives_the_speed(tab)
    check_the_capture_rate_and_the_notes_are_taken(tab)
    check_the_report_is_saved(tab, tmp_path, monkeypatch)
    check_the_lifters_attention_is_shown(tab.user)
    check_figures_are_redrawn_from_their_numbers(project, tmp_path)


def check_a_click_on_a_curve_goes_to_its_frame(tab):
    curves = tab.panel.curves
    ankle_before = tab.panel.pose_view.pose.points["left_ankle"]
    at_two_seconds = curves.getViewBox().mapViewToScene(QPointF(2, 30))
    tab.user.qtbot.mouseClick(curves.viewport(), LEFT, pos=curves.mapFromScene(at_two_seconds))
    tab.user.wait_for_frame()
    assert tab.user.player.frame == pytest.approx(60, abs=1)
    assert tab.panel.pose_view.pose.points["left_ankle"] != ankle_before


def check_events_are_moved_deleted_added_and_undone(tab):
    user = tab.user
    found = tab.list_events()
    frame, side, kind = found[4]

    def list_differences():
        return set(tab.list_events()) ^ set(found)

    position = tab.lanes.locate(tab.controller.analysis.gait.events[4]).toPoint()
    user.qtbot.mousePress(tab.lanes, LEFT, pos=position)
    position.setX(round(user.app.timeline.x_of(frame + 2.5)))
    user.qtbot.mouseMove(tab.lanes, position)
    user.qtbot.mouseRelease(tab.lanes, LEFT, pos=position)
    assert list_differences() == {found[4], (frame + 2, side, kind)}

    user.scrub(frame - 1)
    user.key(Key.Key_5)
    assert list_differences() == {found[4], (frame - 1, side, kind)}

    user.key(Key.Key_Delete, Qt.KeyboardModifier.ShiftModifier)
    user.scrub(90)
    user.key(Key.Key_4)
    assert list_differences() == {found[4], (90, "right", "off")}

    for _ in range(4):
        user.key(Key.Key_Z, CTRL)
    assert tab.list_events() == found


def check_a_corrected_point_changes_the_angle(tab):
    tab.user.scrub(50)
    before = tab.controller.analysis.angles["2D"]["knee", "left"]
    x, y = tab.user.pose.placed["left_knee"]
    tab.user.drag((x, y), (x + 14, y))
    tab.user.wait_for_background_jobs()
    analysis = tab.wait_for_analysis()
    assert analysis.angles["2D"]["knee", "left"][50] > before[50] + 5
    assert analysis.trial.point_counts.placed == 1


def check_a_line_of_known_length_gives_the_speed(tab):
    user = tab.user
    assert tab.controller.analysis.gait.overall("speed") is None
    user.run("line of known length")
    user.click((90, 170))
    user.click((230, 170))
    field = user.dialog().fields["length"]
    user.qtbot.keyClicks(field, "200 cm")
    user.qtbot.keyClick(field, Key.Key_Return)
    user.refocus()
    assert tab.wait_for_analysis().gait.overall("speed") == pytest.approx(1.1, abs=0.06)


def check_the_capture_rate_and_the_notes_are_taken(tab):
    user = tab.user
    frames = [frame for frame, _, _ in tab.list_events()]
    for action, name, text in (
        ("Set the capture rate", "capture rate", "24"),
        ("fitting and", "walking aid", "A stick"),
    ):
        user.run(action)
        field = user.dialog().fields[name]
        user.qtbot.keyClicks(field, text)
        user.qtbot.keyClick(field, Key.Key_Return)
        user.refocus()
    analysis = tab.wait_for_analysis()
    assert analysis.gait.cadence == pytest.approx(109 * 24 / 30, abs=1.5)
    assert [frame for frame, _, _ in tab.list_events()][2:8] == pytest.approx(frames[2:8], abs=1)
    assert analysis.trial.notes.walking_aid == "A stick"
    assert "Film them walking towards the camera" in tab.panel.notes.toPlainText()


def check_the_report_is_saved(tab, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "report"), ""))
    tab.user.press("gait_report")
    tab.user.wait((tmp_path / "report.pdf").exists)


def check_the_lifters_attention_is_shown(user):
    user.key(Key.Key_A, Qt.KeyboardModifier.ShiftModifier)
    panel = user.app.feature(AttentionFeature).page.panel
    view = panel.views["3D"]
    panel.tabs.setCurrentWidget(view)
    user.wait(lambda: view.attention)
    assert view.attention.weights.mean(2) == pytest.approx(np.ones((6, 27)), abs=1e-4)


def check_figures_are_redrawn_from_their_numbers(project, tmp_path):
    for figure in ("lifter", "poses3d"):
        options = ["--figure", figure, "--at", 50, "--arrays", tmp_path / "figure.npz"]
        assert run_cli("attention", project.folder, *options, "--out", tmp_path / "first.svg") == 0
        assert run_cli("attention", tmp_path / "figure.npz", "--out", tmp_path / "again.svg") == 0
        assert (tmp_path / "first.svg").read_bytes() == (tmp_path / "again.svg").read_bytes()
