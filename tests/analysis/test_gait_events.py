"""Detecting foot strikes and foot offs, on a synthetic walker."""

from dataclasses import replace

import numpy as np
import pytest

from limbwise.analysis.gait.events import find_events
from limbwise.analysis.gait.filtering import lowpass_filter
from limbwise.analysis.gait.strides import Course, find_strides
from limbwise.core.skeleton import mirror_name
from tests.support.synthetic_walker import (
    SPEED,
    STRIDE,
    analyse_walk,
    film_side_on,
    make_walker,
    rotate,
    select_events,
    transform_paths,
    turn_paths,
)

WALK = make_walker()
ANALYSIS = analyse_walk(WALK)
STANDING = transform_paths(WALK, lambda path: path * 0 + path[0])
in_2d_and_3d = pytest.mark.parametrize("view", [film_side_on, lambda paths: paths], ids=["2D", "3D"])


def list_times(events):
    return [event.time for event in events]


def list_kinds(events):
    return [(event.side, event.kind) for event in events]


def test_strikes_are_found_at_their_true_times():
    assert select_events(ANALYSIS, ["left"], ["strike"]) == pytest.approx(STRIDE * np.arange(1, 6), abs=0.04)


@in_2d_and_3d
@pytest.mark.parametrize(
    "walk", [turn_paths(WALK, 180), transform_paths(WALK, lambda path: path * [-1, 1, 1])], ids=["back", "mirrored"]
)
def test_events_are_the_same_walking_back_or_in_a_mirror(view, walk):
    assert list_times(find_events(view(walk))) == pytest.approx(list_times(find_events(view(WALK))))


@pytest.mark.parametrize("fps", [15, 24, 60, 240])
def test_any_frame_rate_gives_the_same_events(fps):
    events = select_events(analyse_walk(make_walker(5.8, fps)))
    assert events[:18] == pytest.approx(select_events(ANALYSIS)[:18], abs=max(0.6 / fps, 0.02))


def test_left_and_right_are_not_mixed_up():
    swapped = replace(WALK, points={mirror_name(name): path * [1, 1, -1] for name, path in WALK.points.items()})
    assert select_events(analyse_walk(swapped), ["right"]) == pytest.approx(select_events(ANALYSIS, ["left"]))


def walk_there_and_back():
    """The walker turns round between 2.8 and 3.8 seconds."""
    heading = 180 * (WALK.times - 2.8).clip(0, 1)
    travel = rotate(np.tile([SPEED / WALK.fps, 0, 0], (len(WALK), 1)), heading).cumsum(0)
    under_pelvis = WALK.midpoint("hip") * [1, 0, 1]
    return transform_paths(WALK, lambda path: rotate(path - under_pelvis, heading) + travel)


@in_2d_and_3d
def test_a_turn_keeps_the_events_on_both_sides_of_it(view):
    def find_outside_turn(paths):
        return [event for event in find_events(lowpass_filter(view(paths))) if not 2.6 < event.time < 4]

    found = find_outside_turn(walk_there_and_back())
    expected = find_outside_turn(WALK)
    assert list_kinds(found) == list_kinds(expected)
    assert list_times(found) == pytest.approx(list_times(expected), abs=0.02)


@in_2d_and_3d
def test_no_stride_spans_a_turn(view):
    paths = lowpass_filter(view(walk_there_and_back()))
    strides = find_strides(Course(paths), find_events(paths))
    assert strides
    assert not any(stride.strike < 3.3 < stride.end for stride in strides)


def test_a_single_stride_has_all_its_events():
    events = analyse_walk(make_walker(1.45, start=0.93)).gait.events
    expected = [("left", "strike"), ("right", "off"), ("right", "strike"), ("left", "off"), ("left", "strike")]
    assert list_kinds(events)[:5] == expected


def squat():
    sway = np.sin(2 * WALK.times)[:, None] * [0.2, 0.1, 0]
    points = {name: path if "ankle" in name else path + sway for name, path in STANDING.points.items()}
    return replace(STANDING, points=points)


def stand_with_noise():
    random = np.random.default_rng(0)
    return transform_paths(STANDING, lambda path: path + random.normal(0, 0.015, path.shape))


@pytest.mark.parametrize("paths", [STANDING, squat(), stand_with_noise()], ids=["still", "squatting", "noisy"])
def test_someone_who_does_not_walk_has_no_events(paths):
    assert find_events(lowpass_filter(paths)) == []
    assert find_events(lowpass_filter(film_side_on(paths))) == []
    assert analyse_walk(paths).gait.cadence is None
