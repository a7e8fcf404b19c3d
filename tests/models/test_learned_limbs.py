"""Poses and prostheses' masks from a model that has learned them, on a synthetic stick figure."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from limbwise.app.jobs.inference.proposer import MaskedPerson, fit_pose
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.mask import Mask
from limbwise.core.skeleton import FULL_SKELETON, Limb
from limbwise.models.keypoints.estimator import Peaks, PersonPrediction
from limbwise.models.keypoints.postprocess.learned_limbs import is_confirmed_by_outline, merge_with_earlier
from limbwise.models.keypoints.postprocess.mask_constraints import PersonMasks
from tests.support.helpers import rectangle_mask

LEFT, RIGHT = Limb.LEFT_LEG, Limb.RIGHT_LEG
HEIGHTS = {"shoulder": 50, "elbow": 100, "wrist": 150, "hip": 150, "end": 260, "knee": 230, "ankle": 310}
HEIGHTS |= {"heel": 318, "toe": 320, "tip": 325}
BODY = rectangle_mask(50, 10, 150, 250)
SHANKS = {LEFT: rectangle_mask(130, 240, 150, 330), RIGHT: rectangle_mask(50, 240, 70, 330)}


@dataclass
class DrawnMasks:
    masks: dict

    def prosthesis(self, limb):
        return self.masks.get(limb, Mask())


def predict(seen_on=None, masks=SHANKS):
    """The left limbs are at x = 140 and the right at 60. A point that the figure lacks is a little off."""
    anatomy = Anatomy.from_levels([(seen_on, Level.BELOW)] if seen_on else [])
    present = anatomy.placeable_points({limb: limb is seen_on for limb in Limb})
    candidates = {}
    for name in FULL_SKELETON:
        place = (140 if "left" in name else 60) + 4 * (name not in present), HEIGHTS.get(name.rpartition("_")[2], 20)
        candidates[name] = Peaks(np.array([place], float), np.array([0.8]), 0.9 * (name in present), "made-up", 0.9)
    return PersonPrediction(candidates, DrawnMasks(masks))


def fit(prediction, devices=None, right_colour=0, body=BODY, **told):
    picture = np.zeros((340, 200, 3), np.uint8)
    picture[:, :100] = right_colour
    return fit_pose(prediction, MaskedPerson(picture, PersonMasks(body, devices or {}), Anatomy(), **told))


def test_a_prosthesis_that_looks_like_a_leg_has_the_points_that_a_leg_would():
    pose = fit(predict(), known_to_wear=[LEFT])
    assert pose.points == fit(predict()).points
    assert pose.points["left_device_ankle"].place == pose.points["left_ankle"].place == (140, 310)
    assert pose.points["left_leg_device_tip"].place == pose.points["left_toe"].place
    assert pose.masks[LEFT].mask == SHANKS[LEFT]


def test_a_look_alike_leg_gets_the_part_of_it_that_the_other_legs_mask_had():
    foot, shin = rectangle_mask(130, 300, 150, 330), rectangle_mask(130, 240, 150, 300)
    masks = fit(predict(masks={LEFT: foot, RIGHT: Mask.union([SHANKS[RIGHT], shin])})).masks
    assert {limb: masks[limb].mask for limb in SHANKS} == SHANKS


def test_outlining_only_the_pylon_moves_no_learned_point():
    plain = fit(predict(LEFT))
    outlined = fit(predict(LEFT), {LEFT: rectangle_mask(137, 285, 143, 305)})
    for name in ("below_left_knee_end", "left_device_ankle", "left_leg_device_tip"):
        assert outlined.points[name] == plain.points[name]
        assert plain.points[name].place == (140, HEIGHTS[name.rpartition("_")[2]])
    assert LEFT not in outlined.masks


@pytest.mark.parametrize(
    ("seen_on", "outlined", "earlier_score", "is_confirmed"),
    [(LEFT, LEFT, 0.7, True), (LEFT, RIGHT, 0.7, False), (None, LEFT, 0.7, False), (LEFT, LEFT, 0.3, False)],
)
def test_an_outline_confirms_earlier_points_that_lie_on_it(seen_on, outlined, earlier_score, is_confirmed):
    proposed = fit(predict(seen_on)).points
    earlier = {name: replace(point, score=earlier_score) for name, point in proposed.items()}
    assert is_confirmed_by_outline(LEFT, earlier, proposed, PersonMasks(BODY, {LEFT: SHANKS[outlined]})) is is_confirmed


def test_an_outline_that_mends_the_tip_leaves_the_sure_points_that_lay_on_it():
    proposed = fit(predict(LEFT)).points
    earlier = {name: replace(point, place=(point.place[0] + 5, point.place[1])) for name, point in proposed.items()}
    earlier["left_leg_device_tip"] = earlier["right_toe"]
    earlier["left_heel"] = replace(earlier["left_heel"], score=0.3)
    merged = merge_with_earlier(LEFT, earlier, proposed, PersonMasks(BODY, {LEFT: SHANKS[LEFT]}))
    for name in ("below_left_knee_end", "left_device_ankle", "left_ankle", "left_toe"):
        assert merged[name] == earlier[name]
    for name in ("left_leg_device_tip", "left_heel", "right_ankle"):
        assert merged[name] == proposed[name]


@pytest.mark.parametrize("told", [{"known_to_wear": [LEFT]}, {"devices": {LEFT: SHANKS[RIGHT]}}])
def test_the_users_word_decides_which_side_a_prosthesis_is(told):
    pose = fit(predict(RIGHT), **told)
    assert (pose.points["left_leg_device_tip"].place, pose.points["right_ankle"].place) == ((60, 325), (140, 310))
    assert pose.points["left_hip"].place == (60, 150)
    assert pose.masks[RIGHT].mask == SHANKS[LEFT]


@pytest.mark.parametrize("strayed", [SHANKS[RIGHT], Mask.union(SHANKS.values())])
def test_a_tracked_outline_that_crosses_to_the_other_leg_is_replaced(strayed):
    pose = fit(predict(LEFT), {LEFT: strayed}, tracked=[LEFT])
    assert (pose.masks[LEFT].mask, pose.points["left_device_ankle"].place) == (SHANKS[LEFT], (140, 310))
    assert LEFT not in fit(predict(), {LEFT: rectangle_mask(132, 250, 148, 328)}, tracked=[LEFT]).masks


@pytest.mark.parametrize(("colour", "device_x"), [((200, 40, 40), 60), (0, 140)])
def test_a_tracked_outline_says_which_leg_is_the_prosthesis_only_if_the_two_look_different(colour, device_x):
    whole = Mask.union([BODY, *SHANKS.values()])
    pose = fit(predict(), {LEFT: SHANKS[RIGHT]}, colour, whole, tracked=[LEFT])
    assert (pose.points["left_device_ankle"].place[0], pose.points["right_ankle"].place[0]) == (
        device_x,
        200 - device_x,
    )
    assert (LEFT in pose.masks) == (device_x == 140)


def test_a_piece_of_a_limbs_mask_on_the_other_leg_is_dropped():
    masks = {LEFT: Mask.union([SHANKS[LEFT], rectangle_mask(55, 315, 65, 325)])}
    assert fit(predict(LEFT, masks)).masks[LEFT].mask == SHANKS[LEFT]
