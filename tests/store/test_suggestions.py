"""Suggested limbs and prostheses, and proposed visibility, from the store to exports. The proposals are made up."""

import csv

import pytest

from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import BODY, PointState
from limbwise.core.skeleton import Limb
from limbwise.store.project import Project
from limbwise.store.tables.prostheses import ProsthesisSpan
from tests.store.test_merge import merge, open_hand_out
from tests.support.helpers import export_coco, keypoint_triple, propose, run_cli
from tests.support.wearers import WHOLE_BODIED, make_wearer, propose_poses

LEG = Limb.LEFT_LEG
BELOW = Anatomy.from_levels([(LEG, Level.BELOW)])


def read_pose(project, track, frame=0):
    return project.poses.for_track(project.people.track(track.id), frame)


def summarise(project, track_id):
    pending = project.suggestions.pending(project.people.track(track_id))
    return pending and pending.summary()


@pytest.mark.parametrize(
    ("limb", "level", "kind", "summary"),
    [
        (LEG, Level.BELOW, "blade", "Left leg below knee, with a blade"),
        (Limb.RIGHT_LEG, Level.ABOVE, "foot", "Right leg above knee, with a prosthetic foot"),
        (Limb.LEFT_ARM, Level.BELOW, "hand", "Left arm below elbow, with a prosthetic hand"),
        (Limb.RIGHT_ARM, Level.ABOVE, None, "Right arm above elbow"),
    ],
)
def test_one_picture_suggests_the_limb_level_kind_and_mask(project, track, limb, level, kind, summary):
    pose = read_pose(project, propose_poses(project, track, [make_wearer(limb, level, kind)]))
    assert summarise(project, track.id) == summary
    assert limb.joints[2] not in pose.points
    assert set(pose.parts) == ({BODY, limb} if kind else {BODY})
    assert not pose.track.anatomy.declared
    assert (pose.track.stated_anatomy, pose.stated_worn[limb]) == (Anatomy(), None)


@pytest.mark.parametrize(("wearing", "is_suggested"), [(range(30), False), (range(30, 120), True)])
def test_a_track_gets_one_suggestion_from_all_its_frames(project, track, wearing, is_suggested):
    propose_poses(project, track, [make_wearer() if frame in wearing else WHOLE_BODIED for frame in range(120)])
    assert {"left_ankle" in read_pose(project, track, frame).points for frame in (0, 119)} == {not is_suggested}
    project.history.undo()
    assert project.people.track(track.id).suggestions == {}


def test_a_model_that_has_not_learned_prostheses_changes_no_anatomy(project, track):
    propose_poses(project, track, [make_wearer()])
    propose(project, track, range(1))
    assert read_pose(project, track).track.anatomy == Anatomy()


def test_confirming_declares_it_all_in_one_step_and_keeps_what_was_said(project, track):
    track = propose_poses(project, track, [make_wearer()] * 3)
    project.prostheses.set(track, LEG, range(2, 50), worn=False)
    assert [read_pose(project, track, frame).worn[LEG] for frame in (1, 2)] == [True, False]
    project.suggestions.confirm(track, project.suggestions.pending(track), "A")
    assert read_pose(project, track).is_declared
    assert project.people.track(track.id).anatomy == BELOW
    assert project.prostheses.spans(track.id, LEG) == [
        ProsthesisSpan(range(2), worn=True, kind="blade"),
        ProsthesisSpan(range(2, 50), worn=False),
        ProsthesisSpan(range(50, 120), worn=True, kind="blade"),
    ]
    assert summarise(project, track.id) is None
    project.history.undo()
    assert summarise(project, track.id) == "Left leg below knee, with a blade"
    assert len(project.prostheses.spans(track.id, LEG)) == 1


def test_a_declaration_always_wins(project, track):
    propose_poses(project, track, [make_wearer()])
    project.people.set_anatomy(track, Anatomy(declared=True), "A")
    assert "left_ankle" in read_pose(project, track).placed
    assert summarise(project, track.id) is None

    project.people.set_anatomy(track, Anatomy.from_levels([(LEG, Level.ABOVE)]), "A")
    assert summarise(project, track.id) == "Left leg above knee, with a blade"
    project.prostheses.set(track, LEG, range(120), worn=True, kind="foot")
    assert {"above_left_knee_end", "left_device_ankle"} <= read_pose(project, track).placed.keys()
    assert summarise(project, track.id) is None


def test_a_prosthesis_that_cannot_be_seen_gets_a_level_and_its_mask_from_the_tick(project, track):
    track = propose_poses(project, track, [WHOLE_BODIED])
    project.prostheses.set(track, LEG, range(120), worn=True)
    pose = read_pose(project, track)
    assert set(pose.parts) == {BODY, LEG}
    assert {"left_ankle", "left_device_ankle", "left_toe"} - pose.placed.keys() == {"left_ankle"}


@pytest.mark.parametrize(
    ("name", "summary"), [("left_ankle", None), ("left_toe", "Left leg below knee, with a prosthesis")]
)
def test_a_new_suggestion_hides_no_label(project, track, name, summary):
    project.labelling("A").place_point(track, 90, name, (5, 5))
    propose_poses(project, track, [make_wearer()])
    assert summarise(project, track.id) == summary
    assert read_pose(project, track, 90).placed == {name: (5, 5)}


def test_points_accepted_under_a_suggestion_stay_shown(project, track):
    track = propose_poses(project, track, [make_wearer()] * 2)
    project.labelling("A").accept(track, 1)
    accepted = read_pose(project, track, 1).placed
    propose_poses(project, track, [WHOLE_BODIED] * 9)
    later = project.people.track(project.track_edits.split(track, 1))
    project.track_edits.clear_proposals(track.video)
    assert read_pose(project, later, 1).placed == accepted
    assert "left_leg_device_tip" in accepted


def test_splitting_a_track_suggests_for_each_part(project, track):
    track = propose_poses(project, track, [WHOLE_BODIED] * 6 + [make_wearer()] * 2)
    later = project.track_edits.split(track, 6)
    assert [bool(summarise(project, one)) for one in (track.id, later)] == [False, True]


def test_a_hidden_point_is_accepted_as_occluded_and_a_foot_changes_sides_with_its_ankle(project, track):
    track = propose_poses(project, track, [make_wearer(level=Level.INTACT, kind=None, hidden=["nose", "left_heel"])])
    project.pose_edits("A").swap_sides(track, range(1), LEG.joints)
    project.labelling("A").accept(track, 0)
    pose = project.poses.for_track(track, 0, proposals=False)
    assert {name for name in pose.placed if pose.state(name) is PointState.OCCLUDED} == {"nose", "right_heel"}


@pytest.mark.parametrize("stated", ["nothing", "the level", "the prosthesis", "accepted"])
def test_an_export_marks_what_is_suggested_and_comes_back_as_it_left(project, track, tmp_path, stated):
    track = propose_poses(project, track, [make_wearer(hidden=["nose"])] * 2)
    if stated == "the level":
        project.people.set_anatomy(track, BELOW, "A")
    elif stated == "the prosthesis":
        project.prostheses.set(track, LEG, range(1), worn=True)
    elif stated == "accepted":
        project.labelling("A").accept(track, 0)
    document = export_coco(project, proposals=True)
    pose = document["annotations"][0]
    level = None if stated == "the level" else "below"
    assert pose["suggested"] == {LEG: {"level": level, "prosthesis": stated != "the prosthesis", "kind": "blade"}}
    assert (keypoint_triple(pose, "left_ankle"), keypoint_triple(pose, "nose")[2]) == ([0, 0, 0], 1)
    assert (pose["anatomy_declared"], list(pose["prosthesis_masks"])) == (stated == "the level", [LEG])

    assert run_cli("import", tmp_path / "new", tmp_path / "exported.json") == 0
    with Project(tmp_path / "new") as new:
        assert export_coco(new, proposals=True) == document
        assert new.people.track(track.id).stated_anatomy == project.people.track(track.id).stated_anatomy


def test_a_table_marks_a_suggested_prosthesis(project, track, tmp_path):
    propose_poses(project, track, [make_wearer()])
    assert run_cli("export", project.folder, tmp_path / "out.csv", "--format", "csv", "--proposals") == 0
    rows = {row["keypoint"]: row for row in csv.DictReader((tmp_path / "out.csv").read_text().splitlines())}
    assert [rows["left_ankle"][key] for key in ("state", "prosthesis", "anatomy_declared")] == [
        "absent",
        "suggested",
        "False",
    ]
    assert rows["right_toe"]["state"] == "visible"


def test_suggestions_and_visibility_come_back_from_a_hand_out(project, track):
    propose(project, track, range(1))
    with open_hand_out(project) as colleague:
        propose_poses(colleague, colleague.people.track(track.id), [make_wearer(hidden=["nose"])])
        merge(project, colleague)
    assert summarise(project, track.id) == "Left leg below knee, with a blade"
    assert read_pose(project, track).state("nose") is PointState.OCCLUDED
