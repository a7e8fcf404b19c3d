"""Relinking never puts one person's labels on another's pictures."""

import json

import numpy as np
import pytest
from PySide6.QtWidgets import QFileDialog

from limbwise.app.window.features.tracking.controller import TrackingController
from limbwise.core.skeleton import COCO_SKELETON
from limbwise.errors import LimbwiseError
from limbwise.store.project import Project
from tests.support.helpers import CLIP, CLIPS, run_cli, save_folder


@pytest.fixture
def pictures(tmp_path):
    """Two people's folders, whose pictures have the same names and sizes."""
    (tmp_path / "pictures").mkdir()
    for name, shade in (("alice", 50), ("bob", 200)):
        save_folder(tmp_path / "pictures" / name, [np.full((60, 100, 3), shade, np.uint8)] * 2)
    return tmp_path / "pictures"


def import_without_pictures(tmp_path, *folders):
    images = [{"id": n, "file_name": f"{one}/0.png", "width": 100, "height": 60} for n, one in enumerate(folders)]
    poses = [{"id": n, "image_id": n, "category_id": 1, "keypoints": [9, 9, 2] * 17} for n in range(len(folders))]
    categories = [{"id": 1, "name": "person", "keypoints": COCO_SKELETON.names}]
    (labels := tmp_path / "sent/by/post/labels.json").parent.mkdir(parents=True)
    labels.write_text(json.dumps({"images": images, "annotations": poses, "categories": categories}))
    assert run_cli("import", tmp_path / "study", labels) == 0
    return tmp_path / "study"


def links(study):
    found = {}
    with Project(study) as project:
        for video in project.videos.all():
            try:
                found[video.name] = project.videos.source(video.id).path.name
            except LimbwiseError:
                found[video.name] = None
    return found


def test_folders_that_kept_their_names_are_told_apart(pictures, tmp_path):
    study = import_without_pictures(tmp_path, "bob", "alice")
    assert run_cli("relink", study, pictures) == 0
    assert links(study) == {"alice": "alice", "bob": "bob"}


def test_pictures_that_another_video_has_are_not_taken_unasked(pictures, tmp_path):
    study = import_without_pictures(tmp_path, "bob", "alice")
    for _ in range(2):
        assert run_cli("relink", study, pictures / "alice") == 1
        assert links(study) == {"alice": "alice", "bob": None}


def test_an_ambiguous_link_is_asked_about_and_can_be_changed(pictures, tmp_path, capfd):
    study = import_without_pictures(tmp_path, "visit")
    assert run_cli("relink", study, pictures) == 1
    said = capfd.readouterr()
    assert all(str(pictures / name) in said.out for name in ("alice", "bob"))
    assert "--video" in said.err
    assert links(study) == {"visit": None}
    for name in ("alice", "bob"):
        assert run_cli("relink", study, pictures / name, "--video", "visit") == 0
        assert links(study) == {"visit": name}


def test_a_video_cannot_be_linked_to_other_footage(tmp_path):
    assert run_cli("add", tmp_path / "study", CLIP) == 0
    assert run_cli("relink", tmp_path / "study", CLIPS / "h264.mkv", "--video", CLIP.name) == 1
    assert links(tmp_path / "study") == {CLIP.name: CLIP.name}


def test_opening_a_folder_takes_no_labels_that_merely_fit_it(pictures, tmp_path, user, monkeypatch):
    monkeypatch.setattr(TrackingController, "find_people", lambda self: None)
    user.drop(study := import_without_pictures(tmp_path, "bob"))
    user.drop(pictures / "alice")
    user.wait_for_jobs()
    assert links(study) == {"bob": None, "alice": "alice"}


def test_the_window_asks_which_folder_and_lets_the_answer_be_changed(pictures, tmp_path, user, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(pictures))
    user.drop(study := import_without_pictures(tmp_path, "visit"))
    for action, name in (("find moved videos", "bob"), ("change where this video", "alice")):
        user.run(action)
        user.wait_for_jobs()
        user.choose(name)
        assert links(study) == {"visit": name}
