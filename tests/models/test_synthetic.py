"""Synthetic limb differences: the pixels and the labels change together."""

import numpy as np
import pytest

from limbwise.core.anatomy import Level
from limbwise.core.examples import Example
from limbwise.core.skeleton import BENCHMARK_SKELETON, END_SEGMENT, RULES_OUT, Limb
from limbwise.models.synthetic import edits
from limbwise.models.synthetic.cutouts import cut_out, fit_cutout
from limbwise.models.synthetic.examples import retouch
from limbwise.models.synthetic.portrait import BACKGROUND, DEVICE, Portrait

BODY_COLOUR = (200, 40, 40)
LEFT_JOINTS = {"shoulder": (25, 60), "elbow": (55, 100), "wrist": (85, 135), "hip": (15, 145), "knee": (35, 215)}


def draw_person():
    """A red figure, with its limbs apart, on a plain blue ground."""
    points = {"nose": np.array([120.0, 30])}
    for joint, (x, y) in (LEFT_JOINTS | {"ankle": (50, 285)}).items():
        points[f"left_{joint}"] = np.array([120.0 + x, y])
        points[f"right_{joint}"] = np.array([120.0 - x, y])
    portrait = Portrait(np.full((330, 240, 3), (30, 90, 200), np.uint8), (10, 10, 230, 315), points)
    portrait.assign_parts()
    portrait.picture[portrait.parts != BACKGROUND] = BODY_COLOUR
    return portrait


@pytest.fixture(scope="module")
def edited():
    random = np.random.default_rng(0)
    people = [draw_person() for _ in range(60)]
    assert all(edits.add_limb_difference(person, (), random) for person in people)
    return people


def colour_at(portrait, place):
    x, y = place.round().astype(int)
    return portrait.picture[y, x].astype(int)


def test_any_limb_can_end_at_either_level_within_its_segment(edited):
    whole = draw_person().points
    ends = [(name, place) for person in edited for name, place in person.points.items() if name in END_SEGMENT]
    assert {name for name, _ in ends} == set(BENCHMARK_SKELETON.ends)
    for name, place in ends:
        near, far = (whole[joint] for joint in END_SEGMENT[name])
        assert 0.2 < np.linalg.norm(place - near) / np.linalg.norm(far - near) < 0.96


def test_what_an_end_rules_out_is_no_longer_labelled(edited):
    for person in edited:
        for end in person.points.keys() & END_SEGMENT.keys():
            assert person.points.keys().isdisjoint(RULES_OUT[end])


def test_the_background_shows_where_a_bare_limb_went_on(edited):
    whole = draw_person().points
    gone = [
        colour_at(person, whole[limb.joints[2]])
        for person in edited
        for limb in person.levels
        if limb.is_arm and limb not in person.kinds
    ]
    assert len(gone) > 5
    assert np.abs(np.array(gone) - (30, 90, 200)).max() < 10


def test_a_prosthesis_is_drawn_under_its_own_joints(edited):
    joints = [
        (person, limb, person.points[name])
        for person in edited
        for limb in person.kinds
        for name in limb.device_joints.values()
        if name in person.points
    ]
    assert len(joints) > 15
    assert all(person.parts[round(y), round(x)] == DEVICE[limb] for person, limb, (x, y) in joints)


def test_a_prosthesis_taken_off_leaves_a_bare_end_and_none_of_its_points(edited):
    wearer = next(person for person in edited if list(person.kinds) == [Limb.LEFT_LEG]).copy()
    assert edits.take_off_prostheses(wearer, np.random.default_rng(0))
    assert not wearer.kinds
    assert not (wearer.parts == DEVICE[Limb.LEFT_LEG]).any()
    assert wearer.points.keys().isdisjoint(Limb.LEFT_LEG.extra_points)
    assert wearer.points.keys() & set(Limb.LEFT_LEG.ends)


def test_a_cutout_is_fitted_with_its_ankle_on_the_other_persons(edited):
    wearer = next(
        person
        for person in edited
        if person.kinds.get(Limb.LEFT_LEG) == "foot" and person.levels[Limb.LEFT_LEG] is Level.BELOW
    )
    other = draw_person()
    fitting = fit_cutout(cut_out(wearer, Limb.LEFT_LEG), other, Limb.RIGHT_LEG, np.random.default_rng(0))
    knee, ankle = other.points["right_knee"], other.points["right_ankle"]
    assert fitting.opacity[round(ankle[1]), round(ankle[0])] > 0.5
    assert fitting.opacity[:, 120:].max() == 0
    assert knee[1] < fitting.points["end"][1] < ankle[1]


def test_decoys_change_pixels_and_no_label():
    random = np.random.default_rng(0)
    person = draw_person()
    for _ in range(5):
        edits.add_decoys(person, random)
    assert (person.picture != draw_person().picture).any()
    assert person.points.keys() == draw_person().points.keys()
    assert not person.levels


def test_a_retouched_example_marks_what_the_end_rules_out_as_absent():
    person = draw_person()
    points = np.array([person.points.get(name, (0, 0)) for name in BENCHMARK_SKELETON])
    placed = BENCHMARK_SKELETON.mask(person.points)
    whole = Example(lambda: person.picture, person.box, points, placed, np.zeros_like(placed))
    short = retouch(whole, np.random.default_rng(1), fraction=1)
    ends = short.labelled_points.keys() & END_SEGMENT.keys()
    assert ends
    assert set(short.skeleton.select(short.absent)) >= {name for end in ends for name in RULES_OUT[end]}
    assert (person.picture == draw_person().picture).all()


def test_a_bare_residual_leg_loses_its_heel_and_toe_and_a_whole_leg_keeps_them():
    random = np.random.default_rng(0)
    legs = (Limb.LEFT_LEG, Limb.RIGHT_LEG)
    feet_by_state = {"bare": [], "whole": []}
    for _ in range(12):
        person = draw_person()
        for leg in legs:
            heel, toe = leg.foot_points
            person.points[heel] = person.points[leg.joints[2]] + np.array([0, 10])
            person.points[toe] = person.points[leg.joints[2]] + np.array([15, 12])
        edits.add_limb_difference(person, (), random)
        for leg in legs:
            if leg not in person.kinds:
                state = "bare" if leg in person.levels else "whole"
                feet_by_state[state].append(len(person.points.keys() & leg.foot_points))
    assert set(feet_by_state["bare"]) == {0}
    assert set(feet_by_state["whole"]) == {2}
