"""A window adds videos to the project that it shows, whatever other windows have opened."""

import pytest

from limbwise.app.window.features.tracking.controller import TrackingController
from limbwise.store.project import Project
from tests.support.helpers import CLIP, CLIPS, run_cli
from tests.support.window_user import MODEL_TIMEOUT_MS, User


@pytest.fixture(autouse=True)
def without_models(monkeypatch):
    monkeypatch.setattr(TrackingController, "find_people", lambda self: None)


@pytest.fixture
def hand_out(project, track, tmp_path):
    project.close()
    assert run_cli("handout", project.folder, tmp_path / "hand-out", "--video", CLIP.name) == 0
    return tmp_path / "hand-out"


def video_names(folder):
    with Project(folder) as project:
        return [video.name for video in project.videos.all()]


def show_in_another_window(qtbot, folder):
    other = User(qtbot)
    other.drop(folder)
    other.window.close()


def test_a_video_goes_into_the_project_that_its_window_shows(user, project, hand_out, qtbot):
    user.drop(project.folder)
    show_in_another_window(qtbot, hand_out)
    user.drop(CLIPS / "h264.mkv")
    user.wait_for_jobs()
    assert video_names(project.folder) == [CLIP.name, "h264.mkv"]
    assert video_names(hand_out) == [CLIP.name]


def test_a_window_without_a_project_never_picks_a_hand_out(user, hand_out):
    user.drop(hand_out)
    user.window.close()
    user.start()
    user.drop(CLIPS / "h264.mkv")
    user.wait_for_jobs()
    assert user.app.state.project.folder.name == "My project"
    assert video_names(hand_out) == [CLIP.name]


def test_a_video_is_not_added_to_a_project_that_was_opened_while_it_was_read(user, project, hand_out, qtbot):
    user.drop(project.folder)
    user.drop(CLIPS / "h264.mkv")
    user.drop(hand_out)
    qtbot.waitUntil(lambda: bool(user.problems), timeout=MODEL_TIMEOUT_MS)
    assert user.problems == ["h264.mkv was not added, since another project was opened meanwhile."]
    assert video_names(hand_out) == [CLIP.name]
