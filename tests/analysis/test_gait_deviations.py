"""What a prosthetist looks for, each on a synthetic walker who has a known amount of it."""

from dataclasses import replace

import numpy as np
import pytest

from limbwise.analysis.gait.angles import compute_joint_angles
from limbwise.core.trajectories import SIDES, Trajectories
from tests.support.synthetic_walker import (
    SEGMENT,
    STANCE,
    STRIDE,
    add_feet,
    analyse_walk,
    film_walk,
    make_walker,
    transform_paths,
)

WALK = add_feet(make_walker(4, 60))
LEFT_PHASE = WALK.times / STRIDE % 1
LEFT_FOOT = ("left_ankle", "left_heel", "left_toe")
UP = np.array([0, 1, 0])
TO_THE_LEFT = np.array([0, 0, -1])


def bump(start, stop):
    """Rise smoothly from 0 to 1 and back, between these fractions of each left stride."""
    return np.sin(np.pi * ((LEFT_PHASE - start) / (stop - start)).clip(0, 1))[:, None] ** 2


def move(names, offset, paths=WALK):
    return replace(paths, points={**paths.points, **{name: paths.points[name] + offset for name in names}})


def both_sides(analysis, measure):
    return [analysis.gait.mean(measure, side) for side in SIDES]


def from_the_side(paths):
    return film_walk(paths, degrees=0, height=1.8)


def from_the_front(paths):
    return film_walk(paths, degrees=90, height=1.8, aside=0.4)


def from_behind(paths):
    return film_walk(paths, degrees=-90, height=1.8, aside=0.4)


SAGITTAL = pytest.mark.parametrize("measure", [analyse_walk, from_the_side])
FRONTAL = pytest.mark.parametrize("measure", [analyse_walk, from_the_front, from_behind])


@SAGITTAL
def test_the_knees_landmarks(measure):
    analysis = measure(WALK)
    knee = compute_joint_angles(WALK)["knee", "left"]
    contact = next(stride.strike for stride in analysis.gait.strides if stride.side == "left")
    expected = {
        "knee_at_contact": np.interp(contact, WALK.times, knee),
        "knee_stance_peak": knee[LEFT_PHASE < 0.36].max(),
        "knee_swing_peak": knee[LEFT_PHASE > STANCE].max(),
    }
    assert {name: analysis.gait.mean(name, "left") for name in expected} == pytest.approx(expected, abs=3)


@SAGITTAL
@pytest.mark.parametrize("pitch", [-12, 20])
def test_the_foots_angle_at_contact(measure, pitch):
    analysis = measure(add_feet(WALK, pitch))
    assert both_sides(analysis, "foot_at_contact") == pytest.approx([pitch, pitch], abs=1)


@SAGITTAL
def test_toe_clearance(measure):
    toe = WALK.points["left_toe"].copy()
    toe[:, 1] = toe[0, 1] + 0.025 * np.minimum(8 * bump(STANCE, 1.08)[:, 0], 1)
    analysis = measure(replace(WALK, points={**WALK.points, "left_toe": toe}))
    assert analysis.gait.mean("toe_clearance", "left") == pytest.approx(2.5, abs=0.3)


@SAGITTAL
def test_vaulting(measure):
    analysis = measure(move(["left_heel"], 0.04 * bump(0.06, 0.56) * UP))
    assert both_sides(analysis, "vaulting") == pytest.approx([4, 0], abs=0.4)


@FRONTAL
def test_step_width(measure):
    assert both_sides(measure(move(LEFT_FOOT, 0.07 * TO_THE_LEFT)), "step_width") == pytest.approx([25, 25], abs=1.5)


@FRONTAL
def test_circumduction(measure):
    analysis = measure(move(LEFT_FOOT, 0.08 * bump(STANCE, 1) * TO_THE_LEFT))
    assert both_sides(analysis, "circumduction") == pytest.approx([8, 0], abs=1.5)


@FRONTAL
@pytest.mark.parametrize("degrees", [8, -6])
def test_pelvic_hike_or_drop(measure, degrees):
    analysis = measure(move(["left_hip"], 0.18 * np.tan(np.radians(degrees)) * bump(0.55, 1.05) * UP))
    assert both_sides(analysis, "pelvic_hike") == pytest.approx([degrees, 0], abs=1)


@FRONTAL
def test_trunk_lean(measure):
    sway = 0.5 * np.tan(np.radians(10)) * bump(0, 0.56) * TO_THE_LEFT
    analysis = measure(move(["left_shoulder", "right_shoulder"], sway))
    assert both_sides(analysis, "trunk_lean") == pytest.approx([10, 0], abs=1)


def make_squatter(flexion, left_less=0.0):
    """Return someone whose knees bend by these degrees at 30 samples a second, and whose trunk leans by a third."""

    def towards(degrees):
        return np.stack([np.sin(np.radians(degrees)), np.cos(np.radians(degrees)), 0 * degrees], 1)

    points = {}
    for side, across, own in (("left", -0.1, flexion * (1 - left_less)), ("right", 0.1, flexion)):
        ankle = np.tile([0, 0.08, across], (len(flexion), 1))
        knee = ankle + SEGMENT * towards(own / 2)
        hip = knee + SEGMENT * towards(-own / 2)
        joints = {"ankle": ankle, "knee": knee, "hip": hip, "shoulder": hip + 0.5 * towards(flexion / 3)}
        points |= {f"{side}_{joint}": path for joint, path in joints.items()}
    return Trajectories(points, 30)


@pytest.mark.parametrize("flatten", [False, True])
def test_squats(flatten):
    seconds = np.arange(0, 12, 1 / 30)
    fall = np.interp(seconds % 4, [0.5, 2, 2.5, 3.5], [0, 1, 1, 0]) * (1 - np.cos(np.radians(45)))
    paths = make_squatter(2 * np.degrees(np.arccos(1 - fall)), left_less=0.1)
    analysis = analyse_walk(transform_paths(paths, lambda path: path * [1, 1, 0], is_2d=True) if flatten else paths)
    assert (len(analysis.repetitions), analysis.gait.cadence) == (3, None)
    for repetition in analysis.repetitions:
        values = repetition.values
        times = [values[name] for name in ("descent_time", "rise_time", "repetition_time")]
        assert times == pytest.approx([0.9 * 1.5, 0.9, 3 - 0.05 * 2.5], abs=0.05)
        expected = {"depth": 26.6, "trunk_lean": 30, "left_knee": 81, "right_knee": 90, "knee_difference": -9}
        assert {name: values[name] for name in expected} == pytest.approx(expected, abs=1)


def test_squats_that_are_filmed_obliquely_have_no_peaks_of_the_nearer_leg():
    flexion = np.interp(np.arange(0, 8, 1 / 30) % 4, [0.5, 1.5, 2.5, 3.5], [0, 90, 90, 0])
    side_on, oblique = (film_walk(make_squatter(flexion, left_less=0.1), degrees) for degrees in (0, 50))
    assert side_on.repetitions[0].values["knee_difference"] == pytest.approx(-9, abs=3)
    assert oblique.repetitions[0].values.keys() & {"left_knee", "right_knee", "knee_difference"} == {"left_knee"}
    assert [bool(oblique.ranges["3D"]["knee", side]) for side in SIDES] == [True, False]
    assert any("left less right" in warning and "Film from the side" in warning for warning in oblique.warnings)


def test_rises_from_a_seat_are_counted_but_not_a_last_descent():
    flexion = np.interp(np.arange(0, 8, 1 / 30) % 4, [0.5, 1.5, 2.5, 3.5], [90, 0, 0, 90])
    first, second = analyse_walk(make_squatter(flexion)).repetitions
    assert ("descent_time" in first.values, "descent_time" in second.values) == (False, True)
    assert first.values["rise_time"] == pytest.approx(second.values["rise_time"], abs=0.01)


def test_a_walk_has_no_repetitions():
    assert analyse_walk(WALK).repetitions == from_the_front(WALK).repetitions == []
