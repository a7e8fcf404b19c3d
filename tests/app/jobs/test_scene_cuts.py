"""Scene cuts are the same whichever front end finds them, and no measurement runs across one."""

import shutil

import numpy as np
import pytest

from limbwise.app.jobs.inference.trajectories import read_trajectories
from limbwise.app.jobs.videos.requests import SceneCutsRequest
from limbwise.app.jobs.videos.scene_cuts import ensure_cuts_stored, find_cuts, search_frames_for_cuts
from limbwise.store.video_state import read_stored_cuts
from limbwise.video.source import open_source
from tests.support.helpers import finish, save_folder
from tests.support.synthetic_walker import propose_walk

CUT = 60


@pytest.fixture
def track(project, tmp_path):
    """A synthetic walk over two still scenes, in a video that has not been searched for cuts."""
    scenes = np.random.default_rng(0).integers(0, 255, (2, 9, 16, 3), np.uint8).repeat(20, 1).repeat(20, 2)
    folder = save_folder(tmp_path / "video", [scenes[0]] * CUT + [scenes[1]] * (120 - CUT))
    video = project.videos.add(finish(open_source(folder)))
    track = project.people.track(project.people.new_track(video.id))
    propose_walk(project, track)
    project.set_setting(f"cuts in {video.id}", None)
    return track


def gaps(project, track):
    return np.flatnonzero(np.isnan(finish(read_trajectories(project, track)).paths.points["left_hip"][:, 0])).tolist()


def test_a_cut_is_a_gap_whether_or_not_it_was_found_before(project, track, tmp_path):
    unsearched = gaps(project, track)
    assert {CUT - 1, CUT} <= set(unsearched)
    finish(ensure_cuts_stored(project, track.video))
    assert (
        read_stored_cuts(project, track.video)
        == finish(find_cuts(SceneCutsRequest(project.folder, track.video)))
        == [CUT]
    )
    shutil.rmtree(tmp_path / "video")
    assert gaps(project, track) == unsearched


def test_searching_part_of_a_video_finds_the_cuts_of_the_whole(project, track):
    source = project.videos.source(track.video)
    parts = [range(50, CUT), range(CUT, CUT + 1), range(CUT + 1, 70)]
    assert [finish(search_frames_for_cuts(source, part)) for part in parts] == [[], [CUT], []]


def test_a_video_that_cannot_be_searched_is_reported(project, track, tmp_path):
    shutil.rmtree(tmp_path / "video")
    assert not finish(read_trajectories(project, track)).cuts_are_known
