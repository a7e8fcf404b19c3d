"""Following a person, hiding and dismissing bystanders, and keeping tags off bodies, on made-up proposals."""

import pytest
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPixmap

from limbwise.app.window.canvas.tags import TagPlacer
from limbwise.app.window.state.point_order import sort_for_listing
from limbwise.core.skeleton import FULL_SKELETON
from tests.support.helpers import propose
from tests.support.window_user import CTRL, SHIFT, Key


def add_person(user, shift):
    project = user.state.project
    track = project.people.track(project.people.new_track(user.state.video.id))
    propose(project, track, range(3), shift=shift)
    user.state.reload()
    return track


def make_rectangle(box):
    return QRectF(QPointF(*box[:2]), QPointF(*box[2:]))


def test_the_view_follows_the_person_or_the_part_of_them_that_it_shows(editor):
    for frame in (1, 2):
        propose(editor.state.project, editor.pose.track, [frame], shift=100 * frame)
    editor.state.reload()
    viewport = editor.app.canvas.viewport
    editor.app.canvas.setFixedWidth(330)  # As narrow as for an upright video, so that the person would leave it.
    editor.qtbot.wait(20)
    editor.key(Key.Key_Z, SHIFT)
    for _ in range(2):
        editor.key(Key.Key_Right)
        editor.wait_for_frame()
        assert viewport.visible_area.contains(make_rectangle(editor.pose.box))
        assert viewport.visible_area.width() < 200

    editor.app.canvas.zoom(4, viewport.to_widget(editor.pose.placed["left_knee"]))
    knee = viewport.to_widget(editor.pose.placed["left_knee"]).toTuple()
    editor.key(Key.Key_Left)
    editor.wait_for_frame()
    assert viewport.to_widget(editor.pose.placed["left_knee"]).toTuple() == pytest.approx(knee, abs=1)

    editor.key(Key.Key_F, CTRL)
    assert not editor.app.actions["follow"].isChecked()


def test_zooming_to_someone_at_the_edge_shows_nothing_beyond_it_at_any_width(editor):
    canvas = editor.app.canvas
    propose(editor.state.project, editor.pose.track, [0], shift=-35)
    editor.state.reload()
    editor.key(Key.Key_Z)
    for width in (700, 330):
        canvas.setFixedWidth(width)
        editor.qtbot.wait(20)
        assert canvas.viewport.visible_area.left() == pytest.approx(-0.5)
        assert canvas.viewport.visible_area.contains(make_rectangle(editor.pose.box))


def test_hidden_bystanders_are_neither_drawn_nor_clicked_nor_offered(editor):
    editor.key(Key.Key_I, SHIFT)
    alone = editor.app.canvas.grab().toImage()
    subject = editor.selection.track_id
    bystander = add_person(editor, shift=150)
    assert editor.app.canvas.grab().toImage() != alone
    editor.press("hide_bystanders")
    assert editor.app.canvas.grab().toImage() == alone
    editor.click((200, 60))
    editor.key(Key.Key_N)
    assert editor.selection.track_id == subject
    editor.key(Key.Key_H, SHIFT)
    editor.key(Key.Key_N)
    assert editor.selection.track_id == bystander.id


def test_bystanders_are_dismissed_in_one_step_unless_they_were_worked_on(editor):
    *_, labelled = [add_person(editor, shift) for shift in (60, 120, 180)]
    with editor.state.edit_or_raise() as project:
        project.labelling("A").accept(labelled, 0)
    editor.press("dismiss_bystanders")
    assert [track.name for track in editor.state.tracks] == ["Person 1", "Person 4"]
    assert editor.message.startswith("Dismissed 2 bystanders. Undo brings them back. Kept Person 4")
    editor.key(Key.Key_Z, CTRL)
    assert len(editor.state.tracks) == 4


def test_tags_cover_nobody_even_when_there_is_no_room_above_the_head(editor):
    add_person(editor, shift=55)
    viewport = editor.app.canvas.viewport
    viewport.look_at(QRectF(0, 10, 250, 140))
    pixmap = QPixmap(editor.app.canvas.size())
    with QPainter(pixmap) as painter:
        tags = TagPlacer(painter, viewport, editor.state.poses)
        tags.draw_point_name(editor.pose.placed["left_knee"], "left_knee")
        for pose in editor.state.poses:
            tags.draw_person_name(pose, is_selected=False)
    assert len(tags.plates) == 3
    for pose in editor.state.poses:
        body = viewport.transform.mapRect(make_rectangle(pose.box))
        assert not any(plate.intersects(body) for plate in tags.plates)


def test_legs_ends_and_device_points_are_listed_before_the_face():
    names = sort_for_listing(FULL_SKELETON)
    assert names[:4] == ["left_hip", "above_left_knee_end", "left_knee", "below_left_knee_end"]
    assert names[-5:] == ["nose", "left_eye", "right_eye", "left_ear", "right_ear"]
