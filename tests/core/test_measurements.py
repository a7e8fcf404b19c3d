"""Angles and lengths on the picture, against figures whose answers are known."""

import pytest

from limbwise.core.joint_angles import measure_joint_angles
from limbwise.core.labels import PointProposal, PointState
from limbwise.core.measurements import trace_angle, trace_distance
from limbwise.core.pose import Point, Pose, Track

FACING_RIGHT = {"left_ear": (0, -130), "nose": (25, -130), "left_shoulder": (0, -100), "left_hip": (0, 0)}


def measure(places, mirror=1):
    places = {name: (mirror * x, y) for name, (x, y) in {**FACING_RIGHT, **places}.items()}
    points = {name: Point(PointState.VISIBLE, xy, PointProposal(xy, 0.9, 1, "made-up")) for name, xy in places.items()}
    pose = Pose(Track(1, "", 1, None, loose=False), 0, {}, points, {}, None)
    return {angle.joint: round(angle.degrees) for angle in measure_joint_angles(pose)}


@pytest.mark.parametrize("mirror", [1, -1])
def test_flexion_is_positive_whichever_way_the_person_faces(mirror):
    leg = {"left_knee": (50, 50), "left_ankle": (50, 120), "left_heel": (45, 130), "left_toe": (75, 100)}
    arm = {"left_elbow": (0, -50), "left_wrist": (40, -50)}
    assert measure(leg | arm, mirror) == {"left_hip": 45, "left_knee": 45, "left_ankle": 45, "left_elbow": 90}
    assert measure({"left_knee": (-50, 50), "left_ankle": (-50, 120)}, mirror) == {"left_hip": -45, "left_knee": -45}


def test_a_prosthesis_and_a_residual_limb_count_as_segments():
    assert measure({"above_left_knee_end": (30, 30)}) == {"left_hip": 45}
    prosthesis = {"left_device_knee": (0, 60), "left_device_ankle": (-60, 60)}
    assert measure(prosthesis) == {"left_hip": 0, "left_device_knee": 90}


def test_an_angle_has_no_sign_from_the_front():
    assert measure({"nose": (1, -130), "left_knee": (-50, 50)}) == {"left_hip": 45}


def test_free_angles_and_distances():
    assert trace_angle((10, 0), (0, 0), (-10, -10))[-1].caption == "135°"
    assert trace_distance((0, 0), (30, 40), None)[0].caption == "50 px"
    assert trace_distance((0, 0), (30, 40), 0.004)[0].caption == "20.0 cm"
