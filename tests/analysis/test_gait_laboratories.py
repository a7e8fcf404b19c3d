"""Events and knee angles, against real walks from gait laboratories."""

import numpy as np
import pytest

from limbwise.analysis.gait.angles import compute_joint_angles
from limbwise.analysis.gait.events import WALKING_FRACTIONS, find_events
from limbwise.analysis.gait.filtering import lowpass_filter
from limbwise.core.trajectories import EVENT_KINDS, SIDES
from tests.support.gait_laboratory import fit_speed_fractions, match_events, read_walks
from tests.support.helpers import shared_data
from tests.support.synthetic_walker import film_side_on, turn_paths


@pytest.fixture(scope="module")
def walks():
    return read_walks(shared_data("gait"))


@pytest.fixture(scope="module")
def fitted(walks):
    """The thresholds fitted without each person in turn, and those fitted on everyone."""
    return fit_speed_fractions(walks)


def test_the_thresholds_in_use_are_those_that_the_walks_give(fitted):
    _, on_everyone = fitted
    assert on_everyone == pytest.approx(WALKING_FRACTIONS)


@pytest.mark.parametrize("kind", EVENT_KINDS)
def test_events_match_the_laboratories_for_a_person_left_out_of_the_fit(walks, fitted, kind):
    without_person, _ = fitted
    found = [(walk, find_events(lowpass_filter(walk.resample(30)), without_person[walk.person])) for walk in walks]
    match = match_events(found, kind)
    assert match.found_share >= 0.95
    assert match.false_share < 0.05
    assert match.milliseconds < 20


def test_knee_angles_from_the_side_are_within_3_degrees(walks):
    for walk in walks:
        paths = film_side_on(turn_paths(lowpass_filter(walk.resample(30)), -np.degrees(walk.side_on)))
        angles = compute_joint_angles(paths)
        for side in SIDES:
            assert walk.angle_error(f"{side}_knee", angles["knee", side], paths.times) < 3
