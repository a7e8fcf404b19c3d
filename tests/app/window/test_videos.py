"""Adding videos to a project, finding them again, and tracking them all."""

import shutil

import pytest

from limbwise.app.window.features.videos.feature import VideosFeature
from limbwise.video.source import open_source
from tests.support.helpers import CLIP, CLIPS, WALKER, finish, propose
from tests.support.window_user import MODEL_TIMEOUT_MS


def test_a_broken_video_gets_a_message_and_changes_nothing(user):
    user.drop(CLIPS / "bad_no_moov.mp4")
    user.qtbot.waitUntil(user.window.banner.isVisible, timeout=MODEL_TIMEOUT_MS)
    assert "bad_no_moov.mp4: not a video" in user.message
    assert user.state.project is None


def test_a_missing_video_is_named_and_comes_back_when_opened_again(user, project, tmp_path):
    video = project.videos.add(finish(open_source(shutil.copy(CLIP, tmp_path / "a.mp4"))))
    propose(project, project.people.track(project.people.new_track(video.id)), [0])
    project.close()
    moved = (tmp_path / "a.mp4").rename(tmp_path / "b.mp4")
    user.drop(project.folder)
    assert "a.mp4: is no longer there" in user.state.video_error
    user.drop(moved)
    user.wait_for_frame()
    assert user.pose.mask


@pytest.mark.models
@pytest.mark.slow
def test_a_folder_is_queued_and_a_missing_video_stops_no_other(user, sample, tmp_path):
    (folder := tmp_path / "videos").mkdir()
    for name, source in (("a.mp4", sample.path), ("b.mp4", CLIP), ("c.mp4", CLIPS / "rotate_90.mp4")):
        shutil.copy(source, folder / name)
    user.drop(folder)
    user.wait_for_jobs()
    user.state.project.curation.keep(user.state.videos[0], range(107, 109))
    user.state.project.curation.set_fields(user.state.videos[2].id, {"excluded": "No consent"})
    user.state.show_video(1, 107)
    user.wait_for_frame()
    user.press("add_person")
    user.press("box")
    user.click(WALKER[:2])
    user.click(WALKER[2:])
    user.wait_for_jobs()
    assert user.pose.mask.contains(965, 660)

    user.wait_for_background_jobs()
    (folder / "b.mp4").unlink()
    user.app.feature(VideosFeature).page.open()
    user.press("propose_all")
    assert [row.note for row in user.app.feature(VideosFeature).panel.videos.rows] == [
        "Being tracked…",
        "Queued",
        "Excluded: No consent",
    ]
    user.qtbot.waitUntil(lambda: not user.app.feature(VideosFeature).queue.videos, timeout=MODEL_TIMEOUT_MS)
    assert "but for b.mp4" in user.message
    assert [covered[106:110].tolist() for covered in user.state.coverage.values()] == [[0, 1, 1, 0]] * 2
