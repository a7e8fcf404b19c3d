"""Angles, events and strides: on a synthetic walker, and against the gait laboratories."""

from dataclasses import replace

import numpy as np
import pytest

from limbwise.analysis.gait.angles import compute_joint_angles
from limbwise.analysis.gait.events import SHARES, find_events
from limbwise.analysis.gait.filtering import lowpass_filter
from limbwise.analysis.gait.segment_lengths import enforce_segment_lengths
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import Limb, mirror_name
from limbwise.core.trajectories import EVENT_KINDS, SIDES, GaitEvent, Trajectories
from tests.support.gait_laboratory import fit_event_constants, match_events, read_walks
from tests.support.helpers import shared_data
from tests.support.synthetic_walker import SPEED, STRIDE, analyse_walk, make_walker, select_events, transform_paths

WALK = make_walker()
WHOLE = analyse_walk(WALK)


def seen(paths):
    return transform_paths(paths, lambda path: 250 * path * [1, 1, 0], is_2d=True)


def turned(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return lambda path: np.stack(
        [cos * path[:, 0] + sin * path[:, 2], path[:, 1], cos * path[:, 2] - sin * path[:, 0]], 1
    )


def without(paths, *names, **more):
    return replace(paths, points={name: path for name, path in paths.points.items() if name not in names} | more)


@pytest.mark.parametrize("is_flat", [True, False])
def test_angles_worked_by_hand(is_flat):
    def towards(degrees):
        return np.array([np.sin(np.radians(degrees)), -np.cos(np.radians(degrees)), 0])

    points = {}
    for side, z in (("left", -0.1), ("right", 0.1)):
        hip = np.array([0, 1, z * (not is_flat)])
        knee, shoulder = hip + 0.4 * towards(30), hip - 0.5 * towards(-10)
        ankle, elbow = knee + 0.4 * towards(-20), shoulder + 0.3 * towards(-40)
        own = {"hip": hip, "knee": knee, "ankle": ankle, "heel": ankle, "toe": ankle + 0.2 * towards(85)}
        own |= {"shoulder": shoulder, "elbow": elbow, "wrist": elbow + 0.3 * towards(20)}
        points |= {f"{side}_{joint}": place[None] for joint, place in own.items()}
    angles = {
        joint: float(angle[0])
        for (joint, _), angle in compute_joint_angles(Trajectories(points, 30, 0, is_flat)).items()
    }
    expected = {"hip": 40, "thigh": 30, "knee": 50, "ankle": 15, "trunk": 10, "shoulder": -30, "elbow": 60}
    assert angles == pytest.approx(expected | ({} if is_flat else {"hip_abduction": 0, "trunk_sway": 0}), abs=1e-6)


@pytest.mark.parametrize("view", [seen, lambda paths: paths])
def test_angles_and_events_are_the_same_either_way_mirrored_or_with_a_foot_absent(view):
    true, times = compute_joint_angles(view(WALK)), [event.time for event in find_events(view(WALK))]
    for other in (transform_paths(WALK, turned(180)), transform_paths(WALK, lambda path: path * [-1, 1, 1])):
        assert [event.time for event in find_events(view(other))] == pytest.approx(times)
        assert all(
            angle == pytest.approx(true[key], abs=1e-6) for key, angle in compute_joint_angles(view(other)).items()
        )
    end = (WALK.points["left_knee"] + WALK.points["left_ankle"]) / 2
    shorter = compute_joint_angles(view(without(WALK, "left_ankle", below_left_knee_end=end)))
    assert shorter.pop(("residual_leg", "left")) == pytest.approx(true["knee", "left"])
    assert all(shorter[key] == pytest.approx(angle, abs=1e-6) for key, angle in true.items())

    end = (WALK.points["left_knee"] + WALK.points["left_hip"]) / 2
    shorter = compute_joint_angles(view(without(WALK, "left_ankle", "left_knee", above_left_knee_end=end)))
    assert ("knee", "left") not in shorter
    assert shorter["residual_leg", "left"] == pytest.approx(true["hip", "left"])


def test_stiffening_takes_noise_out_and_keeps_each_legs_own_lengths_and_gaps():
    pylon = WALK.points["left_knee"] + 1.2 * (WALK.points["left_ankle"] - WALK.points["left_knee"])
    pylon[60:80] = np.nan
    true = seen(without(WALK, "left_ankle", left_device_ankle=pylon, below_left_knee_end=pylon / 2))
    for name, path in enforce_segment_lengths(true).points.items():
        assert path == pytest.approx(true.points[name], abs=0.01, nan_ok=True), name
    random = np.random.default_rng(0)
    noisy = transform_paths(true, lambda path: path + random.normal(0, 5, path.shape) * [1, 1, 0])
    for name in ("left_knee", "left_device_ankle", "right_ankle"):
        before, after = (
            np.nanstd(one.points[name] - true.points[name]) for one in (noisy, enforce_segment_lengths(noisy))
        )
        assert after < 0.92 * before, name


def test_an_arm_that_circles_never_wraps():
    turn = np.linspace(0, 4 * np.pi, len(WALK))
    elbow = WALK.points["left_shoulder"] + 0.3 * np.stack([np.sin(turn), -np.cos(turn), 0 * turn], 1)
    angle = compute_joint_angles(seen(without(WALK, "left_wrist", left_elbow=elbow)))["shoulder", "left"]
    assert angle - angle[0] == pytest.approx(np.degrees(turn))


def test_filtering_has_no_lag_bridges_short_gaps_and_leaves_long_ones():
    wave = np.sin(2 * np.pi * WALK.times)[:, None] * np.ones(3)
    gappy = wave.copy()
    gappy[30:33] = gappy[90:100] = np.nan
    smooth = lowpass_filter(Trajectories({"nose": gappy}, 30)).points["nose"]
    assert np.flatnonzero(np.isnan(smooth[:, 0])).tolist() == list(range(90, 100))
    assert np.nanmax(abs(smooth - wave)) < 0.03


def test_a_walk_is_measured():
    gait = WHOLE.gait
    assert select_events(WHOLE, ["left"], ["strike"]) == pytest.approx(STRIDE * np.arange(1, 6), abs=0.04)
    assert gait.cadence == pytest.approx(120 / STRIDE, abs=0.5)
    truth = {"stride_time": STRIDE, "step_time": STRIDE / 2, "step_length": SPEED * STRIDE / 2, "speed": SPEED}
    for side in SIDES:
        assert {measure: gait.mean(measure, side) for measure in truth} == pytest.approx(truth, abs=0.01)
        assert gait.mean("stance", side) + gait.mean("swing", side) == pytest.approx(100)
        assert gait.mean("double_support", side) == pytest.approx(2 * gait.mean("stance", side) - 100, abs=0.5)
    assert gait.symmetry("step_time", "left") == pytest.approx(100, abs=1)


def test_strides_worked_by_hand():
    placed = [(1, "left", "strike"), (1.1, "right", "off"), (1.7, "right", "strike"), (1.9, "left", "off")]
    placed += [(2.2, "left", "strike"), (2.35, "right", "off"), (2.9, "right", "strike")]
    still = transform_paths(WALK, lambda path: path * 0 + path[0])
    study = analyse_walk(still, worn={Limb.RIGHT_LEG: True}, placed=[GaitEvent(*one, True) for one in placed])
    left = {measure: study.gait.mean(measure, "left") for measure in ("stance", "double_support", "step_time")}
    assert left == pytest.approx({"stance": 75, "double_support": 25, "step_time": 0.5})
    assert study.gait.symmetry("step_time", study.prosthetic_side) == pytest.approx(140)
    assert (study.gait.cadence, study.gait.standard_deviation("stance", "left")) == (pytest.approx(100), None)


@pytest.mark.parametrize("rate", [15, 24, 60, 240])
def test_any_frame_rate_gives_the_same_events(rate):
    assert select_events(analyse_walk(make_walker(5.8, rate)))[:18] == pytest.approx(
        select_events(WHOLE)[:18], abs=max(0.6 / rate, 0.02)
    )


@pytest.mark.parametrize("ground", [lambda t: SPEED * t, lambda t: 0.7 * t + 0.1 * np.sin(t)], ids=["belt", "pan"])
def test_a_treadmill_or_a_panning_camera_changes_nothing(ground):
    study = analyse_walk(transform_paths(WALK, lambda path: path - ground(WALK.times)[:, None] * [1, 0, 0]))
    assert select_events(study) == pytest.approx(select_events(WHOLE), abs=0.002)
    assert study.gait.overall("speed") == pytest.approx(SPEED, abs=0.03)
    assert (WHOLE.gait.is_ground_still, study.gait.is_ground_still) == (True, False)


@pytest.mark.parametrize("view", [seen, lambda paths: paths])
def test_a_turn_keeps_the_events_on_both_sides_of_it(view):
    heading, pelvis = 180 * ((WALK.times - 2.8) / 1).clip(0, 1), WALK.midpoint("hip")
    travel = turned(heading)(np.tile([SPEED / 30, 0, 0], (len(WALK), 1))).cumsum(0)
    paths = view(transform_paths(WALK, lambda path: turned(heading)(path - pelvis * [1, 0, 1]) + travel))
    found, true = ([e for e in find_events(lowpass_filter(p)) if not 2.6 < e.time < 4] for p in (paths, view(WALK)))
    assert [(e.side, e.kind) for e in found] == [(e.side, e.kind) for e in true]
    assert [e.time for e in found] == pytest.approx([e.time for e in true], abs=0.02)
    strides = replace(WHOLE, paths=lowpass_filter(paths), found=find_events(lowpass_filter(paths))).gait.strides
    assert strides
    assert not any(one.strike < 3.3 < one.end for one in strides)


def test_a_single_stride_is_enough():
    study = analyse_walk(make_walker(1.45, start=0.93))
    assert [(event.side, event.kind) for event in study.gait.events][:5] == [
        (side, kind) for side, kind in zip(("left", "right", "right", "left", "left"), EVENT_KINDS * 3, strict=False)
    ]
    assert study.gait.cadence == pytest.approx(120 / STRIDE, abs=2)
    assert any("whole stride" in warning for warning in study.warnings)


def test_standing_swaying_or_squatting_gives_no_events():
    random, standing = np.random.default_rng(0), transform_paths(WALK, lambda path: path * 0 + path[0])
    sway = np.sin(2 * WALK.times)[:, None] * [0.2, 0.1, 0]
    squatting = replace(standing, points={n: p + sway * ("ankle" not in n) for n, p in standing.points.items()})
    for paths in (
        standing,
        squatting,
        transform_paths(standing, lambda path: path + random.normal(0, 0.015, path.shape)),
    ):
        assert find_events(lowpass_filter(paths)) == find_events(lowpass_filter(seen(paths))) == []
        assert analyse_walk(paths).gait.cadence is None


def test_a_prosthesis_steps_as_a_foot_does_and_a_limb_without_one_does_not():
    anatomy, foot = Anatomy.from_levels([(Limb.RIGHT_LEG, Level.BELOW)]), WALK.points["right_ankle"]
    for name in ("right_device_ankle", "right_leg_device_tip"):
        study = analyse_walk(without(WALK, "right_ankle", **{name: foot}), anatomy, {Limb.RIGHT_LEG: True})
        assert (select_events(study), study.side_title("right")) == (select_events(WHOLE), "Right (prosthesis)")
    study = analyse_walk(without(WALK, "right_ankle", below_right_knee_end=foot), anatomy)
    assert (select_events(study, ["right"]), study.gait.cadence) == ([], pytest.approx(60 / STRIDE, abs=0.5))


def test_lengths_from_a_video_need_a_scale_and_a_side_view():
    def filmed(paths=WALK, **scale):
        return analyse_walk(paths, flat=seen(paths), **scale)

    assert filmed().gait.overall("speed") is None
    assert any("height" in warning for warning in filmed().warnings)
    assert filmed(metres_a_pixel=1 / 250).gait.overall("speed") == pytest.approx(SPEED, abs=0.01)
    assert filmed(height=1.8).gait.overall("speed") == pytest.approx(SPEED, abs=0.02)
    facing = filmed(transform_paths(WALK, turned(-80)), height=1.8)
    assert (facing.space, facing.gait.overall("speed"), round(facing.view)) == ("3D", None, 80)
    assert any("80° from side-on" in warning for warning in facing.warnings)
    assert any("12 frames a second" in warning for warning in filmed(make_walker(rate=12)).warnings)
    shoulder, elbow = WALK.points["left_shoulder"], WALK.points["left_elbow"]
    wrong = filmed(without(WALK, left_wrist=2 * elbow - shoulder - [0.3, 0, 0]))
    assert "Bent backwards by over 25°: left elbow. Check those points." in set(wrong.warnings) - set(filmed().warnings)


def test_left_and_right_are_not_mixed_up():
    swapped = replace(WALK, points={mirror_name(name): path * [1, 1, -1] for name, path in WALK.points.items()})
    assert select_events(analyse_walk(swapped), ["right"]) == pytest.approx(select_events(WHOLE, ["left"]))


def test_the_laboratories_events_and_knee_angles_are_met():
    walks = read_walks(shared_data("gait"))
    shares, overall = fit_event_constants(walks)
    assert overall == pytest.approx(SHARES)
    for kind in EVENT_KINDS:
        match = match_events(
            [(walk, find_events(lowpass_filter(walk.at(30)), shares[walk.person])) for walk in walks], kind
        )
        assert (match.found_share >= 0.95, match.false_share < 0.05, match.milliseconds < 20) == (True,) * 3
    for walk in walks:
        paths = seen(transform_paths(lowpass_filter(walk.at(30)), turned(-np.degrees(walk.side_on))))
        assert all(
            walk.angle_error(f"{s}_knee", compute_joint_angles(paths)["knee", s], paths.times) < 3 for s in SIDES
        )
