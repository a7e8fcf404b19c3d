"""Editing keypoints and masks in the window, on made-up proposals."""

import pytest

from limbwise.app.window.features.editing.feature import EditingFeature
from limbwise.core.anatomy import Level
from limbwise.core.labels import Origin, PointState
from limbwise.core.skeleton import Limb
from tests.support.window_user import CTRL, RIGHT, SHIFT, Key


def test_the_selected_point_is_defined_under_the_list(editor):
    editor.click(editor.pose.placed["nose"])
    assert "tip of the nose" in editor.app.feature(EditingFeature).panel.definition.text()


def test_states_are_set_by_mouse_and_keys(editor):
    editor.click(editor.pose.placed["nose"], RIGHT)
    states = [editor.pose.state("nose")]
    for key in (Key.Key_Q, Key.Key_O, Key.Key_O):
        editor.key(key)
        states.append(editor.pose.state("nose"))
    assert states == [PointState.OCCLUDED, PointState.VISIBLE, PointState.OUTSIDE, PointState.VISIBLE]
    editor.key(Key.Key_Delete)
    assert not editor.pose.points["nose"].is_label


def test_a_point_is_placed_without_dragging_and_undo_shows_where(editor):
    editor.key(Key.Key_Down)
    editor.click((200, 100))
    assert editor.pose.placed["left_hip"] == pytest.approx((200, 100), abs=0.5)
    editor.scrub(50)
    editor.press("undo")
    editor.wait_for_frame()
    assert editor.player.frame == 0
    assert editor.pose.placed["left_hip"] == (60, 75)
    editor.press("redo")
    assert editor.pose.points["left_hip"].is_label


def test_a_pose_is_labelled_by_keys_alone(editor):
    editor.run("left leg below")
    editor.run("left leg blade")
    assert editor.pose.track.anatomy.level(Limb.LEFT_LEG) == Level.BELOW
    assert editor.pose.kinds == {"left_leg": "blade"}
    editor.key(Key.Key_B)
    for _ in range(2):
        editor.key(Key.Key_C)
    assert editor.pose.parts[Limb.LEFT_LEG].mask.contains(160, 90)
    editor.key(Key.Key_Escape)
    editor.key(Key.Key_Down)
    editor.key(Key.Key_Right, SHIFT)
    editor.key(Key.Key_Down, SHIFT | CTRL)
    assert editor.pose.placed["left_hip"] == (61, 85)
    editor.key(Key.Key_K)
    editor.key(Key.Key_C)
    editor.key(Key.Key_O)
    assert editor.pose.placed["left_hip"] == pytest.approx((159.5, 89.5), abs=1)
    assert editor.pose.state("left_knee") == PointState.OUTSIDE
    assert editor.selection.point == "below_left_knee_end"
    editor.key(Key.Key_Return)
    assert not editor.pose.has_proposals


def test_a_pose_is_moved_by_clicks_alone(editor):
    editor.press("move")
    editor.click((60, 60))
    editor.click((80, 65))
    assert editor.pose.placed["nose"] == pytest.approx((80, 25), abs=1)


def test_a_mask_is_drawn_and_tidied_by_clicks_alone(editor):
    editor.press("mask")
    editor.press("eraser")
    editor.click((65, 100))
    assert not editor.pose.mask.contains(65, 100)
    editor.press("fill")
    assert editor.pose.mask.contains(65, 100)
    editor.press("brush")
    for _ in range(5):
        editor.press("smaller")
    editor.click((200, 100))
    assert editor.pose.box[2] > 200
    editor.press("specks")
    assert editor.pose.box == (40, 10, 90, 150)


def test_a_range_is_accepted_or_swapped_in_one_step(editor):
    for frame, key in ((20, Key.Key_I), (40, Key.Key_U)):
        editor.scrub(frame)
        editor.key(key)
    editor.key(Key.Key_S, SHIFT)
    editor.press("accept_range")
    assert [editor.read_point(frame, "left_eye").is_label for frame in (19, 20, 40, 41)] == [False, True, True, False]
    assert editor.read_point(30, "left_eye").source.provenance.origin == Origin.ACCEPTED_IN_BULK
    assert editor.read_point(30, "left_eye").place == (60, 30)
    editor.key(Key.Key_Z, CTRL)
    assert not editor.read_point(30, "left_eye").is_label
