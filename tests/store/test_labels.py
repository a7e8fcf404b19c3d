"""How labels, proposals, anatomy and prostheses combine into a pose."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import BODY, Origin, PointState
from limbwise.core.skeleton import Limb
from limbwise.errors import LimbwiseError
from limbwise.video.source import open_source
from tests.support.helpers import CLIPS, finish, propose, rectangle_mask

BELOW_KNEE = Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)])


def read_pose(project, track, frame=0, proposals=True):
    return project.poses.for_track(project.people.track(track.id), frame, proposals=proposals)


def test_a_label_goes_before_a_proposal_and_no_run_changes_it(project, track):
    propose(project, track, [0])
    project.labelling("A").place_point(track, 0, "nose", (1.5, 2.5))
    label = read_pose(project, track).points["nose"]
    propose(project, track, [0], shift=30)
    assert read_pose(project, track).points["nose"] == label
    assert (label.place, label.source.provenance.annotator, label.source.provenance.origin) == (
        (1.5, 2.5),
        "A",
        Origin.PLACED,
    )
    assert read_pose(project, track).points["left_eye"].place == (90, 25)
    assert list(read_pose(project, track, proposals=False).placed) == ["nose"]


def test_the_five_states_stay_distinct(project, track):
    project.people.set_anatomy(track, BELOW_KNEE, "A")
    track = project.people.track(track.id)
    labels = project.labelling("A")
    labels.place_point(track, 0, "nose", (5, 5))
    labels.place_point(track, 0, "left_eye", (6, 5))
    labels.set_state(track, 0, "left_eye", PointState.OCCLUDED)
    labels.set_state(track, 0, "right_eye", PointState.OUTSIDE)
    names = ["nose", "left_eye", "right_eye", "left_ear", "left_ankle"]
    assert [read_pose(project, track).state(name) for name in names] == list(PointState)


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
    before = [read_pose(project, track, frame).points for frame in range(3)]
    project.people.set_anatomy(track, BELOW_KNEE, "A")
    for frame in range(3):
        assert "left_ankle" not in read_pose(project, track, frame).points
        assert "below_left_knee_end" in read_pose(project, track, frame).placed
    project.people.set_anatomy(track, Anatomy(declared=True), "B")
    assert [read_pose(project, track, frame).points for frame in range(3)] == before
    assert project.people.confirmed_by(track.person.id) == ["B"]


def test_a_person_has_one_anatomy_in_all_videos(project, track):
    other = project.videos.add(finish(open_source(CLIPS / "h264.mkv")))
    second = project.people.new_track(other.id, track.person.id)
    project.people.set_anatomy(track, BELOW_KNEE, "A")
    assert project.people.track(second).anatomy == BELOW_KNEE


def test_a_prosthesis_joins_the_mask_and_box_only_while_it_is_worn(project, track):
    propose(project, track, range(2), left_leg=rectangle_mask(60, 150, 70, 175))
    project.people.set_anatomy(track, BELOW_KNEE, "A")
    project.prostheses.set(track, Limb.LEFT_LEG, range(1, 120), worn=True)
    assert [read_pose(project, track, frame).box for frame in range(2)] == [(40, 10, 90, 150), (40, 10, 90, 175)]
    assert read_pose(project, track, 1).mask.area == 50 * 140 + 10 * 25
    project.people.set_anatomy(track, Anatomy(declared=True), "A")
    assert list(read_pose(project, track, 1).parts) == [BODY]


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12), st.sampled_from([True, False, None])), max_size=8))
def test_prosthesis_ranges_act_like_a_value_for_each_frame(project, track, changes):
    track = project.people.track(project.people.new_track(track.video))
    expected = [None] * 12
    for start, stop, worn in changes:
        project.prostheses.set(track, Limb.LEFT_ARM, range(start, stop), worn)
        expected = [worn if start <= frame < stop else old for frame, old in enumerate(expected)]
    assert [read_pose(project, track, frame).worn[Limb.LEFT_ARM] for frame in range(12)] == expected


def test_saying_that_someone_is_not_there_hides_their_proposals(project, track):
    propose(project, track, range(2))
    project.labelling("A").clear_mask(track, 0, BODY)
    assert read_pose(project, track).is_empty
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


def test_a_blade_has_no_ankle(project, track):
    project.people.set_anatomy(track, BELOW_KNEE, "test")
    project.prostheses.set(track, Limb.LEFT_LEG, range(5), worn=True, kind="blade")
    project.prostheses.set(track, Limb.LEFT_LEG, range(5, 9), worn=True, kind="foot")
    blade, foot = (project.poses.for_track(project.people.track(track.id), frame).points for frame in (0, 5))
    assert foot.keys() - blade.keys() == {"left_device_ankle", "left_heel", "left_toe"}
