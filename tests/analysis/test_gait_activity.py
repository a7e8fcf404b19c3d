"""Walking, running and neither, and the events that heels and toes give."""

from dataclasses import replace

import numpy as np
import pytest

from limbwise.analysis.gait.activity import Activity, classify_activity
from limbwise.analysis.gait.events import find_events
from limbwise.analysis.gait.filtering import lowpass_filter
from limbwise.core.trajectories import EVENT_KINDS, SIDES, Trajectories
from tests.support.gait_laboratory import match_events, read_plate_trial
from tests.support.helpers import shared_data
from tests.support.synthetic_walker import film_side_on, make_walker, replace_points

RUNNING_STRIDE = 0.7
CONTACT = 0.33
"""As a fraction of the stride."""


def add_feet(paths):
    feet = {
        f"{side}_{part}": paths.points[f"{side}_ankle"] + offset
        for side in SIDES
        for part, offset in (("heel", [-0.06, -0.06, 0]), ("toe", [0.17, -0.06, 0]))
    }
    return replace_points(paths, **feet)


def place_legs(pelvis, ankles, rate):
    points = {}
    for side, z in zip(SIDES, (-0.09, 0.09), strict=True):
        hip, ankle = pelvis + np.array([0, 0, z]), ankles[side] + np.array([0, 0, z])
        points |= {f"{side}_hip": hip, f"{side}_knee": (hip + ankle) / 2 + [0.1, 0, 0], f"{side}_ankle": ankle}
    return add_feet(Trajectories(points, rate))


def make_runner(rate=60, seconds=4):
    """The left foot strikes at 0, and the right at 0.35 s."""
    times = np.arange(seconds * rate) / rate
    speed = 3.4
    ankles = {}
    for side, delay in zip(SIDES, (0, 0.5), strict=True):
        count, phase = np.divmod(times / RUNNING_STRIDE - delay, 1)
        swing = ((phase - CONTACT) / (1 - CONTACT)).clip(0)
        x = speed * RUNNING_STRIDE * (count + delay + CONTACT / 2 + (1 - np.cos(np.pi * swing)) / 2)
        ankles[side] = np.stack([x, 0.08 + 0.12 * np.sin(np.pi * swing) ** 2, 0 * x], 1)
    return place_legs(speed * times[:, None] * [1, 0, 0] + [0, 0.82, 0], ankles, rate)


def make_sitter():
    """They stand up and sit down twice, and in between slide one foot forward and back as they sit."""
    times = np.arange(600) / 60
    seated = np.interp(times, [0.1, 1, 2, 3, 7, 8, 9, 9.9], [1, 0, 0, 1, 1, 0, 0, 1])[:, None]
    slide = np.interp(times, [3.2, 4, 4.8, 5.6, 6.4], [0, 0.3, 0, 0.3, 0])[:, None]
    ankle = np.tile([0, 0.08, 0], (len(times), 1))
    return place_legs([0, 0.9, 0] + seated * [-0.42, -0.35, 0], {"left": ankle + slide * [1, 0, 0], "right": ankle}, 60)


def measure_running_errors(events):
    phases = [event.time / RUNNING_STRIDE - 0.5 * (event.side == "right") for event in events]
    offsets = np.array(phases) - [CONTACT * (event.kind == "off") for event in events]
    return RUNNING_STRIDE * (offsets - offsets.round())


@pytest.mark.parametrize("view", [film_side_on, lambda paths: paths])
@pytest.mark.parametrize("rate", [30, 120])
def test_a_run_has_its_own_events(view, rate):
    paths = lowpass_filter(view(make_runner(rate)))
    events = find_events(paths)
    assert classify_activity(paths) is Activity.RUNNING
    assert len(events) >= 20
    assert abs(measure_running_errors(events)).max() < 0.025


def test_a_walk_that_breaks_into_a_run_has_each_kind_of_event():
    walk, run = add_feet(make_walker(8, 60, 0)), make_runner(seconds=6)
    pause = np.full((20, 3), np.nan)
    both = replace(run, points={name: np.r_[path, pause, walk.points[name]] for name, path in run.points.items()})
    events = find_events(lowpass_filter(both))
    walk_start = 6 + len(pause) / 60
    assert abs(measure_running_errors([event for event in events if event.time < 5])).max() < 0.025
    alone = [event.time for event in find_events(lowpass_filter(walk)) if event.time > 2]
    assert [event.time - walk_start for event in events if event.time > walk_start + 2] == pytest.approx(
        alone, abs=0.01
    )


def test_a_quick_walk_is_no_run():
    assert classify_activity(lowpass_filter(replace(make_walker(), fps=45))) is Activity.WALKING


@pytest.mark.parametrize("missing", [(), ("left_knee", "left_ankle", "left_heel", "left_toe")])
def test_sitting_down_and_getting_up_is_neither(missing):
    paths = lowpass_filter(replace_points(make_sitter(), *missing))
    assert (classify_activity(paths), find_events(paths)) == (Activity.OTHER, [])


def test_a_heel_that_is_lost_or_misplaced_leaves_its_strike_to_the_ankle():
    walk = make_walker()
    by_ankle = [event.time for event in find_events(lowpass_filter(walk)) if event.kind == "strike"]
    lost = walk.points["left_ankle"].copy()
    lost[:70] = np.nan
    late = np.roll(walk.points["right_ankle"] - walk.midpoint("hip"), 6, 0) + walk.midpoint("hip")
    events = find_events(lowpass_filter(replace_points(walk, left_heel=lost, right_heel=late)))
    assert [event.time for event in events if event.kind == "strike"][1:] == pytest.approx(by_ankle[1:], abs=0.01)


@pytest.mark.parametrize(("name", "activity"), [("walk", Activity.WALKING), ("run", Activity.RUNNING)])
def test_events_are_within_25_ms_of_the_force_plates(name, activity):
    trial = read_plate_trial(shared_data("laboratory"), name)
    paths = lowpass_filter(trial.paths)
    assert classify_activity(paths) is activity
    for kind in EVENT_KINDS:
        match = match_events([(trial, find_events(paths))], kind)
        assert (match.missed, match.false) == (0, 0)
        assert match.milliseconds < 25
