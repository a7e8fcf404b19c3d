"""Importing, exporting and releasing from the window."""

import json

import PIL.Image
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QDialogButtonBox, QFileDialog

from limbwise.app.jobs.exchange.requests import ReadImportRequest
from limbwise.app.window.features.exchange.feature import ExchangeFeature
from limbwise.app.window.features.exchange.import_dialog import ImportDialog
from limbwise.app.window.features.people.feature import PeopleFeature
from limbwise.app.window.features.videos.feature import VideosFeature
from limbwise.core.anatomy import Level
from limbwise.core.skeleton import BENCHMARK_SKELETON, COCO_SKELETON, Limb
from limbwise.io.exporting import faces, releases
from tests.io.test_import import BELOW_KNEE, POSE, save_coco, shift_right
from tests.io.test_import_layouts import FIGURE, LABELS, SIZE, format_row, save_yolo
from tests.support.helpers import export_coco, finish, keypoint_triple, placed_points
from tests.support.window_user import CTRL, LEFT, Key


def confirm(user):
    user.qtbot.mouseClick(user.dialog().findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Ok), LEFT)


@pytest.fixture
def import_dialog(user, tmp_path):
    """The dialog for a dropped file, in which two keypoints have names that Limbwise does not know."""
    poses = [("a.png", BELOW_KNEE, {"bbox": [5, 5, 30, 52]}), ("a.png", shift_right(POSE, 50)), ("b.png", POSE)]
    spellings = {"nose": "<b>Nase", "right_hip": "rihgt_hip"}
    user.drop(save_coco(tmp_path / "in/a.json", poses, spell=lambda name: spellings.get(name, name)))
    user.wait(lambda: not user.app.workers.files.jobs)
    return user.dialog()


@pytest.fixture
def imported(user, import_dialog):
    """The project, once that file has been imported with both names put right."""
    import_dialog.names["rihgt_hip"].setCurrentText("Right hip")
    import_dialog.names["<b>Nase"].setCurrentText("Nose")
    confirm(user)
    user.wait(lambda: user.pose)
    assert "Anatomy inferred" in user.dialog().text.toPlainText()
    user.dialog().close()
    user.refocus()
    return user.state.project


def test_two_names_cannot_be_mapped_to_one_keypoint(user, import_dialog):
    assert list(import_dialog.names) == ["<b>Nase", "rihgt_hip"]
    import_dialog.names["<b>Nase"].setCurrentText("Left shoulder")
    confirm(user)
    assert "would both be the left shoulder" in user.dialog().problem.text()
    import_dialog.reject()


def test_a_preview_has_its_points_where_its_picture_has_them(tmp_path):
    folder = save_yolo(tmp_path / "in", [format_row(sorted(COCO_SKELETON))])
    picture = PIL.Image.new("RGB", SIZE)
    picture.putpixel(FIGURE["left_ankle"], (255, 0, 0))
    picture.save(folder / "images/a_0.png")
    (preview,) = finish(ReadImportRequest(tmp_path / "project", folder, with_previews=True).start()).previews
    x, y = preview.places["1"]
    assert preview.picture.shape[1] < SIZE[0]
    assert preview.picture[round(y), round(x)].tolist() == [255, 0, 0]


def test_a_guessed_layout_is_shown_and_can_be_changed(user):
    user.app.feature(ExchangeFeature).imports.read(LABELS / "yolo-openpose-25")
    user.wait(lambda: not user.app.workers.files.jobs)
    dialog = user.dialog()
    assert dialog.layouts.currentText() == "In the order of OpenPose BODY_25"
    assert not dialog.names["14"].isVisible()
    assert dialog.preview.describe_point("14") == "14: Left knee"
    assert dialog.preview.preview.picture.ndim == 3
    dialog.layouts.setCurrentText("In another order")
    assert dialog.names["14"].currentText() == "Left knee"
    dialog.names["14"].setCurrentText("Right knee")
    dialog.names["11"].setCurrentText("Left knee")
    assert dialog.preview.describe_point("14") == "14: Right knee"
    confirm(user)
    user.wait(lambda: user.pose)
    assert (user.pose.placed["right_knee"], user.pose.placed["left_heel"]) == ((177, 170), (177, 222))


@pytest.mark.parametrize(
    ("name", "frames"), [("frame-numbers/roboflow", [10, 20, 30]), ("ultralytics/video-run", [0, 1])]
)
def test_labels_are_put_on_the_frames_of_a_chosen_video(user, monkeypatch, name, frames):
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str((LABELS / name).with_name("walk.mp4")), ""))
    user.app.feature(ExchangeFeature).imports.read(LABELS / name)
    user.wait(lambda: user.window.findChild(ImportDialog))
    if "roboflow" in name:
        user.dialog().video_button.click()
        user.wait(lambda: not user.app.workers.files.jobs)
    confirm(user)
    user.wait(lambda: user.pose)
    assert user.state.project.poses.frames_in_use(user.state.video.id, proposals=True) == frames


def test_dropped_labels_are_imported_under_the_mapped_names(user, imported):
    assert placed_points(export_coco(imported)) == [BELOW_KNEE, POSE, shift_right(POSE, 50)]
    assert user.state.progress_of(user.state.video) == (2, 2)


def test_imported_labels_are_confirmed_corrected_and_undone(user, imported):
    assert "imported labels imply: left leg below knee" in user.app.feature(PeopleFeature).panel.suggestion.text.text()
    user.press("confirm")
    user.key(Key.Key_E)
    user.set_limb(Limb.RIGHT_ARM, Level.ABOVE)
    user.drag((70, 10), (80, 12))
    first, second, _ = export_coco(imported)["annotations"]
    assert first["anatomy_declared"]
    assert second["presence"][BENCHMARK_SKELETON.index("above_right_elbow_end")] == 1
    assert round(keypoint_triple(second, "nose")[0]) == 80

    user.key(Key.Key_Right)
    user.wait_for_frame()
    assert [row.title for row in user.app.feature(VideosFeature).panel.people.rows] == ["Unnamed"]
    assert user.pose.track.name == "Unnamed"

    for _ in range(4):
        user.key(Key.Key_Z, CTRL)
    assert user.state.video is None
    assert user.problems == []


@pytest.mark.parametrize(
    ("title", "written", "is_blurred"),
    [
        pytest.param("YOLO-pose", "out/data.yaml", True, marks=pytest.mark.models),
        ("Table (CSV)", "out.csv", False),
        ("Video with overlays (MP4)", "out.mp4", False),
    ],
)
def test_the_export_dialog_writes_the_chosen_format(editor, tmp_path, monkeypatch, title, written, is_blurred):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "out"), ""))
    editor.key(Key.Key_Return)
    editor.run("Export in any format")
    dialog = editor.dialog()
    dialog.format.setCurrentText(title)
    assert dialog.proposals.isChecked() == (written == "out.mp4")
    if written != "out.mp4":  # Searching each of its 120 frames for faces would take minutes.
        editor.qtbot.mouseClick(dialog.blur, LEFT, pos=QPoint(8, 8))
    confirm(editor)
    editor.wait(lambda: not editor.app.workers.files.jobs)
    assert (tmp_path / written).exists()
    assert (faces.REMINDER in editor.message) == is_blurred


def test_a_release_is_made_from_the_dataset_dialog(editor):
    editor.key(Key.Key_Return)
    editor.run("Data set figures")
    editor.wait(lambda: not editor.app.workers.files.jobs)
    dialog = editor.dialog()
    dialog.tabs.setCurrentIndex(2)
    editor.qtbot.mouseClick(dialog.release, LEFT)
    editor.wait(lambda: not editor.app.workers.files.jobs)
    (release,) = releases.list_releases(editor.state.project.folder)
    assert release.name == "v1"
    assert release.find_altered_files() == []
    assert len(json.loads((release.folder / "train.json").read_bytes())["annotations"]) == 1
