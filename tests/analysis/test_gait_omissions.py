"""A gait figure is right, or it is left out with its reason, in every output."""

import csv
from dataclasses import replace

import numpy as np
import pytest

from limbwise.analysis.gait import summary
from limbwise.analysis.gait.analysis import analyse_gait
from limbwise.analysis.gait.angles import ANGLE_LIMITS, compute_joint_angles
from limbwise.analysis.gait.confusion import drop_shared_events
from limbwise.analysis.gait.filtering import retime
from limbwise.analysis.gait.trial import PointOriginCounts
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import SIDES, GaitEvent, Trajectories
from tests.support.synthetic_walker import (
    SPEED,
    STRIDE,
    add_feet,
    analyse_walk,
    film_walk,
    make_walker,
    select_events,
    transform_paths,
)

WALK = make_walker(4)
TRUE_KNEE = compute_joint_angles(WALK)["knee", "left"]


def change(paths=WALK, **points):
    return replace(paths, points={name: path for name, path in {**paths.points, **points}.items() if path is not None})


def find_reason(analysis, name, side="left"):
    for omission in summary.to_json_data(analysis)["left_out"]:
        if any((figure["name"], figure["side"]) == (name, side) for figure in omission["figures"]):
            assert omission["advice"]
            return omission["reason"]
    return None


def read_csv(text):
    return list(csv.DictReader(text.splitlines()))


def test_a_wild_point_counts_for_nothing():
    ankle = WALK.points["left_ankle"].copy()
    ankle[50:53] = WALK.points["left_hip"][50:53] + np.array([0.5, 0, 0])
    ankle[80:90] = WALK.points["left_hip"][80:90] + np.array([0.5, 0, 0])
    knee = analyse_walk(change(left_ankle=ankle)).angles["3D"]["knee", "left"]
    assert np.flatnonzero(np.isnan(knee)).tolist() == list(range(80, 90))
    assert np.nanmax(abs(knee - TRUE_KNEE)) < 10


def test_an_angle_that_is_often_impossible_is_left_out_whole():
    shoulder, elbow = WALK.points["right_shoulder"], WALK.points["right_elbow"]
    wrist = WALK.points["right_wrist"].copy()
    wrist[::2] = (2 * elbow - shoulder - [0.3, 0, 0])[::2]
    analysis = film_walk(change(right_wrist=wrist), degrees=0)
    assert "no body can" in find_reason(analysis, "elbow", "right")
    assert not any(row["Angle"] == "Elbow flexion" for row in summary.to_json_data(analysis)["angles"])
    rows = read_csv(summary.format_series_csv(analysis))
    assert {row["right_elbow_2d"] for row in rows} == {""}
    assert any("elbow flexion in 2d: the points often" in row["left_out"].lower() for row in rows)


def test_hidden_points_give_no_angle_but_lose_no_stride():
    analysis = analyse_walk(WALK, hidden={"left_knee": WALK.times % 1 < 0.4})
    assert "hidden" in find_reason(analysis, "knee")
    assert len(analysis.gait.strides) == len(analyse_walk(WALK).gait.strides)
    assert "hidden" in find_reason(film_walk(WALK, degrees=0), "elbow")  # The far arm.


def test_an_arm_that_circles_stays_within_one_turn():
    turn = np.linspace(0, 4 * np.pi, len(WALK))
    elbow = WALK.points["left_shoulder"] + 0.3 * np.stack([np.sin(turn), -np.cos(turn), 0 * turn], 1)
    analysis = analyse_walk(change(left_wrist=None, left_elbow=elbow))
    angle = analysis.angles["3D"]["shoulder", "left"]
    assert (angle.min(), angle.max()) == pytest.approx(ANGLE_LIMITS["shoulder"], abs=6)
    assert analysis.ranges["3D"]["shoulder", "left"].peak_speed == pytest.approx(720 / 4, abs=10)


def test_perspective_does_not_lengthen_the_near_legs_step():
    """The walker stays on one side of the picture, where the near foot seems further out than the far one."""
    narrow = change(**{f"{side}_ankle": WALK.points[f"{side}_ankle"] * [1, 1, 0.55] for side in SIDES})
    gait = film_walk(narrow, degrees=0, height=1.8, aside=2).gait
    assert gait.symmetry("step_length", "left") == pytest.approx(100, abs=3)


@pytest.mark.parametrize("degrees", [0, 12, -12])
def test_a_wrong_guess_at_the_hidden_hip_does_not_part_the_knees(degrees):
    analysis = film_walk(change(left_hip=WALK.points["left_hip"] + [0.06, 0, 0]), degrees)
    left, right = (analysis.gait.mean("knee_swing_peak", side) for side in SIDES)
    assert left == pytest.approx(right, abs=1.5)
    assert analysis.view_degrees == pytest.approx(abs(degrees), abs=3)


def test_a_course_across_the_picture_overrules_a_3d_pose_that_seems_turned():
    trial = replace(film_walk(WALK, 0).trial, paths_3d=film_walk(WALK, 35).trial.paths_3d)
    assert analyse_gait(trial).space == "2D"


def test_passes_in_both_directions_cancel_a_near_legs_bias():
    def bend_knee(side):
        return change(**{f"{side}_knee": WALK.points[f"{side}_knee"] + [0.03, 0, 0]})

    there = bend_knee("right")
    back = transform_paths(bend_knee("left"), lambda path: path * [-1, 1, -1] + [5, 0, 0])
    gap = np.full((15, 3), np.nan)
    passes = Trajectories(
        {name: np.vstack([there.points[name], gap, back.points[name][:85]]) for name in WALK.points}, 30
    )
    one_way, both_ways = (film_walk(paths, degrees=0).gait for paths in (there, passes))
    assert one_way.mean("knee_swing_peak", "right") - one_way.mean("knee_swing_peak", "left") > 4
    assert both_ways.mean("knee_swing_peak", "right") == pytest.approx(both_ways.mean("knee_swing_peak", "left"), abs=1)


@pytest.mark.parametrize("slowdown", [2, 4, 8])
def test_slow_motion_is_not_timed_until_its_rate_is_given(slowdown):
    slow = retime(make_walker(4, 30 * slowdown), 1 / slowdown)
    analysis = analyse_walk(slow)
    data = summary.to_json_data(analysis)
    assert data["cadence"] is None
    assert not {"stride_time", "speed"} & data["left"].keys()
    assert {row["Top speed, °/s"] for row in data["angles"]} == {None}
    assert "slow motion" in find_reason(analysis, "cadence")
    cadence = read_csv(summary.format_measures_csv(analysis))[0]
    assert (cadence["measure"], cadence["mean"]) == ("cadence", "")
    assert "--capture-rate" in cadence["left_out"]
    assert analyse_walk(slow, is_rate_stated=True).gait.cadence == pytest.approx(120 / STRIDE / slowdown, rel=0.01)


def test_one_stride_gives_a_cadence_with_its_count():
    analysis = film_walk(make_walker(1.45, start=0.93), degrees=0)
    assert summary.to_json_data(analysis)["left"]["cadence"] == {
        "mean": pytest.approx(109, abs=3),
        "sd": None,
        "count": 1,
    }
    assert " (1)" in summary.format_text(analysis).splitlines()[2]


def test_each_view_leaves_out_what_it_cannot_show():
    side, front = (film_walk(WALK, degrees=degrees, height=1.8) for degrees in (0, 90))
    assert "front or behind" in find_reason(side, "step_width")
    for name in ("speed", "stance", "knee_swing_peak", "knee"):
        assert (find_reason(side, name), find_reason(front, name)) == (None, "The person is not seen from the side.")
    assert front.gait.cadence == pytest.approx(120 / STRIDE, abs=1)
    assert "no scale" in find_reason(film_walk(WALK, degrees=0), "speed")
    assert "24 frames" in find_reason(film_walk(make_walker(4, 12), degrees=0), "stance")


def test_a_leg_of_unknown_status_counts_if_it_is_seen_stepping():
    anatomy = Anatomy.from_levels([(Limb.RIGHT_LEG, Level.BELOW)])
    stepping = change(right_ankle=None)
    hanging = change(stepping, right_knee=WALK.points["right_hip"] - [0, 0.45, 0])
    unseen = change(stepping, right_knee=None)
    cadences = [analyse_walk(paths, anatomy).gait.cadence for paths in (stepping, hanging, unseen)]
    assert cadences == [pytest.approx(120 / STRIDE, abs=0.5), pytest.approx(60 / STRIDE, abs=0.5), None]
    assert "other leg" in find_reason(analyse_walk(unseen, anatomy), "cadence")


def test_a_slow_pan_is_taken_out_even_without_a_background():
    panned = transform_paths(WALK, lambda path: path - 0.2 * SPEED * WALK.times[:, None] * [1, 0, 0])
    assert analyse_walk(panned).gait.overall("speed") == pytest.approx(SPEED, abs=0.02)


def test_double_support_agrees_with_the_stances():
    off = [event for event in analyse_walk(WALK).events if event.kind == "off"][-2]
    gait = analyse_walk(WALK, placed_events=[GaitEvent(off.time + 0.15, off.side, "off", is_set=True)]).gait
    overlap = gait.mean("stance", "left") + gait.mean("stance", "right") - 100
    assert [gait.mean("double_support", side) for side in SIDES] == pytest.approx([overlap, overlap])


UNCHECKED = PointOriginCounts(placed=0, accepted=0, proposed=1000, doubtful=0)


def test_a_proposed_foot_that_was_not_followed_gives_no_figures():
    analysis = film_walk(add_feet(WALK), 0, proposed_feet=["left"], height=1.7)
    for name in ("ankle", "foot_at_contact", "toe_clearance"):
        assert "could not be followed" in find_reason(analysis, name)
        assert find_reason(analysis, name, "right") is None


def test_a_followed_ankle_whose_extremes_vary_between_strides_has_no_range():
    feet = add_feet(WALK, np.where(WALK.times // STRIDE == 2, -25, 0))
    assert "vary too much" in find_reason(film_walk(feet, 0, followed_feet=SIDES), "ankle")
    assert find_reason(film_walk(add_feet(WALK), 0, followed_feet=SIDES), "ankle") is None
    assert find_reason(film_walk(feet, 0), "ankle") is None


def test_an_unchecked_knee_whose_peak_varies_between_strides_has_no_peak_or_range():
    hip, knee, ankle = (WALK.points[f"left_{joint}"] for joint in ("hip", "knee", "ankle"))
    is_straightened = (WALK.times // STRIDE % 2 == 1)[:, None]
    unsteady = change(left_knee=np.where(is_straightened, 0.6 * knee + 0.2 * (hip + ankle), knee))
    analysis = film_walk(unsteady, 0, point_counts=UNCHECKED)
    for name in ("knee_swing_peak", "knee"):
        assert "varies too much" in find_reason(analysis, name)
        assert find_reason(analysis, name, "right") is None
    assert find_reason(film_walk(unsteady, 0), "knee_swing_peak") is None


@pytest.mark.parametrize(("degrees", "aside"), [(-18, 0), (18, 0), (0, 1.5)])
def test_a_treadmill_that_is_not_square_to_the_camera_gives_equal_thighs(degrees, aside):
    on_the_spot = transform_paths(WALK, lambda path: path - SPEED * WALK.times[:, None] * [1, 0, 0])
    ranges = film_walk(on_the_spot, degrees, aside).ranges["2D"]
    assert ranges["thigh", "left"].maximum == pytest.approx(ranges["thigh", "right"].maximum, abs=2)


def test_an_unchecked_ankle_that_slides_up_the_shank_leaves_out_that_legs_extremes():
    is_raised = (abs(WALK.times / STRIDE % 1 - 0.75) < 0.1)[:, None]
    knee, ankle = WALK.points["left_knee"], WALK.points["left_ankle"]
    analysis = film_walk(
        change(left_ankle=np.where(is_raised, 0.3 * knee + 0.7 * ankle, ankle)), 0, point_counts=UNCHECKED
    )
    for name in ("knee_swing_peak", "knee", "hip"):
        assert "leave this leg" in find_reason(analysis, name)
        assert find_reason(analysis, name, "right") is None


def test_an_oblique_walk_has_the_limbs_extremes_only_once_its_points_are_checked():
    unchecked, checked = film_walk(WALK, 45, point_counts=UNCHECKED), film_walk(WALK, 45)
    for name in ("knee_swing_peak", "knee", "hip", "shoulder", "elbow"):
        assert "From this angle" in find_reason(unchecked, name)
        assert find_reason(checked, name) is None
    assert np.isfinite(unchecked.angles["3D"]["knee", "left"]).all()


def test_a_knees_peak_counts_unless_a_gap_could_hide_it():
    phase = WALK.times / STRIDE % 1
    peak = phase[np.where(phase > 0.6, TRUE_KNEE, 0).argmax()]
    late, at_peak = (analyse_walk(WALK, hidden={"left_knee": (phase - start) % 1 < 0.2}) for start in (0.88, peak))
    expected = analyse_walk(WALK).gait.mean("knee_swing_peak", "left")
    assert late.gait.mean("knee_swing_peak", "left") == pytest.approx(expected, abs=1)
    assert at_peak.gait.mean("knee_swing_peak", "left") is None


def exchange_legs(is_left_wrong, is_right_wrong):
    points = {}
    for joint in ("knee", "ankle"):
        left, right = (WALK.points[f"{side}_{joint}"] for side in SIDES)
        points[f"left_{joint}"] = np.where(is_left_wrong[:, None], right, left)
        points[f"right_{joint}"] = np.where(is_right_wrong[:, None], left, right)
    return change(**points)


IS_LEFT_AHEAD = (WALK.points["left_ankle"] - WALK.points["right_ankle"])[:, 0] > 0


@pytest.mark.parametrize(
    "paths",
    [exchange_legs(IS_LEFT_AHEAD, IS_LEFT_AHEAD), exchange_legs(~IS_LEFT_AHEAD, np.zeros(len(WALK), bool))],
    ids=["the leading leg is always the right", "both legs are put on the leading one"],
)
def test_legs_that_never_pass_each_other_give_no_figures(paths):
    assert "one leg for the other" in find_reason(film_walk(paths, 0, point_counts=UNCHECKED), "cadence")


def test_legs_whose_strides_disagree_give_no_figures():
    times = {"left": (0.5, 1.2, 1.75), "right": (1.1, 1.7, 2.1)}
    kinds = ("strike", "off", "strike")
    events = [GaitEvent(time, side, kind) for side in SIDES for time, kind in zip(times[side], kinds, strict=True)]
    analysis = replace(film_walk(WALK, 0, point_counts=UNCHECKED), detected_events=events)
    for name in ("cadence", "knee"):
        assert "one leg for the other" in find_reason(analysis, name)


def test_both_feet_are_timed_by_their_ankles_if_one_foot_is_lost():
    rocking = add_feet(WALK, 30 * np.cos(2 * np.pi * WALK.times / STRIDE))
    by_ankles = select_events(film_walk(WALK, 0))
    assert select_events(film_walk(rocking, 0, proposed_feet=["left"])) == pytest.approx(by_ankles)
    assert select_events(film_walk(rocking, 0), ["right"]) != pytest.approx(
        select_events(film_walk(WALK, 0), ["right"])
    )


def test_unchecked_strides_of_wildly_different_times_give_no_cadence():
    samples = np.arange(len(WALK))
    warped = samples + 9 * np.sin(samples / 18)
    uneven = transform_paths(WALK, lambda path: np.column_stack([np.interp(warped, samples, axis) for axis in path.T]))
    assert "one leg for the other" in find_reason(film_walk(uneven, 0, point_counts=UNCHECKED), "cadence")
    assert find_reason(film_walk(uneven, 0), "cadence") is None


def test_a_leg_that_is_not_yet_in_view_makes_no_false_stride():
    is_entering = WALK.times < 1.4
    filmed = film_walk(exchange_legs(np.zeros(len(WALK), bool), is_entering), 0, point_counts=UNCHECKED)
    assert not [event for event in filmed.events if event.time < 1.2]
    assert filmed.gait.values["stride_time", "right"] == pytest.approx(
        [STRIDE] * filmed.stride_count("right"), abs=0.03
    )


@pytest.mark.parametrize(
    ("strikes", "kept"),
    [
        ("RL R L", "L R L"),
        ("LR R L", "L R L"),
        ("L R LR", "L R L"),
        ("LR LR LR", "L R L R L R"),
        ("LR", "L R"),
    ],
)
def test_of_two_strikes_in_one_place_the_one_out_of_turn_is_dropped(strikes, kept):
    standing = transform_paths(
        exchange_legs(np.zeros(len(WALK), bool), WALK.times >= 0), lambda path: 0 * path + path[:1]
    )
    events = [
        GaitEvent(0.5 + 0.6 * step + 0.02 * order, {"L": "left", "R": "right"}[letter], "strike")
        for step, letters in enumerate(strikes.split())
        for order, letter in enumerate(letters)
    ]
    assert [event.side[0].upper() for event in drop_shared_events(standing, events)] == kept.split()


def test_the_knees_small_angles_need_checked_points():
    unchecked = film_walk(WALK, 0, point_counts=UNCHECKED)
    assert "Unchecked points" in find_reason(unchecked, "knee_stance_peak")
    assert find_reason(unchecked, "knee_swing_peak") is None
    assert find_reason(film_walk(WALK, 0), "knee_stance_peak") is None
