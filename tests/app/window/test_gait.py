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


def test_gait_is_shown_linked_to_the_video_edited_and_reported(user, project, track, tmp_path, monkeypatch):
    def events():
        user.wait(lambda: measuring.study and not measuring.is_busy)
        return [(measuring.frame_at(e.time), e.side, e.kind) for e in measuring.study.gait.events]

    propose_walk(project, track)
    project.close()
    user.drop(project.folder)
    user.wait_for_frame()
    user.press("motion")
    window, measuring, qtbot = user.window, user.app.feature(GaitFeature).controller, user.qtbot
    panel, lanes, found = window.app.feature(GaitFeature).page.panel, window.app.feature(GaitFeature).lanes, events()
    assert len(found) > 12
    assert panel.gait.item(0, 1).text().startswith("109")

    first, spot = dict(panel.figure.solid.points), panel.curves.getViewBox().mapViewToScene(QPointF(2, 30))
    qtbot.mouseClick(panel.curves.viewport(), LEFT, pos=panel.curves.mapFromScene(spot))
    user.wait_for_frame()
    assert user.player.frame == pytest.approx(60, abs=1)
    assert panel.figure.solid.points["left_ankle"] != first["left_ankle"]

    event, (frame, *what) = measuring.study.gait.events[4], found[4]
    qtbot.mousePress(lanes, LEFT, pos=(at := lanes.spot(event).toPoint()))
    at.setX(round(window.app.timeline.x_of(frame + 2.5)))
    qtbot.mouseMove(lanes, at)
    qtbot.mouseRelease(lanes, LEFT, pos=at)
    assert set(events()) ^ set(found) == {found[4], (frame + 2, *what)}
    user.scrub(frame - 1)
    user.key(Key.Key_5)
    assert set(events()) ^ set(found) == {found[4], (frame - 1, *what)}
    user.key(Key.Key_Delete, Qt.KeyboardModifier.ShiftModifier)
    user.scrub(90)
    user.key(Key.Key_4)
    assert set(events()) ^ set(found) == {found[4], (90, "right", "off")}
    for _ in range(4):
        user.key(Key.Key_Z, CTRL)
    assert events() == found

    user.scrub(50)
    before, (x, y) = measuring.study.angles["2D"]["knee", "left"], user.app.selection.pose.placed["left_knee"]
    user.drag((x, y), (x + 14, y))
    user.wait_for_chores()
    events()
    assert measuring.study.angles["2D"]["knee", "left"][50] > before[50] + 5
    assert measuring.study.trial.checked.placed == 1

    assert measuring.study.gait.overall("speed") is None
    user.run("line of known length")
    user.click((90, 170))
    user.click((230, 170))
    qtbot.keyClicks(field := user.dialog().fields["length"], "200 cm")
    qtbot.keyClick(field, Key.Key_Return)
    user.refocus()
    events()
    assert measuring.study.gait.overall("speed") == pytest.approx(1.1, abs=0.06)

    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "report"), ""))
    user.press("gait_report")
    user.wait((tmp_path / "report.pdf").exists)

    user.key(Key.Key_A, Qt.KeyboardModifier.ShiftModifier)
    view = window.app.feature(AttentionFeature).page.panel.views["3D"]
    window.app.feature(AttentionFeature).page.panel.tabs.setCurrentWidget(view)
    user.wait(lambda: view.attention)
    assert view.attention.weights.mean(2) == pytest.approx(np.ones((6, 27)), abs=1e-4)
    for figure in ("lifter", "poses3d"):
        saving = "--figure", figure, "--at", 50, "--arrays", tmp_path / "figure.npz"
        assert run_cli("attention", project.folder, *saving, "--out", tmp_path / "first.svg") == 0
        assert run_cli("attention", tmp_path / "figure.npz", "--out", tmp_path / "again.svg") == 0
        assert (tmp_path / "first.svg").read_bytes() == (tmp_path / "again.svg").read_bytes()
