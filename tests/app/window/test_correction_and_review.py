"""Correcting, finding what matters and reviewing, in the real window, on made-up proposals."""

import shutil
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QComboBox, QFileDialog, QLineEdit, QSpinBox

from limbwise.app.window.features.attention.feature import AttentionFeature
from limbwise.app.window.features.editing.feature import EditingFeature
from limbwise.app.window.features.review.feature import ReviewFeature
from limbwise.app.window.features.training.feature import TrainingFeature
from limbwise.app.window.features.videos.feature import VideosFeature
from limbwise.app.window.state.selection import Tool
from limbwise.core.anatomy import Level
from limbwise.core.labels import BODY, Origin, PointState
from limbwise.core.skeleton import Limb
from limbwise.store.db.history import Step
from limbwise.store.project import Project
from limbwise.store.tables.review import BatchStatus
from tests.support.helpers import CLIP, CLIPS, WALKER, make_proposals
from tests.support.window_user import CTRL, LEFT, Key

SHIFT = Qt.KeyboardModifier.ShiftModifier


def place_in(editor, frame, name):
    return editor.app.state.project.poses.for_track(editor.app.selection.pose.track, frame).points[name]


def test_a_correction_spreads_as_proposals_and_one_undo_takes_both(editor):
    editor.scrub(50)
    editor.drag((60, 20), (70, 24))
    editor.wait_for_chores()
    near = place_in(editor, 51, "nose")
    assert (near.is_label, near.source.model, place_in(editor, 90, "nose").source.model) == (False, "spread", "made-up")
    assert near.place == pytest.approx((70, 24), abs=4)
    editor.key(Key.Key_Z, CTRL)
    assert [place_in(editor, frame, "nose").place for frame in (50, 51)] == [(60, 20)] * 2


def test_a_pose_is_labelled_by_keys_alone(editor):
    editor.run("left leg below")
    editor.run("left leg blade")
    assert (editor.app.selection.pose.track.anatomy.level(Limb.LEFT_LEG), editor.app.selection.pose.kinds) == (
        Level.BELOW,
        {"left_leg": "blade"},
    )
    editor.key(Key.Key_B)
    for _ in range(2):
        editor.key(Key.Key_C)
    assert editor.app.selection.pose.parts[Limb.LEFT_LEG].mask.contains(160, 90)
    editor.key(Key.Key_Escape)
    editor.key(Key.Key_Down)
    editor.key(Key.Key_Right, SHIFT)
    editor.key(Key.Key_Down, SHIFT | CTRL)
    assert editor.app.selection.pose.placed["nose"] == (61, 30)
    editor.key(Key.Key_K)
    editor.key(Key.Key_C)
    editor.key(Key.Key_O)
    assert editor.app.selection.pose.placed["nose"] == pytest.approx((159.5, 89.5), abs=1)
    assert (editor.app.selection.pose.state("left_eye"), editor.app.selection.point) == (
        PointState.OUTSIDE,
        "right_eye",
    )
    editor.key(Key.Key_Return)
    assert not editor.app.selection.pose.has_proposals


def test_a_pose_is_moved_and_a_mask_is_drawn_by_clicks_alone(editor):
    editor.press("move")
    editor.click((60, 60))
    editor.click((80, 65))
    assert editor.app.selection.pose.placed["nose"] == pytest.approx((80, 25), abs=1)
    editor.press("mask")
    editor.press("eraser")
    editor.click((65, 100))
    assert not editor.app.selection.pose.mask.contains(65, 100)
    editor.press("fill")
    editor.press("brush")
    for _ in range(5):
        editor.press("smaller")
    editor.click((200, 100))
    assert (editor.app.selection.pose.mask.contains(65, 100), editor.app.selection.pose.box[2] > 200) == (True, True)
    editor.press("specks")
    assert editor.app.selection.pose.box == (40, 10, 90, 150)


def test_a_range_is_accepted_or_swapped_in_one_step(editor):
    for frame, key in ((20, Key.Key_I), (40, Key.Key_U)):
        editor.scrub(frame)
        editor.key(key)
    editor.key(Key.Key_S, SHIFT)
    editor.press("accept_range")
    assert [place_in(editor, frame, "left_eye").is_label for frame in (19, 20, 40, 41)] == [False, True, True, False]
    assert (place_in(editor, 30, "left_eye").source.stamp.origin, place_in(editor, 30, "left_eye").place) == (
        Origin.ACCEPTED_IN_BULK,
        (60, 30),
    )
    editor.key(Key.Key_Z, CTRL)
    assert not place_in(editor, 30, "left_eye").is_label


def test_n_goes_to_the_fault_and_says_why(editor):
    app, made_up = editor.app, make_proposals()
    run = app.state.project.start_run(Step("Track", 1))
    for frame in (70, 71, 72):
        wrist = replace(made_up.points["left_wrist"], place=(85, 100))
        run.propose(app.selection.track_id, frame, replace(made_up, points=made_up.points | {"left_wrist": wrist}))
    run.finish()
    app.state.reload()
    editor.wait_for_chores()
    said = []
    for _ in range(3):
        editor.key(Key.Key_N)
        editor.wait_for_frame()
        said.append((editor.window.banner.message.text(), app.selection.point))
    assert said[0] == ("Person 1, frame 0: anatomy not declared.", None)
    assert (said[1][0].startswith("Person 1, frame 70: left wrist"), said[1][1]) == (True, "left_wrist")
    assert said[2][0].startswith("Nothing else")
    editor.run("every 60th")
    editor.key(Key.Key_N, SHIFT)
    assert editor.player.wanted == 60


def test_the_looks_change_the_picture_and_no_label(editor):
    editor.scrub(50)
    editor.click((60, 20))
    pictures, last = [editor.app.canvas.grab().toImage()], editor.app.state.project.history.latest()
    for key, modifier in ((Key.Key_L, None), (Key.Key_G, None), (Key.Key_Period, None), (Key.Key_Comma, CTRL)):
        editor.key(key, modifier or Qt.KeyboardModifier.NoModifier)
        pictures.append(editor.app.canvas.grab().toImage())
        assert pictures[-1] != pictures[-2]
    assert editor.app.state.project.history.latest() == last
    assert "tip of the nose" in editor.app.feature(EditingFeature).panel.definition.text()


def test_the_timeline_zooms_and_still_finds_its_frame(editor):
    editor.scrub(100)
    for _ in range(2):
        editor.key(Key.Key_Equal, CTRL)
    editor.scrub(95)
    assert (len(editor.app.timeline.shown), editor.player.frame) == (30, 95)
    editor.key(Key.Key_Home)
    assert editor.app.timeline.shown == range(30)


def test_a_key_is_rebound_taken_from_its_old_action_and_remembered(editor):
    keys = [key.toString() for action in editor.app.actions for key in action.shortcuts()]
    assert len(keys) == len(set(keys))
    editor.key(Key.Key_K, CTRL)
    palette = editor.dialog()
    editor.qtbot.keyClicks(palette.search, "last frame")
    editor.qtbot.keyClick(palette.key, Key.Key_D)
    editor.wait(palette.message.text)
    assert "Next frame" in palette.message.text()
    palette.reject()
    editor.restart()
    editor.key(Key.Key_D)
    assert (editor.player.wanted, editor.app.actions["next"].shortcuts()) == (119, [QKeySequence("Right")])


def test_every_control_has_an_accessible_name_and_the_window_fits_a_small_laptop(editor):
    editor.run("left leg below")
    editor.run("left leg foot")
    kinds = (QAbstractButton, QAbstractItemView, QComboBox, QLineEdit, QSpinBox)
    for control in (one for kind in kinds for one in editor.window.findChildren(kind) if one.isVisible()):
        assert control.accessibleName() or (isinstance(control, QAbstractButton) and control.text()), control
    assert editor.window.size().toTuple() == (1366, 768)
    editor.app.feature(TrainingFeature).page.toggle()
    editor.app.feature(AttentionFeature).page.toggle()
    assert editor.window.minimumSizeHint().height() <= 740


def test_a_track_is_split_and_joined_again(editor):
    editor.scrub(60)
    editor.run("split")
    assert [track.name for track in editor.app.state.tracks] == ["Person 1", "Person 2"]
    editor.run("join another")
    editor.choose("Person 1")
    assert ([track.name for track in editor.app.state.tracks], editor.app.state.coverage[2].all()) == (
        ["Person 2"],
        True,
    )


def test_a_batch_is_handed_in_corrected_and_sent_back(editor):
    window, app = editor.window, editor.app
    editor.key(Key.Key_Return)
    editor.run("hand in")
    editor.run("your name")
    editor.dialog().fields["name"].setText("Reviewer B")
    editor.dialog().accept()
    editor.refocus()
    editor.run("review a batch")
    editor.choose("bframes")
    assert (window.app.feature(ReviewFeature).panel.isVisible(), app.selection.tool, app.selection.part) == (
        True,
        Tool.MASK,
        BODY,
    )
    editor.key(Key.Key_Y)
    name = app.selection.point
    editor.key(Key.Key_Left, SHIFT)
    editor.key(Key.Key_R)
    editor.qtbot.keyClicks(window.focusWidget(), "Too far right")
    editor.key(Key.Key_Return)
    assert (
        window.app.feature(ReviewFeature).controller.batch.status,
        app.selection.pose.points[name].source.stamp.annotator,
    ) == (
        BatchStatus.SENT_BACK,
        "Reviewer B",
    )
    editor.press("agreement")
    assert editor.dialog().annotators.topLevelItem(0).text(1).startswith("0% of 1")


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
    assert (dialog.finish.isEnabled(), dialog.texts[1].text()[:19]) == (False, "Visible at 9.0, 9.0")
    editor.qtbot.mouseClick(dialog.choose[1], LEFT)
    editor.qtbot.mouseClick(dialog.finish, LEFT)
    assert place_in(editor, 0, "nose").place == (9, 9)


@pytest.mark.models
@pytest.mark.slow
def test_a_folder_is_queued_and_a_missing_video_stops_no_other(user, sample, tmp_path):
    (folder := tmp_path / "videos").mkdir()
    for name, source in (("a.mp4", sample.path), ("b.mp4", CLIP), ("c.mp4", CLIPS / "rotate_90.mp4")):
        shutil.copy(source, folder / name)
    user.drop(folder)
    user.wait_for_jobs()
    app = user.app
    app.state.project.curation.keep(app.state.videos[0], range(107, 109))
    app.state.project.curation.set_fields(app.state.videos[2].id, {"excluded": "No consent"})
    app.state.show_video(1, 107)
    user.wait_for_frame()
    user.press("add_person")
    user.press("box")
    user.click(WALKER[:2])
    user.click(WALKER[2:])
    user.wait_for_jobs()
    assert app.selection.pose.mask.contains(965, 660)

    user.wait_for_chores()
    (folder / "b.mp4").unlink()
    user.press("propose_all")
    assert [row.note for row in user.app.feature(VideosFeature).panel.videos.rows] == [
        "Being tracked…",
        "Queued",
        "Excluded: No consent",
    ]
    user.qtbot.waitUntil(lambda: not user.app.feature(VideosFeature).queue.videos, timeout=300_000)
    assert "but for b.mp4" in user.window.banner.message.text()
    assert [covered[106:110].tolist() for covered in app.state.coverage.values()] == [[0, 1, 1, 0]] * 2
