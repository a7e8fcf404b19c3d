import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import BODY, Origin, PointState
from limbwise.core.skeleton import Limb
from limbwise.errors import LimbwiseError
from limbwise.store.db import database, schema
from limbwise.store.project import Project
from limbwise.video.source import open_source
from tests.support.helpers import CLIP, CLIPS, finish, propose, read_frames, rectangle_mask, save_folder

BELOW_KNEE = Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)])


def read(project, track, frame=0, proposals=True):
    return project.poses.for_track(project.people.track(track.id), frame, proposals)


def test_a_label_goes_before_a_proposal_and_no_run_changes_it(project, track):
    propose(project, track, [0])
    project.labelling("A").place_point(track, 0, "nose", (1.5, 2.5))
    label = read(project, track).points["nose"]
    propose(project, track, [0], shift=30)
    assert read(project, track).points["nose"] == label
    assert (label.place, label.source.stamp.annotator, label.source.stamp.origin) == ((1.5, 2.5), "A", Origin.PLACED)
    assert read(project, track).points["left_eye"].place == (90, 25)
    assert list(read(project, track, proposals=False).placed) == ["nose"]


def test_the_five_states_stay_distinct(project, track):
    project.people.set_anatomy(track, BELOW_KNEE, "A")
    track, labels = project.people.track(track.id), project.labelling("A")
    labels.place_point(track, 0, "nose", (5, 5))
    labels.place_point(track, 0, "left_eye", (6, 5))
    labels.set_state(track, 0, "left_eye", PointState.OCCLUDED)
    labels.set_state(track, 0, "right_eye", PointState.OUTSIDE)
    names = ["nose", "left_eye", "right_eye", "left_ear", "left_ankle"]
    assert [read(project, track).state(name) for name in names] == list(PointState)


@pytest.mark.parametrize(
    "edit",
    [
        lambda labels, track: labels.place_point(track, 0, "left_ankle", (5, 5)),
        lambda labels, track: labels.place_point(track, 0, "nose", (float("nan"), 5)),
        lambda labels, track: labels.set_state(track, 0, "nose", PointState.ABSENT),
        lambda labels, track: labels.set_state(track, 0, "nose", PointState.VISIBLE),
    ],
)
def test_an_impossible_edit_is_refused_and_changes_nothing(project, track, edit):
    project.people.set_anatomy(track, BELOW_KNEE, "A")
    with pytest.raises(LimbwiseError):
        edit(project.labelling("A"), project.people.track(track.id))
    assert project.history.next_undo().title == "Set anatomy"


def test_changing_a_limb_hides_points_in_every_frame_and_deletes_nothing(project, track):
    propose(project, track, range(3))
    project.labelling("A").place_point(track, 1, "left_ankle", (7, 7))
    before = [read(project, track, frame).points for frame in range(3)]
    project.people.set_anatomy(track, BELOW_KNEE, "A")
    for frame in range(3):
        assert "left_ankle" not in read(project, track, frame).points
        assert "below_left_knee_end" in read(project, track, frame).placed
    project.people.set_anatomy(track, Anatomy(declared=True), "B")
    assert [read(project, track, frame).points for frame in range(3)] == before
    assert project.people.confirmed_by(track.person.id) == ["B"]


def test_a_person_has_one_anatomy_in_all_videos(project, track):
    other = project.videos.add(finish(open_source(CLIPS / "h264.mkv")))
    second = project.people.new_track(other.id, track.person.id)
    project.people.set_anatomy(track, BELOW_KNEE, "A")
    assert project.people.track(second).anatomy == BELOW_KNEE


def test_a_prosthesis_joins_the_mask_and_box_only_while_it_is_worn(project, track):
    propose(project, track, range(2), left_leg=rectangle_mask(60, 150, 70, 175))
    project.people.set_anatomy(track, BELOW_KNEE, "A")
    project.prostheses.set(track, Limb.LEFT_LEG, range(1, 120), True)
    assert [read(project, track, frame).box for frame in range(2)] == [(40, 10, 90, 150), (40, 10, 90, 175)]
    assert read(project, track, 1).mask.area == 50 * 140 + 10 * 25
    project.people.set_anatomy(track, Anatomy(declared=True), "A")
    assert list(read(project, track, 1).parts) == [BODY]


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12), st.sampled_from([True, False, None])), max_size=8))
def test_prosthesis_ranges_act_like_a_value_for_each_frame(project, track, changes):
    track, expected = project.people.track(project.people.new_track(track.video)), [None] * 12
    for start, stop, worn in changes:
        project.prostheses.set(track, Limb.LEFT_ARM, range(start, stop), worn)
        expected = [worn if start <= frame < stop else old for frame, old in enumerate(expected)]
    assert [read(project, track, frame).worn[Limb.LEFT_ARM] for frame in range(12)] == expected


def test_saying_that_someone_is_not_there_hides_their_proposals(project, track):
    propose(project, track, range(2))
    project.labelling("A").clear_mask(track, 0, BODY)
    assert read(project, track).is_empty
    assert project.poses.coverage(track.id, range(3)).tolist() == [0, 1, 0]


def test_a_pose_can_be_just_a_box(project, track):
    loose = project.people.track(project.people.insert_track(track.video, None, 4))
    project.labelling("A").set_box(loose, 4, (1, 2, 30, 40), Origin.IMPORTED)
    assert [(pose.track.person, pose.box) for pose in project.poses.in_frame(track.video, 4)] == [
        (None, (1, 2, 30, 40))
    ]
    assert project.poses.in_frame(track.video, 5) == project.people.tracks(track.video) == []


def test_names_stay_text(project, track):
    name = "Robert'); DROP TABLE person;-- <b>%s</b> 歩"
    project.people.rename(track, name)
    assert project.people.track(track.id).name == name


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


def test_only_one_program_writes(project):
    with pytest.raises(LimbwiseError, match="another Limbwise"):
        Project(project.folder, writable=True)
    with Project(project.folder) as reader, pytest.raises(LimbwiseError, match="readonly"):
        reader.set_setting("a", 1)


@pytest.mark.parametrize("damage", ["PRAGMA user_version = 99", "PRAGMA application_id = 7", None])
def test_a_newer_foreign_or_damaged_store_is_refused_untouched(tmp_path, damage):
    Project(tmp_path, writable=True).close()
    path = tmp_path / database.FILE_NAME
    if damage:
        with closing(sqlite3.connect(path)) as connection:
            connection.execute(damage)
    else:
        path.write_bytes(b"not a database" * 100)
    before = path.read_bytes()
    with pytest.raises(LimbwiseError, match=database.FILE_NAME):
        Project(tmp_path, writable=True)
    assert path.read_bytes() == before


def test_a_migration_runs_once_and_a_failed_one_changes_nothing(tmp_path, monkeypatch):
    Project(tmp_path, writable=True).close()
    script = tmp_path / "next.sql"
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, script])
    script.write_text("INSERT INTO setting VALUES ('migrated', '1'); NOT SQL;")
    with pytest.raises(LimbwiseError):
        Project(tmp_path, writable=True)
    script.write_text("INSERT INTO setting VALUES ('migrated', '1');")
    for _ in range(2):
        with Project(tmp_path, writable=True) as project:
            assert project.setting("migrated") == 1


def test_a_full_disk_costs_no_finished_edit(project, track):
    project.labelling("A").place_point(track, 0, "nose", (1, 1))
    project._database.execute("PRAGMA max_page_count = 1")
    with pytest.raises(LimbwiseError, match="full"):
        propose(project, track, range(120))
    project._database.execute("PRAGMA max_page_count = 100000")
    project.labelling("A").place_point(track, 1, "nose", (2, 2))
    assert [read(project, track, frame).points["nose"].place for frame in range(2)] == [(1, 1), (2, 2)]


def test_a_crash_keeps_finished_edits_and_the_running_jobs_results(project, track):
    project.close()
    script = f"""
import os, pathlib
from limbwise.store.project import Project, Step
from tests.support.helpers import make_proposals
project = Project(pathlib.Path({str(project.folder)!r}), writable=True)
track = project.people.track({track.id})
project.start_run(Step("Track")).propose(track.id, 3, make_proposals())
project.labelling("A").place_point(track, 0, "nose", (1, 1))
with project.transaction():
    project.labelling("A").place_point(track, 0, "nose", (9, 9))
    os._exit(7)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 7
    with Project(project.folder, writable=True) as reopened:
        assert read(reopened, track).placed == {"nose": (1, 1)}
        assert not read(reopened, track, 3).is_empty
        assert reopened.history.undo().title == "Track"
        assert read(reopened, track, 3).is_empty
