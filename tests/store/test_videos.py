"""Adding videos to a project, and finding them again after they move."""

import shutil

import numpy as np
import pytest

from limbwise.errors import LimbwiseError
from limbwise.store.project import Project
from limbwise.video.source import open_source
from tests.support.helpers import (
    CLIP,
    CLIPS,
    finish,
    read_frames,
    run_cli,
    save_folder,
)


def test_a_folder_is_added_and_found_again_after_it_moves(tmp_path, capfd):
    (tmp_path / "old" / "day 2").mkdir(parents=True)
    for source, name in (
        (CLIP, "a.MP4"),
        (CLIPS / "rotate_90.mp4", "day 2/b.mp4"),
        (CLIPS / "bad_no_moov.mp4", "c.mp4"),
    ):
        shutil.copy(source, tmp_path / "old" / name)
    assert run_cli("add", tmp_path / "project", tmp_path / "old") == 0
    assert "Skipped" in capfd.readouterr().err
    (tmp_path / "old").rename(tmp_path / "new")
    (tmp_path / "new" / "a.MP4").rename(tmp_path / "new" / "day 2" / "renamed.mp4")
    assert run_cli("relink", tmp_path / "project", tmp_path / "new") == 0
    with Project(tmp_path / "project") as project:
        assert [project.videos.source(video.id).path.name for video in project.videos.all()] == ["renamed.mp4", "b.mp4"]


def test_a_video_is_found_after_a_move(tmp_path):
    (tmp_path / "old").mkdir()
    with Project(tmp_path / "old" / "project", writable=True) as project:
        video = project.videos.add(finish(open_source(shutil.copy(CLIP, tmp_path / "old" / "a.mp4"))))
    new = (tmp_path / "old").rename(tmp_path / "new #1?")
    with Project(new / "project", writable=True) as project:
        assert project.videos.source(video.id).path.samefile(new / "a.mp4")
        moved = (new / "a.mp4").rename(tmp_path / "b.mp4")
        with pytest.raises(LimbwiseError, match=r"a\.mp4.*no longer there"):
            project.videos.source(video.id)
        assert project.videos.add(finish(open_source(moved))) == video
        shutil.copy(CLIPS / "h264.mkv", moved)
        with pytest.raises(LimbwiseError, match="has changed"):
            project.videos.source(video.id)


def test_a_new_picture_in_a_folder_shifts_no_frame(tmp_path, project):
    folder = save_folder(tmp_path / "pictures", [np.full((4, 4, 3), shade, np.uint8) for shade in range(5)])
    video = project.videos.add(finish(open_source(folder)))
    shutil.copy(folder / "4.png", folder / "0a.png")
    assert project.videos.add(finish(open_source(folder))) == video
    assert [picture[0, 0, 0] for picture in read_frames(project.videos.source(video.id), range(5))] == [0, 1, 2, 3, 4]
