"""The Python API gives what the commands give. tests/e2e/test_examples.py runs it on real video."""

import json

import numpy as np
import pandas as pd
import pytest

from limbwise import api
from limbwise.io.formats.opensim import format_trc
from tests.data.clips.read_code import read_code
from tests.support.helpers import CLIP, CLIPS, label_two_people, read_all_files, run_cli
from tests.support.synthetic_walker import make_walker, propose_walk


@pytest.fixture
def view(project, track):
    label_two_people(project, track)
    return api.open_project(str(project.folder))


def test_poses_have_named_axes_and_tell_absent_from_missing(view):
    poses = view.poses()
    assert poses.position.dims == ("time", "space", "keypoint", "individual")
    assert poses.frame.values.tolist() == [3, 4, 5, 6, 7, 8]
    assert poses.time.values == pytest.approx(poses.frame.values / poses.fps)
    first = poses.sel(individual="Person 1").isel(time=0)
    assert first.position.sel(keypoint="left_device_ankle").values.tolist() == [65, 170]
    assert first.state.sel(keypoint=["left_elbow", "left_ankle"]).values.tolist() == ["occluded", "absent"]
    assert first.position.sel(keypoint="left_ankle").isnull().all()
    nose = poses.sel(individual="Person 2", keypoint="nose")
    np.testing.assert_equal(nose.confidence.values, [1, 1, 0.9, np.nan, np.nan, np.nan])
    assert nose.is_label.values.tolist() == [True, True, False, False, False, False]


def test_proposals_can_be_left_out_and_frames_chosen(view):
    nose = view.poses(CLIP.name, frames=range(2, 6), proposals=False).sel(individual="Person 2", keypoint="nose")
    np.testing.assert_equal(nose.position.sel(space="x").values, [np.nan, 210, 210, np.nan])
    assert view.poses(frames=range(50, 52)).sizes["individual"] == 0


def test_the_table_is_the_csv_export(view, tmp_path):
    assert run_cli("export", view.folder, tmp_path / "a.csv", "--format", "csv", "--proposals") == 0
    columns = ["frame", "timestamp", "track", "person", "keypoint", "state", "x", "y", "score"]
    pd.testing.assert_frame_equal(view.table()[columns], pd.read_csv(tmp_path / "a.csv")[columns], check_dtype=False)


def test_reading_changes_nothing_and_sees_later_edits(view, project, track):
    project.people.rename(track, "=P-7")
    project.close()
    before = read_all_files(view.folder)["project.sqlite"]
    assert view.videos().loc[1, ["video", "frames", "width"]].tolist() == [CLIP.name, 120, 320]
    assert view.tracks().loc[1, ["person", "left_leg", "right_leg"]].tolist() == ["=P-7", "below", "intact"]
    assert view.table().person.iloc[0] == "=P-7"
    assert read_code(view.picture(7)) == json.loads((CLIPS / "truth.json").read_bytes())[CLIP.name]["codes"][7]
    assert read_all_files(view.folder)["project.sqlite"] == before


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda view: view.poses("run.mp4"), "It has h264_bframes.mp4"),
        (lambda view: view.poses(frames=range(100, 130)), r"within range\(120\)"),
        (lambda view: view.gait(), "Person 1 in .*Person 2 in"),
        (lambda view: view.picture(120), "no frame 120"),
        (lambda view: api.open_project(view.folder.parent), "project"),
        (lambda view: api.track_video(CLIP, view.folder, limbs={"left_leg": "short"}), "not one of"),
        (lambda view: api.track_video(CLIP, view.folder, box=(0, 0, 0, 0)), "is empty"),
    ],
)
def test_a_wrong_argument_is_explained(view, call, message):
    with pytest.raises(api.LimbwiseError, match=message):
        call(view)


def test_the_gait_of_markers_is_the_commands(tmp_path, capsys):
    (tmp_path / "walk.trc").write_text(format_trc("walk", make_walker()))
    assert run_cli("gait", tmp_path / "walk.trc", "--json") == 0
    result = api.measure_marker_gait(tmp_path / "walk.trc")
    assert json.loads(json.dumps(result.measures)) == json.loads(capsys.readouterr().out)
    assert result.angles["left_knee_3d"].max() > 30


@pytest.mark.models
def test_the_gait_of_a_track_is_the_commands(project, track, capsys):
    propose_walk(project, track)
    assert run_cli("gait", project.folder, "--json", "--height", "1.7m") == 0
    measures = api.open_project(project.folder).gait(height=1.7).measures
    assert json.loads(json.dumps(measures)) == json.loads(capsys.readouterr().out)
    assert measures["cadence"] > 0
