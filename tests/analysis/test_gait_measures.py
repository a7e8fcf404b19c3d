"""Spatiotemporal measures and their warnings, on a synthetic walker and on events worked by hand."""

from functools import partial

import numpy as np
import pytest

from limbwise.analysis.gait.analysis import analyse_gait
from limbwise.analysis.gait.trial import GaitTrial
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import SIDES, GaitEvent
from tests.support.synthetic_walker import (
    SPEED,
    STRIDE,
    analyse_walk,
    film_side_on,
    make_walker,
    replace_points,
    roll_over_toes,
    select_events,
    transform_paths,
    turn_paths,
)

WALK = make_walker()
ANALYSIS = analyse_walk(WALK)
BELOW_RIGHT_KNEE = Anatomy.from_levels([(Limb.RIGHT_LEG, Level.BELOW)])


def analyse_film(paths=WALK, **scale):
    return analyse_walk(paths, paths_2d=film_side_on(paths), **scale)


def has_warning(analysis, words):
    return any(words in warning for warning in analysis.warnings)


def test_cadence_and_symmetry_are_the_walkers():
    assert ANALYSIS.gait.cadence == pytest.approx(120 / STRIDE, abs=0.5)
    assert ANALYSIS.gait.symmetry("step_time", "left") == pytest.approx(100, abs=1)


@pytest.mark.parametrize("side", SIDES)
def test_times_lengths_and_speed_are_the_walkers(side):
    truth = {"stride_time": STRIDE, "step_time": STRIDE / 2, "step_length": SPEED * STRIDE / 2, "speed": SPEED}
    assert {measure: ANALYSIS.gait.mean(measure, side) for measure in truth} == pytest.approx(truth, abs=0.01)


def analyse_rolling_walk(stance):
    return analyse_walk(make_walker(4, ankle_travel=partial(roll_over_toes, stance=stance)))


def test_stance_and_swing_are_the_walkers():
    gait = analyse_rolling_walk(stance=0.6).gait
    assert [gait.mean(phase, side) for side in SIDES for phase in ("stance", "swing")] == pytest.approx(
        [60, 40] * 2, abs=2
    )


@pytest.mark.parametrize("stance", [0.56, 0.6, 0.66])
def test_toe_off_follows_an_early_or_a_late_one(stance):
    offs = select_events(analyse_rolling_walk(stance), ["left"], ["off"])
    assert np.array(offs) / STRIDE % 1 == pytest.approx(stance, abs=0.01)


@pytest.mark.parametrize("side", SIDES)
def test_double_support_is_the_overlap_of_the_two_stances(side):
    stance = ANALYSIS.gait.mean("stance", side)
    assert ANALYSIS.gait.mean("double_support", side) == pytest.approx(2 * stance - 100, abs=0.5)


def test_strides_worked_by_hand():
    events = [
        (1, "left", "strike"),
        (1.1, "right", "off"),
        (1.7, "right", "strike"),
        (1.9, "left", "off"),
        (2.2, "left", "strike"),
        (2.35, "right", "off"),
        (2.9, "right", "strike"),
    ]
    standing = transform_paths(WALK, lambda path: path * 0 + path[0])
    placed = [GaitEvent(*event, is_set=True) for event in events]
    trial = GaitTrial("P-01", "First visit", BELOW_RIGHT_KNEE, {Limb.RIGHT_LEG: True}, standing, placed_events=placed)
    analysis = analyse_gait(trial)
    gait = analysis.gait
    expected = {"stance": 75, "double_support": 75 + 100 * 0.65 / 1.2 - 100, "step_time": 0.5}
    assert {measure: gait.mean(measure, "left") for measure in expected} == pytest.approx(expected)
    assert gait.symmetry("step_time", analysis.prosthetic_side) == pytest.approx(140)
    assert gait.cadence == pytest.approx(100)
    assert gait.standard_deviation("stance", "left") is None


@pytest.mark.parametrize(
    "ground", [SPEED * WALK.times, 0.7 * WALK.times + 0.1 * np.sin(WALK.times)], ids=["treadmill", "pan"]
)
def test_a_treadmill_or_a_panning_camera_changes_nothing(ground):
    analysis = analyse_walk(transform_paths(WALK, lambda path: path - ground[:, None] * [1, 0, 0]))
    assert select_events(analysis) == pytest.approx(select_events(ANALYSIS), abs=0.002)
    assert analysis.gait.overall("speed") == pytest.approx(SPEED, abs=0.03)
    assert ANALYSIS.gait.is_ground_still
    assert not analysis.gait.is_ground_still


def test_a_single_stride_gives_a_cadence_and_a_warning():
    analysis = analyse_walk(make_walker(1.45, start=0.93))
    assert analysis.gait.cadence == pytest.approx(120 / STRIDE, abs=2)
    assert has_warning(analysis, "whole stride")


@pytest.mark.parametrize("point", ["right_device_ankle", "right_leg_device_tip"])
def test_a_prosthesis_steps_as_a_foot_does(point):
    paths = replace_points(WALK, "right_ankle", **{point: WALK.points["right_ankle"]})
    analysis = analyse_walk(paths, BELOW_RIGHT_KNEE, {Limb.RIGHT_LEG: True})
    assert select_events(analysis) == pytest.approx(select_events(ANALYSIS), abs=0.03)  # A tip is timed as a toe.
    assert analysis.side_title("right") == "Right (prosthesis)"


def test_a_residual_limb_without_a_prosthesis_takes_no_steps():
    paths = replace_points(WALK, "right_ankle", below_right_knee_end=WALK.points["right_ankle"])
    analysis = analyse_walk(paths, BELOW_RIGHT_KNEE, {Limb.RIGHT_LEG: False})
    assert select_events(analysis, ["right"]) == []
    assert analysis.gait.cadence == pytest.approx(60 / STRIDE, abs=0.5)


def test_a_video_without_a_scale_has_no_speed():
    analysis = analyse_film()
    assert analysis.gait.overall("speed") is None
    assert has_warning(analysis, "height")


def test_a_video_is_scaled_by_a_line_or_by_the_persons_height():
    assert analyse_film(metres_per_pixel=1 / 250).gait.overall("speed") == pytest.approx(SPEED, abs=0.01)
    assert analyse_film(height=1.8).gait.overall("speed") == pytest.approx(SPEED, abs=0.02)


def test_a_video_from_the_front_is_measured_in_3d_and_has_no_speed():
    analysis = analyse_film(turn_paths(WALK, -80), height=1.8)
    assert analysis.space == "3D"
    assert round(analysis.view_degrees) == 80
    assert analysis.gait.overall("speed") is None
    assert has_warning(analysis, "not seen from the side")
