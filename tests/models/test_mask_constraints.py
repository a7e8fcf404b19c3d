"""Keypoints fitted to masks, on synthetic stick figures."""

import math

import cv2
import numpy as np
import pytest

from limbwise.analysis.quality.anatomy_suggestion import suggest_anatomy
from limbwise.app.jobs.inference.proposer import fit_to_masks
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import PointProposal
from limbwise.core.mask import Mask
from limbwise.core.skeleton import BENCHMARK_SKELETON, COCO_SKELETON, Limb
from limbwise.models.keypoints.estimator import Peaks
from limbwise.models.keypoints.postprocess.limb_ends import guess_ends
from limbwise.models.keypoints.postprocess.mask_constraints import PersonMasks, hide_neighbours
from tests.support.helpers import rectangle_mask

BELOW, ABOVE = (Anatomy.from_levels([(Limb.LEFT_LEG, level)]) for level in (Level.BELOW, Level.ABOVE))


def stick_figure(shank_end):
    places = {"shoulder": 50, "elbow": 100, "wrist": 150, "hip": 150, "knee": 230, "ankle": 310}
    points = {
        name: PointProposal((140 if "left" in name else 60, places.get(name.partition("_")[2], 20)), 0.9, 1, "made-up")
        for name in COCO_SKELETON
    }
    bitmap = cv2.rectangle(np.zeros((330, 220), np.uint8), (50, 10), (150, 160), 1, cv2.FILLED)
    for line in (((60, 150), (60, 315)), ((140, 150), (140, 230)), ((140, 230), shank_end)):
        cv2.line(bitmap, *line, 1, 14)
    return points, Mask.from_bitmap(bitmap > 0)


@pytest.mark.parametrize(("stops_at", "edge"), [((140, 262), (140, 269)), ((160, 262), (164, 268))])
def test_an_end_is_guessed_at_the_masks_edge_also_when_the_limb_points_another_way(stops_at, edge):
    ends = guess_ends(*stick_figure(stops_at))
    assert set(ends) == set(BENCHMARK_SKELETON.ends)
    assert np.hypot(*np.subtract(ends["below_left_knee_end"].place, edge)) < 7
    assert ends["below_right_knee_end"].score < ends["below_left_knee_end"].score <= 0.2


def test_an_end_that_the_model_has_learned_is_not_guessed():
    points, body = stick_figure((140, 262))
    assert "below_left_knee_end" not in guess_ends(points | {"below_left_knee_end": points["left_knee"]}, body)


def make_candidates(points, **peaks):
    """Each of `peaks` lists x, y and score for that keypoint, in place of the stick figure's."""
    rows = {name: [(*point.place, point.score)] for name, point in points.items()} | peaks
    return {name: Peaks(np.array(row, float)[:, :2], np.array(row)[:, 2], 0.9, "made-up") for name, row in rows.items()}


def test_a_wrist_on_a_neighbour_gives_way_to_a_weaker_one_on_the_person():
    points, body = stick_figure((140, 315))
    candidates = make_candidates(points, left_wrist=[(200, 100, 0.7), (140, 150, 0.2)])
    assert fit_to_masks(candidates, PersonMasks(body, {}, (rectangle_mask(180, 0, 220, 300),)), Anatomy())[
        "left_wrist"
    ].place == (140, 150)


@pytest.mark.parametrize(("second", "anatomy", "x"), [(0.3, Anatomy(), 60), (0.05, Anatomy(), 140), (0.3, BELOW, 140)])
def test_two_ankles_on_one_peak_part_if_there_is_a_good_second_and_the_person_has_both(second, anatomy, x):
    points, body = stick_figure((140, 315))
    candidates = make_candidates(points, right_ankle=[(140, 310, 0.5), (60, 310, second)])
    assert fit_to_masks(candidates, PersonMasks(body, {}), anatomy)["right_ankle"].place == (x, 310)


def test_a_neighbour_is_painted_out_but_never_the_person():
    picture, outline = (
        np.zeros((100, 400, 3), np.uint8),
        PersonMasks(rectangle_mask(0, 0, 50, 90), {}, (rectangle_mask(40, 0, 80, 90), rectangle_mask(300, 0, 340, 90))),
    )
    assert Mask.from_bitmap(hide_neighbours(picture, outline).any(2)) == rectangle_mask(50, 0, 80, 90)
    assert not picture.any()


def test_a_hidden_joint_may_lie_off_the_mask_but_an_end_may_not():
    points, body = stick_figure((140, 262))
    pose = fit_to_masks(make_candidates(points, below_left_knee_end=[(140, 310, 0.8)]), PersonMasks(body), BELOW)
    assert pose["left_ankle"].place == (140, 310)
    assert math.dist(pose["below_left_knee_end"].place, (140, 269)) < 3
    assert pose["below_left_knee_end"].score < 0.4


def bent_device():
    """A socket, a thin pylon that goes off to one side, and a foot."""
    bitmap = cv2.line(np.zeros((340, 260), np.uint8), (140, 240), (140, 265), 1, 16)
    return Mask.from_bitmap(
        cv2.polylines(bitmap, [np.array([[140, 265], [170, 315], [190, 320]])], isClosed=False, color=1, thickness=5)
        > 0
    )


@pytest.mark.parametrize("anatomy", [BELOW, ABOVE, Anatomy()])
def test_with_both_legs_put_on_the_intact_one_device_points_follow_the_masks_axis(anatomy):
    (points, body), device = stick_figure((140, 262)), bent_device()
    pose = fit_to_masks(
        make_candidates(points, left_ankle=[(60, 310, 0.9)]), PersonMasks(body, {Limb.LEFT_LEG: device}), anatomy
    )
    assert all(device.contains(*pose[name].place) for name in (*Limb.LEFT_LEG.device_points, *Limb.LEFT_LEG.ends))
    assert math.dist(pose["left_leg_device_tip"].place, (191, 321)) < 4
    assert math.dist(pose["left_device_ankle"].place, (170, 315)) < 10
    assert pose["left_device_ankle"].model == "mask-axis"
    assert pose["below_left_knee_end"].place[1] < 270


def test_an_ankle_seen_on_the_device_is_the_devices_and_the_other_leg_stays_off_it():
    (points, body), device = stick_figure((140, 262)), bent_device()
    candidates = make_candidates(points, left_ankle=[(60, 310, 0.5), (161, 300, 0.4)], right_ankle=[(161, 300, 0.9)])
    pose = fit_to_masks(candidates, PersonMasks(body, {Limb.LEFT_LEG: device}), BELOW)
    assert (pose["left_device_ankle"].place, pose["left_device_ankle"].model) == ((161, 300), "made-up")
    assert not device.contains(*pose["right_ankle"].place)
    candidates |= make_candidates({}, right_ankle=[(161, 300, 0.9), (60, 310, 0.2)])
    assert fit_to_masks(candidates, PersonMasks(body, {Limb.LEFT_LEG: device}), BELOW)["right_ankle"].place == (60, 310)


@pytest.mark.parametrize(("short", "whole", "suggested"), [(8, 2, BELOW), (4, 6, None), (3, 0, None), (0, 9, None)])
def test_an_anatomy_is_suggested_only_when_most_of_a_track_agrees(short, whole, suggested):
    def pose(chance):
        presence = {"below_left_knee_end": chance, "left_ankle": 1 - chance, "left_knee": 1}
        return {name: PointProposal((0, 0), 0.8, value, "made-up") for name, value in presence.items()}

    assert suggest_anatomy([pose(0.9)] * short + [pose(0.05)] * whole) == suggested
