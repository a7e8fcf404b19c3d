"""Importing, exporting and releasing from the window."""

import json

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QDialogButtonBox, QFileDialog

from limbwise.app.window.features.people.feature import PeopleFeature
from limbwise.app.window.features.videos.feature import VideosFeature
from limbwise.core.anatomy import Level
from limbwise.core.skeleton import Limb
from limbwise.io.exporting import faces, releases
from tests.io.test_import import POSE, SHORT, moved, save_coco
from tests.support.helpers import export_coco, keypoint_triple, placed_points
from tests.support.window_user import CTRL, LEFT, Key


def confirm(user):
    user.qtbot.mouseClick(user.dialog().findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Ok), LEFT)


def test_dropped_labels_are_mapped_confirmed_corrected_and_undone(user, tmp_path):
    poses = [("a.png", SHORT, {"bbox": [5, 5, 30, 52]}), ("a.png", moved(POSE, 50)), ("b.png", POSE)]
    user.drop(
        save_coco(
            tmp_path / "in/a.json",
            poses,
            spell=lambda name: {"nose": "<b>Nase", "right_hip": "rihgt_hip"}.get(name, name),
        )
    )
    user.wait(lambda: not user.app.workers.files.jobs)
    names = user.dialog().names
    assert list(names) == ["<b>Nase", "rihgt_hip"]
    names["rihgt_hip"].setCurrentText("Right hip")
    names["<b>Nase"].setCurrentText("Left shoulder")
    confirm(user)
    assert "would both be the left shoulder" in user.dialog().problem.text()
    names["<b>Nase"].setCurrentText("Nose")
    confirm(user)
    user.wait(lambda: user.app.selection.pose)
    assert "Anatomy inferred" in user.dialog().text.toPlainText()
    user.dialog().close()
    user.refocus()
    project = user.app.state.project
    assert placed_points(export_coco(project)) == [SHORT, POSE, moved(POSE, 50)]
    assert user.app.state.progress_of(user.app.state.video) == (2, 2)

    assert "imported labels imply: left leg below knee" in user.app.feature(PeopleFeature).panel.suggestion.text.text()
    user.press("confirm")
    user.key(Key.Key_E)
    user.set_limb(Limb.RIGHT_ARM, Level.ABOVE)
    user.drag((70, 10), (80, 12))
    first, second, _ = export_coco(project)["annotations"]
    assert (first["anatomy_declared"], second["presence"][18], round(keypoint_triple(second, "nose")[0])) == (
        True,
        1,
        80,
    )
    user.key(Key.Key_Right)
    user.wait_for_frame()
    assert (
        [row.title for row in user.app.feature(VideosFeature).panel.people.rows]
        == ["Unnamed"]
        == [user.app.selection.pose.track.name]
    )
    for _ in range(4):
        user.key(Key.Key_Z, CTRL)
    assert (user.app.state.video, user.problems) == (None, [])


@pytest.mark.models
def test_an_export_of_any_format_and_a_release(editor, tmp_path, monkeypatch):
    editor.key(Key.Key_Return)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "out"), ""))
    for form, name in (
        ("YOLO-pose", "out/data.yaml"),
        ("Table (CSV)", "out.csv"),
        ("Video with overlays (MP4)", "out.mp4"),
    ):
        editor.run("Export in any format")
        dialog = editor.dialog()
        dialog.format.setCurrentText(form)
        if name != "out.mp4":  # Searching each of its 120 frames for faces would take minutes.
            editor.qtbot.mouseClick(dialog.blur, LEFT, pos=QPoint(8, 8))
        confirm(editor)
        editor.wait(lambda: not editor.app.workers.files.jobs)
        editor.refocus()
        assert (tmp_path / name).exists()
        assert (faces.REMINDER in editor.window.banner.message.text()) == (form == "YOLO-pose")

    editor.run("Data set figures")
    editor.wait(lambda: not editor.app.workers.files.jobs)
    dialog = editor.dialog()
    dialog.tabs.setCurrentIndex(2)
    editor.qtbot.mouseClick(dialog.release, LEFT)
    editor.wait(lambda: not editor.app.workers.files.jobs)
    (release,) = releases.list_releases(editor.app.state.project.folder)
    assert (release.name, release.find_altered_files()) == ("v1", [])
    assert len(json.loads((release.folder / "train.json").read_bytes())["annotations"]) == 1
