"""Telling photographs from frames, and keeping the people in them apart."""

import json
import zipfile

import numpy as np
import pytest

from limbwise.app.jobs.correction.requests import PropagateRequest, QualityCheckRequest
from limbwise.app.jobs.inference.trajectories import read_trajectories
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import BODY, Prompt
from limbwise.core.skeleton import COCO_SKELETON, Limb
from limbwise.errors import LimbwiseError
from limbwise.store.db.history import Step
from limbwise.store.project import Project
from limbwise.video.likeness import looks_like_photographs
from limbwise.video.source import open_source
from tests.support.helpers import CLIP, finish, make_proposals, propose, run_cli, shared_data
from tests.support.photographs import save_photographs

BELOW_KNEE = Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)])


@pytest.mark.parametrize("clip", ["parkour", "rollerblade", "dance-twirl"])
def test_the_frames_of_real_videos_are_not_photographs(clip):
    assert not looks_like_photographs(finish(open_source(shared_data(f"davis/{clip}/frames"))))


def test_real_photographs_are_told_from_frames(tmp_path):
    with zipfile.ZipFile(shared_data("pose/prostheses-train.zip")) as pack:
        pack.extractall(tmp_path, [name for name in pack.namelist() if name.startswith("images/")][:40])
    assert looks_like_photographs(finish(open_source(tmp_path / "images")))
    assert looks_like_photographs(finish(open_source(shared_data("scenes"))))


def test_add_judges_a_folder_and_the_user_can_say_otherwise(tmp_path, capsys):
    folder = save_photographs(tmp_path / "pictures")
    for options, expected in (([], True), (["--no-photographs"], False), ([], False), (["--photographs"], True)):
        assert run_cli("add", tmp_path / "study", folder, *options) == 0
        with Project(tmp_path / "study") as project:
            (video,) = project.videos.all()
            assert project.photographs.read(video.id) is expected
    assert capsys.readouterr().err.count("look unrelated") == 1
    assert run_cli("add", tmp_path / "other", CLIP, "--photographs") == 1
    assert not (tmp_path / "other").exists()


def test_saying_photographs_takes_a_track_apart_in_one_step(project, tmp_path):
    video = project.videos.add(finish(open_source(save_photographs(tmp_path / "pictures"))))
    track = project.people.track(project.people.new_track(video.id))
    run = project.start_run(Step("Find", video.id))
    run.propose(track.id, 0, make_proposals(), {BODY: Prompt((40, 10, 90, 150))})
    run.finish()
    propose(project, track, range(1, 4))
    project.people.set_anatomy(track, BELOW_KNEE, "A")
    project.labelling("A").accept(project.people.track(track.id), 2)
    labelled = project.poses.in_frame(video.id, 2)[0].points

    project.photographs.state(video.id, is_photographs=True)
    (first,), nobody, (third,) = (project.poses.in_frame(video.id, frame) for frame in range(3))
    assert nobody == []
    assert third.points == labelled
    assert first.track.person.id != third.track.person.id
    project.people.set_anatomy(first.track, Anatomy.from_levels([]), "A")
    assert project.people.track(third.track.id).anatomy == BELOW_KNEE

    project.history.undo()
    project.history.undo()
    assert [pose.track.id for frame in range(4) for pose in project.poses.in_frame(video.id, frame)] == [track.id] * 4
    assert project.photographs.read_stated(video.id) is None


def test_jobs_carry_nothing_between_photographs_though_nobody_has_looked_yet(project, tmp_path):
    video = project.videos.add(finish(open_source(save_photographs(tmp_path / "pictures"))))
    track = project.people.track(project.people.new_track(video.id))
    propose(project, track, range(4))
    propose(project, track, [2], shift=150)
    project.labelling("A").place_point(track, 1, "left_knee", (70, 90))
    assert finish(PropagateRequest(project.folder, track.id, 1, ("left_knee",)).start()).frames == set()
    flags = finish(QualityCheckRequest(project.folder, video.id, range(4)).start())
    assert flags
    assert not [flag for flag in flags if "jumps" in flag.reason]
    with pytest.raises(LimbwiseError, match="photographs"):
        finish(read_trajectories(project, track))


@pytest.mark.parametrize(("options", "people"), [([], 4), (["--no-photographs"], 1)])
def test_an_import_does_not_take_one_number_for_one_person_across_photographs(tmp_path, options, people):
    save_photographs(tmp_path / "images")
    keypoints = np.array([[60, 20 + 5 * row, 2] for row in range(17)]).ravel().tolist()
    data = {
        "images": [{"id": n, "file_name": f"images/{n}.png", "width": 320, "height": 180} for n in range(4)],
        "annotations": [
            {"id": n, "image_id": n, "category_id": 1, "track_id": 1, "keypoints": keypoints} for n in range(4)
        ],
        "categories": [{"id": 1, "name": "person", "keypoints": list(COCO_SKELETON)}],
    }
    (tmp_path / "labels.json").write_text(json.dumps(data))
    assert run_cli("import", tmp_path / "study", tmp_path / "labels.json", *options) == 0
    with Project(tmp_path / "study") as project:
        (video,) = project.videos.all()
        tracks = [pose.track for frame in range(4) for pose in project.poses.in_frame(video.id, frame)]
        assert len({track.person.id if track.person else -track.id for track in tracks}) == people


@pytest.mark.models
def test_propose_finds_the_people_of_each_real_photograph_once(tmp_path):
    with zipfile.ZipFile(shared_data("pose/prostheses-train.zip")) as pack:
        pack.extractall(tmp_path, ["images/pr_10.webp", "images/pr_12.webp"])
    assert run_cli("add", tmp_path / "study", tmp_path / "images") == 0
    for _ in range(2):
        assert run_cli("propose", tmp_path / "study") == 0
    with Project(tmp_path / "study") as project:
        first, second = (project.poses.in_frame(1, frame) for frame in range(2))
        assert first
        assert second
        assert all(pose.track.loose and pose.mask and pose.placed for pose in first + second)
        assert len({pose.track.person.id for pose in first + second}) == len(first + second)
