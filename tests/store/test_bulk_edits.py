"""Edits of ranges, poses, masks, tracks and videos. Each must be one undo."""

import shutil

import numpy as np
import pytest

from limbwise.core import mask_tools
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import Origin, PointState
from limbwise.core.mask import Mask
from limbwise.core.skeleton import Limb
from limbwise.errors import LimbwiseError
from limbwise.store.project import Project
from tests.support.helpers import CLIP, CLIPS, export_coco, propose, rectangle_mask, run_cli

BELOW = Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)])


@pytest.fixture
def pair(project, track):
    """Two people: the first in frames 0 to 9, and the second, further right, in 5 to 14."""
    other = project.people.track(project.people.new_track(1))
    propose(project, track, range(10))
    propose(project, other, range(5, 15), shift=100)
    project.labelling("test").place_point(track, 7, "left_knee", (1, 2))
    return track, other


def lefts(project, track):
    return [pose.box and pose.box[0] for pose in (project.poses.for_track(track, frame) for frame in (0, 6, 7, 14))]


@pytest.mark.parametrize(
    "edit",
    [
        lambda p, a, b: p.pose_edits("t").accept([a, b], range(120)),
        lambda p, a, b: p.pose_edits("t").set_state(a, range(3, 9), None, PointState.OCCLUDED),
        lambda p, a, b: p.pose_edits("t").set_state(a, range(3, 30), "nose", PointState.OUTSIDE),
        lambda p, a, b: p.pose_edits("t").mark_absent(a, range(3, 9)),
        lambda p, a, b: p.pose_edits("t").move(a, 2, (500, 1)),
        lambda p, a, b: p.pose_edits("t").copy(a, 8, 7),
        lambda p, a, b: p.pose_edits("t").swap_sides(a, range(10), Limb.LEFT_LEG.joints),
        lambda p, a, b: p.track_edits.split(a, 7),
        lambda p, a, b: p.track_edits.join(b, a),
        lambda p, a, b: p.track_edits.swap(a, b, 7),
        lambda p, a, b: p.people.identify(a, b.person),
        lambda p, a, b: p.people.set_fields(a, {"gender": "female"}),
        lambda p, a, b: p.curation.keep(p.videos.get(1), range(2, 4)),
        lambda p, a, b: p.curation.set_fields(1, {"excluded": "No consent"}),
    ],
)
def test_an_edit_is_one_undo_and_one_redo(project, pair, edit):
    before = export_coco(project, True)
    edit(project, *pair)
    after = export_coco(project, True)
    assert after != before
    project.history.undo()
    assert export_coco(project, True) == before
    project.history.redo()
    assert export_coco(project, True) == after


def test_labels_accepted_in_bulk_say_so_and_replace_no_label(project, pair):
    project.pose_edits("test").accept(pair[:1], range(6, 8))
    points = project.poses.for_track(pair[0], 7).points
    assert [points[name].source.stamp.origin for name in ("nose", "left_knee")] == [
        Origin.ACCEPTED_IN_BULK,
        Origin.PLACED,
    ]
    assert [project.poses.for_track(pair[0], frame).has_proposals for frame in range(5, 9)] == [
        True,
        False,
        False,
        True,
    ]


def test_a_swap_moves_labels_and_proposals_and_outlasts_a_model_run(project, pair):
    track = pair[0]
    project.people.set_anatomy(track, BELOW, "test")
    track, before = project.people.track(track.id), project.poses.for_track(track, 7).placed
    project.pose_edits("test").swap_sides(track, range(6, 8), Limb.LEFT_LEG.joints)
    propose(project, track, range(10))
    pose = project.poses.for_track(track, 7)
    assert (pose.placed["right_knee"], pose.placed["left_knee"]) == ((1, 2), before["right_knee"])
    assert (pose.points["right_knee"].is_label, pose.points["left_knee"].is_label) == (True, False)
    assert pose.placed["right_ankle"] == before["right_ankle"]


def test_tracks_are_exchanged_split_and_joined(project, pair):
    first, second = pair
    project.track_edits.swap(first, second, 7)
    assert (lefts(project, first), lefts(project, second)) == ([40, 40, 140, 140], [None, 140, 40, None])
    assert project.poses.for_track(second, 7).placed["left_knee"] == (1, 2)
    third = project.people.track(project.track_edits.split(first, 7))
    assert (lefts(project, first), lefts(project, third)) == ([40, 40, None, None], [None, None, 140, 140])
    project.track_edits.join(third, second)
    assert (lefts(project, third), project.people.tracks(1)) == ([None, 140, 40, 140], [first, third])
    project.labelling("test").place_point(first, 7, "nose", (1, 1))
    with pytest.raises(LimbwiseError, match="both have labels in frame 7"):
        project.track_edits.join(first, third)


def test_a_blade_has_no_ankle(project, track):
    project.people.set_anatomy(track, BELOW, "test")
    project.prostheses.set(track, Limb.LEFT_LEG, range(5), True, "blade")
    project.prostheses.set(track, Limb.LEFT_LEG, range(5, 9), True, "foot")
    blade, foot = (project.poses.for_track(project.people.track(track.id), frame).points for frame in (0, 5))
    assert foot.keys() - blade.keys() == {"left_device_ankle", "left_heel", "left_toe"}


def test_only_kept_segments_are_exported(project, pair):
    video = project.videos.get(1)
    project.curation.keep(video, range(2, 6))
    project.curation.keep(video, range(12, 40))
    project.curation.drop(video, range(3, 5))
    assert [image["frame_index"] for image in export_coco(project, True)["images"]] == [2, 5, 12, 13, 14]
    with pytest.raises(LimbwiseError, match="Exclude it"):
        project.curation.drop(video, range(120))


def test_mask_tools():
    ring, speck = rectangle_mask(10, 10, 50, 50).without(rectangle_mask(20, 20, 30, 30)), rectangle_mask(70, 70, 72, 72)
    assert mask_tools.fill_holes(ring) == rectangle_mask(10, 10, 50, 50)
    assert mask_tools.remove_specks(Mask.union([ring, speck])) == ring
    assert mask_tools.draw_stroke([(2, 20), (30, 20)], 5, (100, 100)).box == (0, 15, 36, 26)
    assert mask_tools.draw_stroke([(20, 20)], 5, (100, 100)).area == pytest.approx(np.pi * 25, rel=0.15)
    assert not mask_tools.draw_stroke([(-20, 20)], 5, (100, 100))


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
