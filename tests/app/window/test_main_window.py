"""The real window, driven by mouse and keys."""

import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QFileDialog, QMessageBox

from limbwise.app.window.features.editing.feature import EditingFeature
from limbwise.app.window.features.library.feature import LibraryFeature
from limbwise.app.window.features.people.feature import PeopleFeature
from limbwise.app.window.features.tracking.feature import TrackingFeature
from limbwise.app.window.state.selection import Tool
from limbwise.app.window.widgets import theme
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import BODY, PointState
from limbwise.core.model_header import STARTER_FOLDER
from limbwise.core.skeleton import Limb
from limbwise.store.db.history import Step
from limbwise.video.source import open_source
from tests.data.clips.read_code import read_code
from tests.support.helpers import (
    CLIP,
    CLIPS,
    WALKER,
    ap_against_itself,
    finish,
    keypoint_triple,
    make_proposals,
    propose,
)
from tests.support.window_user import CTRL, LEFT, LONG, RIGHT, Key


@pytest.mark.models
def test_from_the_sample_to_an_export_and_back(user, tmp_path, monkeypatch):
    user.press("open_sample")
    user.wait_for_jobs()
    assert len(user.app.state.tracks) == 1

    user.scrub(107)
    user.press("add_person")
    user.drag(WALKER[:2], WALKER[2:])
    user.wait_for_jobs()
    user.key(Key.Key_Escape)
    user.key(Key.Key_E)
    assert user.app.selection.pose.track.name == "Person 1"
    user.click((940, 640))
    assert user.app.selection.pose.track.name == "Person 2"

    user.set_limb(Limb.LEFT_LEG, Level.BELOW)
    user.qtbot.mouseClick(
        user.app.feature(PeopleFeature).panel.limbs.controls[Limb.LEFT_LEG].worn, LEFT, pos=QPoint(8, 8)
    )
    assert "Click the left leg prosthesis" in user.window.hint_bar.hint.text()
    user.click((1028, 880))
    user.wait_for_jobs()
    assert 0 < user.app.selection.pose.parts[Limb.LEFT_LEG].mask.area < user.app.selection.pose.mask.area / 3

    user.press("track")
    covered = user.app.state.coverage[user.app.selection.track_id]
    user.wait(lambda: covered[110])
    user.press("mask")
    user.click((965, 660))
    user.wait(lambda: not user.app.feature(TrackingFeature).prompts.pending)
    assert [job.title for job in user.app.workers.models.jobs] == ["Track Person 2"]  # The click went ahead of it.
    user.qtbot.mouseClick(user.window.status_bar.rows[0].cancel, LEFT)
    assert user.app.workers.models.jobs == []

    user.press("points")
    user.key(Key.Key_Right)
    user.key(Key.Key_D)
    user.wait_for_frame()
    assert set(user.app.selection.pose.parts) == {BODY, Limb.LEFT_LEG}
    user.key(Key.Key_Z)
    user.drag(user.app.selection.pose.placed["below_left_knee_end"], (1070, 820))
    user.key(Key.Key_Return)

    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "labels.json"), ""))
    user.key(Key.Key_E, CTRL)
    user.wait_for_jobs()
    document = json.loads((tmp_path / "labels.json").read_text())
    assert [image["frame_index"] for image in document["images"]] == [107, 109]
    accepted = document["annotations"][1]
    assert keypoint_triple(accepted, "below_left_knee_end") == pytest.approx([1070, 820, 2], abs=2)
    assert (keypoint_triple(accepted, "left_ankle"), accepted["num_keypoints"]) == ([0, 0, 0], 17)
    assert ap_against_itself(document) == pytest.approx(100)

    before = user.app.selection.pose
    user.restart()
    assert user.app.selection.pose == before
    user.key(Key.Key_Z, CTRL)
    assert user.app.selection.pose.has_proposals


@pytest.mark.models
def test_a_worker_that_dies_costs_nothing_and_is_replaced(user, sample):
    user.drop(sample.path)
    user.wait_for_jobs()
    user.press("track")
    covered = user.app.state.coverage[user.app.selection.track_id]
    user.wait(lambda: covered[1])
    os.kill(user.app.workers.models.process_id, signal.SIGTERM)
    user.qtbot.waitUntil(lambda: bool(user.problems))
    assert "Track Person 1 stopped" in user.problems.pop()
    assert (user.window.banner.isVisible(), user.app.workers.models.jobs, covered[1]) == (True, [], 1)
    user.press("find")
    user.wait_for_jobs()
    assert "Found nobody new" in user.window.banner.message.text()
    worker = user.app.workers.models.process_id
    user.window.close()
    with pytest.raises(OSError, match=r"process|parameter"):
        os.kill(worker, 0)


def test_the_window_never_imports_torch():
    script = "import sys, limbwise.app.cli.main, limbwise.app.window.launch; print('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"


def test_a_broken_video_gets_a_message_and_changes_nothing(user):
    user.drop(CLIPS / "bad_no_moov.mp4")
    user.qtbot.waitUntil(user.window.banner.isVisible, timeout=LONG)
    assert "bad_no_moov.mp4: not a video" in user.window.banner.message.text()
    assert user.app.state.project is None


def test_a_joint_that_the_person_lacks_is_not_offered_drawn_or_clickable(editor):
    ankle = editor.app.selection.pose.placed["left_ankle"]
    editor.click(ankle)
    assert editor.app.selection.point == "left_ankle"

    def blue_at_ankle():
        image, centre = editor.app.canvas.grab().toImage(), editor.on_canvas(ankle)
        around = (image.pixelColor(centre + QPoint(x, 0)) for x in (-6, -5, -4, 4, 5, 6))
        return any(abs(c.hue() - theme.LEFT.hue()) < 8 and c.saturation() > 120 for c in around)

    assert blue_at_ankle()
    editor.set_limb(Limb.LEFT_LEG, Level.ABOVE)
    assert not blue_at_ankle()
    editor.click(ankle)
    assert editor.app.selection.point != "left_ankle"
    names = editor.app.feature(EditingFeature).panel.keypoints.names
    assert ("above_left_knee_end" in names, "left_knee" in names, "left_ankle" in names) == (True, False, False)
    editor.set_limb(Limb.LEFT_LEG, Level.INTACT)
    assert editor.app.selection.pose.placed["left_ankle"] == ankle


def test_states_are_set_by_mouse_and_keys(editor):
    editor.click(editor.app.selection.pose.placed["nose"], RIGHT)
    states = [editor.app.selection.pose.state("nose")]
    for key in (Key.Key_Q, Key.Key_O, Key.Key_O):
        editor.key(key)
        states.append(editor.app.selection.pose.state("nose"))
    assert states == [PointState.OCCLUDED, PointState.VISIBLE, PointState.OUTSIDE, PointState.VISIBLE]
    editor.key(Key.Key_Delete)
    assert not editor.app.selection.pose.points["nose"].is_label


def test_a_point_is_placed_without_dragging_and_undo_shows_where(editor):
    editor.key(Key.Key_Down)
    editor.click((200, 100))
    assert editor.app.selection.pose.placed["nose"] == pytest.approx((200, 100), abs=0.5)
    editor.scrub(50)
    editor.press("undo")
    editor.wait_for_frame()
    assert (editor.player.frame, editor.app.selection.pose.placed["nose"]) == (0, (60, 20))
    editor.press("redo")
    assert editor.app.selection.pose.points["nose"].is_label


def test_playing_stepping_and_scrubbing_show_the_frame_that_they_say(editor):
    codes, shown = json.loads((CLIPS / "truth.json").read_bytes())[CLIP.name]["codes"], []
    editor.player.shown.connect(lambda: shown.append((editor.player.frame, read_code(editor.player.picture))))
    editor.scrub(100)
    editor.key(Key.Key_Left)
    editor.wait_for_frame()
    editor.key(Key.Key_Space)
    editor.wait(lambda: not editor.player.is_playing)
    assert [frame for frame, _ in shown[:2] + shown[-1:]] == [100, 99, 119]
    assert all(code == codes[frame] for frame, code in shown)


def test_zoom_keeps_what_is_under_the_mouse_and_a_drag_pans(editor):
    canvas, spot = editor.app.canvas, QPointF(editor.on_canvas((250, 60)))
    scale, none = canvas.viewport.scale, (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
    canvas.wheelEvent(QWheelEvent(spot, spot, QPoint(), QPoint(0, 480), *none, Qt.ScrollPhase.NoScrollPhase, False))
    assert canvas.viewport.scale > 2 * scale
    assert canvas.viewport.to_frame(spot) == pytest.approx((250, 60), abs=0.5)
    editor.drag((250, 60), (230, 70))
    assert canvas.viewport.to_frame(spot) == pytest.approx((270, 50), abs=0.5)
    editor.key(Key.Key_F, CTRL)
    assert canvas.viewport.scale == scale


def test_typing_a_name_presses_no_shortcut(editor):
    field = editor.app.feature(PeopleFeature).panel.name
    editor.qtbot.mouseClick(field, LEFT)
    field.selectAll()
    editor.qtbot.keyClicks(field, "<b>A & team</b>")
    editor.key(Key.Key_Return)
    assert editor.app.selection.pose.track.name == "<b>A & team</b>"
    assert (editor.app.selection.pose.has_proposals, editor.app.selection.tool, editor.player.frame) == (
        True,
        Tool.POINTS,
        0,
    )


def test_a_prosthesis_can_be_put_on_part_way(editor):
    limbs = editor.app.feature(PeopleFeature).panel.limbs
    editor.set_limb(Limb.RIGHT_ARM, Level.BELOW)
    editor.scrub(60)
    limbs.from_here.setChecked(True)
    limbs.controls[Limb.RIGHT_ARM].worn.click()
    assert (editor.app.selection.tool, editor.app.selection.part) == (Tool.MASK, Limb.RIGHT_ARM)
    editor.scrub(59)
    assert (editor.app.selection.pose.worn[Limb.RIGHT_ARM], editor.app.selection.tool) == (None, Tool.POINTS)


def test_a_suggested_anatomy_is_not_declared_until_a_person_confirms_it(editor):
    app, suggestion = editor.app, editor.app.feature(PeopleFeature).panel.suggestion
    assert not suggestion.isVisible()
    made_up, run = make_proposals(), app.state.project.start_run(Step("Track", 1))
    points = made_up.points | {"right_wrist": replace(made_up.points["right_wrist"], presence=0.1)}
    points |= {"above_right_elbow_end": replace(made_up.points["above_right_elbow_end"], presence=0.1)}
    for frame in range(100):
        run.propose(app.selection.track_id, frame, replace(made_up, points=points))
    run.finish()
    app.state.reload()
    assert (suggestion.isVisible(), suggestion.text.text()) == (True, "The model suggests: right arm below elbow.")
    assert "right_wrist" in app.selection.pose.points
    editor.qtbot.mouseClick(suggestion.confirm, LEFT)
    assert app.selection.pose.track.anatomy == Anatomy.from_levels([(Limb.RIGHT_ARM, Level.BELOW)])
    assert not suggestion.isVisible()


@pytest.mark.models
@pytest.mark.slow
def test_a_keypoint_model_is_added_used_remembered_and_removed(user, sample, tmp_path, monkeypatch):
    def add(button, chosen):
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(chosen), ""))
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(chosen))
        user.qtbot.mouseClick(button, LEFT)
        user.wait(lambda: not models.link.jobs)
        return models.message.text()

    user.app.actions["models"].trigger()
    models = user.app.feature(LibraryFeature).dialog
    assert "h264_bframes.mp4: is cut off, damaged, or not" in add(models.add_file, CLIP)
    assert "Added mine: HTPE starter" in add(models.add_folder, shutil.copytree(STARTER_FOLDER, tmp_path / "mine"))
    user.qtbot.mouseClick(models.use, LEFT)
    user.window.close()
    user.start()
    user.drop(sample.path)
    user.wait_for_jobs()
    assert user.app.selection.pose.points["nose"].source.model.startswith("mine@")

    user.app.actions["models"].trigger()
    monkeypatch.setattr(QMessageBox, "exec", lambda _: QMessageBox.StandardButton.Yes)
    user.qtbot.mouseClick(user.app.feature(LibraryFeature).dialog.remove, LEFT)
    assert (
        user.app.feature(LibraryFeature).dialog.table.topLevelItemCount(),
        user.app.inference.settings.keypoints,
    ) == (1, "starter")


def test_a_missing_video_is_named_and_comes_back_when_opened_again(user, project, tmp_path):
    video = project.videos.add(finish(open_source(shutil.copy(CLIP, tmp_path / "a.mp4"))))
    propose(project, project.people.track(project.people.new_track(video.id)), [0])
    project.close()
    moved = (tmp_path / "a.mp4").rename(tmp_path / "b.mp4")
    user.drop(project.folder)
    assert "a.mp4: is no longer there" in user.app.state.video_error
    user.drop(moved)
    user.wait_for_frame()
    assert user.app.selection.pose.mask
