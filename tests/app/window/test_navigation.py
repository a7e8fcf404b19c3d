"""Playing, scrubbing, zooming and changing how the picture is shown."""

import json

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent

from tests.data.clips.read_code import read_code
from tests.support.helpers import CLIP, CLIPS
from tests.support.window_user import CTRL, NO_MODIFIER, Key


def test_playing_stepping_and_scrubbing_show_the_frame_that_they_say(editor):
    codes = json.loads((CLIPS / "truth.json").read_bytes())[CLIP.name]["codes"]
    shown = []
    editor.player.shown.connect(lambda: shown.append((editor.player.frame, read_code(editor.player.picture))))
    editor.scrub(100)
    editor.key(Key.Key_Left)
    editor.wait_for_frame()
    editor.key(Key.Key_Space)
    editor.wait(lambda: not editor.player.is_playing)
    assert [frame for frame, _ in shown[:2] + shown[-1:]] == [100, 99, 119]
    assert all(code == codes[frame] for frame, code in shown)


def test_zoom_keeps_what_is_under_the_mouse_and_a_drag_pans(editor):
    viewport = editor.app.canvas.viewport
    fitted_scale = viewport.scale
    mouse = QPointF(editor.on_canvas((250, 60)))
    four_notches = QPoint(0, 480)
    is_inverted = False
    editor.app.canvas.wheelEvent(
        QWheelEvent(
            mouse,
            mouse,
            QPoint(),
            four_notches,
            Qt.MouseButton.NoButton,
            NO_MODIFIER,
            Qt.ScrollPhase.NoScrollPhase,
            is_inverted,
        )
    )
    assert viewport.scale > 2 * fitted_scale
    assert viewport.to_frame(mouse) == pytest.approx((250, 60), abs=0.5)
    editor.drag((250, 60), (230, 70))
    assert viewport.to_frame(mouse) == pytest.approx((270, 50), abs=0.5)
    editor.key(Key.Key_F, CTRL)
    assert viewport.scale == fitted_scale


def test_display_aids_change_the_picture_and_no_label(editor):
    editor.scrub(50)
    editor.click((60, 20))
    last_step = editor.state.project.history.latest()
    magnifier, neighbours, brighter, less_contrast = [Key.Key_L], [Key.Key_G], [Key.Key_Period], [Key.Key_Comma, CTRL]
    for keys in (magnifier, neighbours, brighter, less_contrast):
        before = editor.app.canvas.grab().toImage()
        editor.key(*keys)
        assert editor.app.canvas.grab().toImage() != before
    assert editor.state.project.history.latest() == last_step


def test_the_timeline_zooms_and_still_finds_its_frame(editor):
    editor.scrub(100)
    for _ in range(2):
        editor.key(Key.Key_Equal, CTRL)
    editor.scrub(95)
    assert len(editor.app.timeline.shown) == 30
    assert editor.player.frame == 95
    editor.key(Key.Key_Home)
    assert editor.app.timeline.shown == range(30)
