"""Edits of ranges, poses, tracks and segments. Each must be one undo."""

import pytest

from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import Origin, PointState
from limbwise.core.skeleton import Limb
from limbwise.errors import LimbwiseError
from tests.support.helpers import export_coco, propose

BELOW_KNEE = Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)])


@pytest.fixture
def pair(project, track):
    """Two people: the first in frames 0 to 9, and the second, further right, in 5 to 14."""
    project.sharing.set_shared_names(["gender"])  # So that an export shows a change to it.
    other = project.people.track(project.people.new_track(1))
    propose(project, track, range(10))
    propose(project, other, range(5, 15), shift=100)
    project.labelling("test").place_point(track, 7, "left_knee", (1, 2))
    return track, other


def left_edges(project, track):
    return [pose.box and pose.box[0] for pose in (project.poses.for_track(track, frame) for frame in (0, 6, 7, 14))]


@pytest.mark.parametrize(
    "edit",
    [
        lambda project, first, second: project.pose_edits("t").accept([first, second], range(120)),
        lambda project, first, second: project.pose_edits("t").set_state(first, range(3, 9), None, PointState.OCCLUDED),
        lambda project, first, second: project.pose_edits("t").set_state(
            first, range(3, 30), "nose", PointState.OUTSIDE
        ),
        lambda project, first, second: project.pose_edits("t").mark_absent(first, range(3, 9)),
        lambda project, first, second: project.pose_edits("t").move(first, 2, (500, 1)),
        lambda project, first, second: project.pose_edits("t").copy(first, 8, 7),
        lambda project, first, second: project.pose_edits("t").swap_sides(first, range(10), Limb.LEFT_LEG.joints),
        lambda project, first, second: project.track_edits.split(first, 7),
        lambda project, first, second: project.track_edits.join(second, first),
        lambda project, first, second: project.track_edits.swap(first, second, 7),
        lambda project, first, second: project.people.identify(first, second.person),
        lambda project, first, second: project.people.set_fields(first, {"gender": "female"}),
        lambda project, first, second: project.curation.keep(project.videos.get(1), range(2, 4)),
        lambda project, first, second: project.curation.set_fields(1, {"excluded": "No consent"}),
    ],
)
def test_an_edit_is_one_undo_and_one_redo(project, pair, edit):
    before = export_coco(project, proposals=True)
    edit(project, *pair)
    after = export_coco(project, proposals=True)
    assert after != before
    project.history.undo()
    assert export_coco(project, proposals=True) == before
    project.history.redo()
    assert export_coco(project, proposals=True) == after


def test_labels_accepted_in_bulk_say_so_and_replace_no_label(project, pair):
    project.pose_edits("test").accept(pair[:1], range(6, 8))
    points = project.poses.for_track(pair[0], 7).points
    assert [points[name].source.provenance.origin for name in ("nose", "left_knee")] == [
        Origin.ACCEPTED_IN_BULK,
        Origin.PLACED,
    ]
    assert [project.poses.for_track(pair[0], frame).has_proposals for frame in range(5, 9)] == [
        True,
        False,
        False,
        True,
    ]


def test_swapping_sides_moves_labels_and_proposals_and_outlasts_a_model_run(project, pair):
    track = pair[0]
    project.people.set_anatomy(track, BELOW_KNEE, "test")
    before = project.poses.for_track(track, 7).placed
    track = project.people.track(track.id)
    project.pose_edits("test").swap_sides(track, range(6, 8), Limb.LEFT_LEG.joints)
    propose(project, track, range(10))
    pose = project.poses.for_track(track, 7)
    assert (pose.placed["right_knee"], pose.placed["left_knee"]) == ((1, 2), before["right_knee"])
    assert (pose.points["right_knee"].is_label, pose.points["left_knee"].is_label) == (True, False)
    assert pose.placed["right_ankle"] == before["right_ankle"]


def test_tracks_are_swapped_from_a_frame_on(project, pair):
    first, second = pair
    project.track_edits.swap(first, second, 7)
    assert (left_edges(project, first), left_edges(project, second)) == ([40, 40, 140, 140], [None, 140, 40, None])
    assert project.poses.for_track(second, 7).placed["left_knee"] == (1, 2)


def test_a_track_is_split_and_joined_to_another(project, pair):
    first, second = pair
    project.track_edits.swap(first, second, 7)
    third = project.people.track(project.track_edits.split(first, 7))
    assert (left_edges(project, first), left_edges(project, third)) == ([40, 40, None, None], [None, None, 140, 140])
    project.track_edits.join(third, second)
    assert (left_edges(project, third), project.people.tracks(1)) == ([None, 140, 40, 140], [first, third])


def test_tracks_that_are_both_labelled_in_a_frame_are_not_joined(project, pair):
    first, second = pair
    project.labelling("test").place_point(second, 7, "nose", (1, 1))
    with pytest.raises(LimbwiseError, match="both have labels in frame 7"):
        project.track_edits.join(first, second)


def test_only_kept_segments_are_exported(project, pair):
    video = project.videos.get(1)
    project.curation.keep(video, range(2, 6))
    project.curation.keep(video, range(12, 40))
    project.curation.drop(video, range(3, 5))
    assert [image["frame_index"] for image in export_coco(project, proposals=True)["images"]] == [2, 5, 12, 13, 14]
    with pytest.raises(LimbwiseError, match="Exclude it"):
        project.curation.drop(video, range(120))
