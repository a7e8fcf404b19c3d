"""The library of keypoint models in the window."""

import shutil

import pytest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from limbwise.app.window.features.library.feature import LibraryFeature
from limbwise.core.model_header import STARTER_FOLDER
from tests.support.helpers import CLIP
from tests.support.window_user import LEFT


@pytest.mark.models
@pytest.mark.slow
def test_a_keypoint_model_is_added_used_remembered_and_removed(user, sample, tmp_path, monkeypatch):
    def add(button, chosen):
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(chosen), ""))
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(chosen))
        user.qtbot.mouseClick(button, LEFT)
        user.wait(lambda: not library.controller.worker.jobs)
        return models.message.text()

    user.app.actions["models"].trigger()
    library = user.app.feature(LibraryFeature)
    models = library.dialog
    assert "h264_bframes.mp4: is cut off, damaged, or not" in add(models.add_file, CLIP)
    assert "Added mine: HTPE starter" in add(models.add_folder, shutil.copytree(STARTER_FOLDER, tmp_path / "mine"))
    user.qtbot.mouseClick(models.use, LEFT)
    user.window.close()
    user.start()
    user.drop(sample.path)
    user.wait_for_jobs()
    assert user.pose.points["nose"].source.model.startswith("mine@")

    user.app.actions["models"].trigger()
    monkeypatch.setattr(QMessageBox, "exec", lambda _: QMessageBox.StandardButton.Yes)
    user.qtbot.mouseClick(user.app.feature(LibraryFeature).dialog.remove, LEFT)
    assert user.app.feature(LibraryFeature).dialog.table.topLevelItemCount() == 1
    assert user.app.inference.settings.keypoints == "starter"
