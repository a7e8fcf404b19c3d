"""Slow motion, looping, two recordings side by side, measuring on the picture, the overview, and photographs."""

from types import SimpleNamespace

import numpy as np
import PIL.Image
from PySide6.QtWidgets import QFileDialog

from limbwise.app.window.features.measuring.feature import MeasuringFeature
from limbwise.app.window.features.overview.feature import OverviewFeature
from limbwise.app.window.features.watching.recording import FootContact, Recording
from limbwise.app.window.state import player as player_module
from limbwise.core.measurements import MeasurementKind, Pin
from limbwise.store.measurements import MeasurementTracer
from limbwise.store.tables.poses import Coverage
from limbwise.video.source import open_source
from tests.support.helpers import CLIPS, finish, propose, read_frames
from tests.support.photographs import save_photographs
from tests.support.window_user import CTRL, LEFT, SHIFT, Key


def test_slow_playback_goes_round_the_range(editor, monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(player_module, "time", SimpleNamespace(monotonic=lambda: clock.now))
    player = editor.player
    frame_seconds = player.source.index.timestamp(1)
    editor.selection.set_span(range(10, 14))
    editor.key(Key.Key_Less)
    editor.press("loop")
    editor.key(Key.Key_Space)
    for frames_of_real_time, expected in ((0, 10), (4.5, 12), (6.5, 13), (8.5, 10), (11, 11)):
        clock.now = frames_of_real_time * frame_seconds
        editor.wait(lambda expected=expected: player.frame == expected)
    assert player.is_playing


def test_two_recordings_stay_lined_up_by_time(editor, monkeypatch):
    monkeypatch.setattr(Recording, "_make_contact_job", lambda _: None)  # The gait tests cover finding contacts.
    with editor.state.edit() as project:
        project.videos.add(finish(open_source(CLIPS / "slow_motion_240fps.mov")))
    editor.scrub(20)
    editor.key(Key.Key_B, CTRL)
    dialog = editor.dialog()
    left, right = dialog.comparison.recordings
    assert (left.subject.video.id, left.player.wanted, right.subject.video.id) == (1, 20, 2)
    left.contacts = [FootContact(30, "left"), FootContact(45, "right")]
    right.contacts = [FootContact(5, "right"), FootContact(40, "left"), FootContact(100, "left")]
    left.changed.emit()
    dialog.panes[0].contacts.activated.emit(0)
    assert (left.player.wanted, right.player.wanted) == (30, 40)
    dialog.comparison.go_to(left.time_of(33) - left.time_of(30))
    assert left.player.wanted == 33
    assert right.player.wanted == right.frame_at(right.time_of(40) + dialog.comparison.offset) > 43
    dialog.comparison.go_to(-99)
    assert min(left.player.wanted, right.player.wanted) == 0
    dialog.reject()


def test_measurements_follow_keypoints_and_go_into_a_still_and_a_film(editor, tmp_path, monkeypatch):
    measuring = editor.app.feature(MeasuringFeature)
    track = editor.pose.track
    with editor.state.edit() as project:
        propose(project, track, range(1, 120), shift=30)
    nose = editor.pose.placed["nose"]
    editor.key(Key.Key_0)
    editor.click(nose)
    editor.click((260, 20))
    editor.selection.select(track.id, "nose")
    editor.key(Key.Key_7)
    editor.key(Key.Key_8)
    distance, trail, plumb_line = measuring.controller.measurements
    assert (distance.kind, distance.pins[0]) == (MeasurementKind.DISTANCE, Pin(track.id, "nose"))
    editor.scrub(5)
    tracer = MeasurementTracer(project, track.video)
    (line,), (path,), (vertical,) = (tracer.trace(one, 5, editor.state.poses) for one in (distance, trail, plumb_line))
    assert (line.caption, line.is_faint) == ("170 px", True)
    assert path.places == [nose] + [(90, 20)] * 5
    assert vertical.places == [(90, 0), (90, 179)]

    measuring.saver.toggle_blurring()
    for action, name in (("save_still", "still.png"), ("save_measured_film", "film.mp4")):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, name=name: (str(tmp_path / name), ""))
        editor.app.actions[action].trigger()
    editor.wait_for_jobs()
    (from_film,) = read_frames(finish(open_source(tmp_path / "film.mp4")), [5])
    for picture in (np.asarray(PIL.Image.open(tmp_path / "still.png")), from_film):
        column = picture[155:178].mean(axis=(0, 2))
        assert column[90] > 160
        assert column[90] - min(column[88:93]) > 80


def test_the_overview_puts_doubts_first_and_accepts_in_one_step(editor):
    track = editor.pose.track
    with editor.state.edit() as project:
        propose(project, track, [70], shift=40)
    editor.key(Key.Key_G, SHIFT)
    overview = editor.app.feature(OverviewFeature).controller
    dialog = editor.dialog()
    editor.wait(lambda: overview.tiles and all(tile.crop is not None for tile in overview.tiles))
    assert (len(overview.tiles), overview.tiles[0].pose.frame) == (100, 70)
    sheet = dialog.sheet
    assert sheet.viewport().rect().contains(sheet.visualItemRect(sheet.item(99)))
    editor.qtbot.mouseClick(dialog.select_all, LEFT)
    editor.qtbot.mouseClick(sheet.viewport(), LEFT, pos=sheet.visualItemRect(sheet.item(0)).center())
    editor.qtbot.mouseClick(dialog.accept_button, LEFT)
    coverage = editor.state.coverage[track.id]
    assert ((coverage == Coverage.LABELLED).sum(), coverage[70]) == (99, Coverage.PROPOSED)
    editor.qtbot.keyClick(sheet, Key.Key_Return)
    editor.refocus()
    editor.wait(lambda: editor.player.frame == 70)
    editor.key(Key.Key_Z, CTRL)
    assert not (editor.state.coverage[track.id] == Coverage.LABELLED).any()


def test_photographs_are_recognised_and_checked_one_by_one(editor, tmp_path, monkeypatch):
    monkeypatch.setattr(editor.app.inference, "warm_up", lambda: None)
    with editor.state.edit() as project:
        video = project.videos.add(finish(open_source(save_photographs(tmp_path / "pictures"))))
        for frame, shift in ((0, 0), (0, 150), (2, 0)):
            propose(project, project.people.track(project.photographs.new_track(video.id, frame)), [frame], shift)
    editor.state.show_video(video.id)
    editor.wait(lambda: editor.state.is_photographs)
    editor.wait_for_frame()
    assert not editor.app.actions["track"].isEnabled()
    visited = []
    for _ in range(3):
        visited.append((editor.pose.frame, editor.pose.track.person.id))
        editor.press("next_step")  # The anatomy.
        editor.press("next_step")
        editor.wait_for_frame()
    assert [frame for frame, _ in visited] == [0, 0, 2]
    assert len({person for _, person in visited}) == 3
    assert editor.state.progress_of(video) == (2, 2)
    editor.press("photographs")
    assert not editor.state.is_photographs
    editor.key(Key.Key_Z, CTRL)
    assert editor.state.is_photographs
