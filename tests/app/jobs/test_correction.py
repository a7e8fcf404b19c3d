"""Propagation and quality flags, on a real frame that is moved along a known path."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from limbwise.analysis.quality.checks import MIN_VISITED_WEIGHT, flag_poses, rank_flags
from limbwise.app.jobs.correction.propagate import propagate_labels
from limbwise.app.jobs.correction.requests import PropagateRequest
from limbwise.app.jobs.videos.requests import SceneCutsRequest
from limbwise.app.jobs.videos.scene_cuts import find_cuts
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import BODY, MaskProposal, PointProposal, PointState
from limbwise.core.pose import Person, PoseRecord, Track, build_pose
from limbwise.core.skeleton import Limb
from limbwise.video.source import open_source
from tests.support.helpers import finish, read_frames, rectangle_mask, save_folder
from tests.support.wearers import make_wearer

SHIFTS = np.column_stack([40 * np.sin(np.arange(24) / 3), 2 * np.arange(24)]).round()
KNEE = np.array([115, 330]) + SHIFTS


@pytest.fixture
def swaying_track(project, sample, tmp_path):
    """Frames 0 to 19 sway, and then there is a cut to another scene."""
    picture = read_frames(sample, [107])[0][480:990, 840:1120]
    pictures = [cv2.warpAffine(picture, np.column_stack([np.eye(2), shift]), (280, 510)) for shift in SHIFTS]
    pictures[20:] = [255 - later for later in pictures[20:]]
    video = project.videos.add(finish(open_source(save_folder(tmp_path / "video", pictures))))
    return project.people.track(project.people.new_track(video.id))


def propagate_from(project, track, frame):
    points = finish(propagate_labels(PropagateRequest(project.folder, track.id, frame, ("left_knee",))))
    project.labelling("test").store_propagated(track, points, project.history.latest())
    return {
        frame: point.place
        for frame in range(24)
        if (point := project.poses.for_track(track, frame).points["left_knee"]).place
    }


def test_a_point_follows_the_picture_between_its_labels_and_stops_at_a_cut(project, swaying_track):
    for frame in (1, 16):
        project.labelling("test").place_point(swaying_track, frame, "left_knee", tuple(KNEE[frame]))
        places = propagate_from(project, swaying_track, frame)
    assert list(places) == list(range(20))
    assert np.abs(np.array(list(places.values())) - KNEE[:20]).max() < 3


def test_an_occluded_label_spreads_its_state(project, swaying_track):
    for frame in (1, 16):
        project.labelling("test").place_point(swaying_track, frame, "left_knee", tuple(KNEE[frame]))
    project.labelling("test").set_state(swaying_track, 1, "left_knee", PointState.OCCLUDED)
    propagate_from(project, swaying_track, 1)
    states = [project.poses.for_track(swaying_track, frame).state("left_knee") for frame in (0, 2, 15)]
    assert states == [PointState.OCCLUDED, PointState.OCCLUDED, PointState.VISIBLE]


def test_the_scene_cut_is_found(project, swaying_track):
    assert finish(find_cuts(SceneCutsRequest(project.folder, swaying_track.video))) == [20]


def test_propagation_stops_at_a_span_marked_outside(project, swaying_track):
    project.pose_edits("test").set_state(swaying_track, range(8, 10), "left_knee", PointState.OUTSIDE)
    project.labelling("test").place_point(swaying_track, 4, "left_knee", tuple(KNEE[4]))
    assert list(propagate_from(project, swaying_track, 4)) == list(range(8))


def test_propagated_points_go_with_their_label(project, swaying_track):
    project.labelling("test").place_point(swaying_track, 4, "left_knee", tuple(KNEE[4]))
    assert len(propagate_from(project, swaying_track, 4)) > 1
    project.labelling("test").set_state(swaying_track, 4, "left_knee", PointState.UNLABELLED)
    assert propagate_from(project, swaying_track, 4) == {}


def standing_pose(frame, anatomy, shift=0, score=0.9, **moved):
    heights = {"shoulder": 60, "elbow": 120, "wrist": 180, "hip": 190, "knee": 290, "ankle": 390}
    places = {f"{side}_{joint}": (x, y) for joint, y in heights.items() for side, x in (("left", 140), ("right", 60))}
    points = {name: PointProposal(place, score, 1, "made-up") for name, place in (places | moved).items()}
    stored = PoseRecord(
        {}, points, {}, {BODY: MaskProposal(rectangle_mask(shift, 0, 200 + shift, 420), 1, "made-up")}, {}, None
    )
    return build_pose(Track(1, "", 1, Person(1, "", "", anatomy), loose=False), frame, (999, 999), stored)


@pytest.mark.parametrize(
    ("fault", "frames", "reason"),
    [
        ({"score": 0.1}, range(60), "has a low score"),
        ({"left_shoulder": (190, 60)}, range(30, 38), "Left shoulder jumps"),
        ({"left_wrist": (60, 180), "right_wrist": (140, 180)}, range(30, 34), "seems swapped"),
        ({"right_ankle": (60, 470)}, range(60), "Right ankle is off the person's mask"),
        ({"below_left_knee_end": (140, 415)}, range(60), "lies beyond where the whole limb would reach"),
        ({"shift": 55}, range(30, 31), "The mask jumps"),
    ],
)
def test_each_kind_of_fault_is_named(fault, frames, reason):
    anatomy = Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)])
    flags = {
        flag.frame: flag
        for flag in flag_poses([standing_pose(n, anatomy, **(fault if n in frames else {})) for n in range(60)])
    }
    assert reason in flags[frames[len(frames) // 2]].reason
    assert all(flags[frame].weight >= 1 for frame in frames)
    assert all(flags[frame].weight < 1 for frame in range(28) if frame not in frames)


def test_a_bone_that_grows_without_a_jump_is_noticed():
    stretch = [60 * np.exp(-(((frame - 30) / 4) ** 2)) for frame in range(60)]
    flags = flag_poses(
        [standing_pose(frame, Anatomy(), left_wrist=(140, 180 + more)) for frame, more in enumerate(stretch)]
    )
    assert (flags[30].reason, flags[30].weight > 1) == ("Left wrist is on a bone that changes length", True)


def make_wearer_pose(frame, **scores):
    wearer = make_wearer(kind="foot", hidden=["below_left_knee_end", "nose"])
    points = {name: replace(point, score=scores.get(name, 0.9)) for name, point in wearer.points.items()}
    person = Person(1, "", "", Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)]))
    stored = PoseRecord({}, points, {}, wearer.masks, {Limb.LEFT_LEG: True}, None)
    return build_pose(Track(1, "", 1, person, loose=False), frame, (999, 999), stored)


def test_an_end_in_a_socket_and_a_hidden_face_are_not_doubted_for_their_scores():
    flags = flag_poses([make_wearer_pose(frame, below_left_knee_end=0.05, nose=0.05) for frame in range(20)])
    assert max(flag.weight for flag in flags) < MIN_VISITED_WEIGHT


def test_the_middle_of_a_long_doubt_comes_first_also_on_a_prosthesis():
    scores = {frame: {"left_device_ankle": 0.05} for frame in range(30, 51)} | {10: {"right_wrist": 0.01}}
    first = rank_flags(flag_poses([make_wearer_pose(frame, **scores.get(frame, {})) for frame in range(70)]))[0]
    assert (first.frame, first.point, first.weight > 1) == (40, "left_device_ankle", True)
