"""The estimator through time, on a synthetic walk seen from the side, whose limbs cross twice a second."""

import numpy as np
import pytest

from limbwise.analysis.temporal.body import estimate_body
from limbwise.analysis.temporal.crossings import SideCues, let_limbs_pass
from limbwise.analysis.temporal.evidence import Stretch
from limbwise.analysis.temporal.observations import Observation
from limbwise.analysis.temporal.paths import PointPath
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import Origin, Peak, PointLabel, PointProposal, PointState, Provenance
from limbwise.core.pose import Person, PoseRecord, Track, build_pose
from limbwise.core.skeleton import FULL_SKELETON, Limb, mirror_name

FPS = 30
SIZE = 400
FRAMES = 60
TIME = np.arange(FRAMES) / FPS
SWINGS = {"shoulder": (-5, 70), "elbow": (-30, 135), "wrist": (-65, 190), "hip": (5, 200), "knee": (40, 295)}
SWINGS |= {"ankle": (80, 390), "heel": (80, 402)}
"""How far each left point swings, and its height."""
TRUE = {
    f"{side}_{name}": np.column_stack([200 + 280 * TIME + sign * swing * np.sin(2 * np.pi * TIME), 0 * TIME + height])
    for name, (swing, height) in SWINGS.items()
    for side, sign in (("left", 1), ("right", -1))
}
END = "below_left_knee_end"
BELOW_LEFT_KNEE = Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)])
LEG = ("left_hip", "left_knee", "left_ankle", "left_heel")


class NearestJointMotion:
    """Each place moves as the true joint nearest to it does, so it goes astray where limbs cross, as flow does."""

    def carry(self, frame, places, step):
        joints = np.array([path[[frame, frame + step]] for path in TRUE.values()])
        nearest = np.linalg.norm(np.nan_to_num(places)[:, None] - joints[:, 0], axis=-1).argmin(1)
        return places + joints[nearest, 1] - joints[nearest, 0]


def see(noise=1):
    random = np.random.default_rng(0)
    return {name: path + random.normal(0, noise, path.shape) for name, path in TRUE.items()}


def swap(seen, names, frames):
    for name in names:
        seen[name][frames], seen[mirror_name(name)][frames] = TRUE[mirror_name(name)][frames], TRUE[name][frames]
    return seen


def solve(seen, labels=(), *, second=None, scores=None, anatomy=None, worn=False, fractions=None, corrected=None):
    """`labels` are a name, a frame and perhaps a state. `second` has weaker peaks. Return each name's proposals."""
    track = Track(1, "", 1, Person(1, "", "", anatomy or Anatomy(declared=True)), loose=False)
    observations = []
    for frame in range(FRAMES):
        proposals = {}
        for name, path in seen.items():
            place, score = tuple(path[frame]), scores[name][frame] if name in (scores or {}) else 0.8
            weaker = [Peak(*second[name][frame], 0.3)] if name in (second or {}) else []
            proposals[name] = PointProposal(place, score, 1, "made-up", 0.9, (Peak(*place, score), *weaker))
        labelled = {
            name: PointLabel(*state or [PointState.VISIBLE], tuple(TRUE[name][at]), Provenance("", 0, Origin.PLACED))
            for name, at, *state in labels
            if at == frame
        }
        record = PoseRecord(labelled, proposals, {}, {}, {Limb.LEFT_LEG: worn}, None)
        observations.append(Observation(build_pose(track, frame, (2000, 500), record), proposals))
    stretch = Stretch(np.full(FRAMES, SIZE), FPS, NearestJointMotion())
    poses = estimate_body(observations, stretch, fractions or {}, corrected or FULL_SKELETON.names)
    return {name: {frame: pose[name] for frame, pose in enumerate(poses) if name in pose} for name in seen}


def measure_errors(solved, name, truth=None):
    path = TRUE[name] if truth is None else truth
    return np.array([np.hypot(*(point.place - path[frame])) for frame, point in solved[name].items()])


def find_worst(solved):
    return max(measure_errors(solved, name).max() for name in TRUE)


@pytest.mark.parametrize("names", [LEG, LEG[1:], LEG[2:], ["left_elbow", "left_wrist"]])
def test_swapped_stretches_are_put_right(names):
    seen = see()
    for frames in (slice(5, 9), slice(23, 24), slice(36, 40)):
        swap(seen, names, frames)
    assert find_worst(solve(seen)) < 20


def test_limbs_that_really_cross_are_followed_without_lag():
    assert find_worst(solve(see(noise=0))) < 0.02 * SIZE


def test_a_weak_peak_is_trusted_when_the_rest_of_its_score_lies_on_the_other_leg():
    frames = slice(5, 11)
    seen, scores = see(), {"left_ankle": np.full(FRAMES, 0.9), "right_ankle": np.full(FRAMES, 0.98)}
    raised = TRUE["left_ankle"].copy()
    raised[frames, 1] -= 30
    seen["left_ankle"][frames], scores["left_ankle"][frames] = TRUE["right_ankle"][frames], 0.65
    solved = solve(seen, second={"left_ankle": raised}, scores=scores)
    assert measure_errors(solved, "left_ankle", raised)[7:9].max() < 5


def call_the_leading_leg_right():
    return swap(see(), LEG, TRUE["left_ankle"][:, 0] > TRUE["right_ankle"][:, 0])


def test_legs_pass_each_other_although_the_model_gives_every_leading_leg_one_side():
    """Only the arms, which swing against the legs, say which is which."""
    assert find_worst(solve(call_the_leading_leg_right())) < 20


@pytest.mark.parametrize(
    ("first_hip_gap", "last_hip_gap", "do_pass"), [(0, 0, True), (0, 0.12, True), (0.12, 0.12, False)]
)
def test_feet_that_pass_between_two_frames_do_not_bounce_in_a_walk_that_is_ever_side_on(
    first_hip_gap, last_hip_gap, do_pass
):
    """They are never seen near each other, since the model keeps the leading foot on one side."""
    leads = 0.4 * SIZE * np.sin(np.pi * (np.arange(FRAMES) + 0.5) / 8)
    ratings = np.ones(FRAMES)
    feet = [PointPath(np.column_stack([sign * abs(leads) / 2, 0 * leads]), ratings, ratings) for sign in (1, -1)]
    hips = np.zeros((2, FRAMES, 2))
    hips[0, :, 0] = SIZE * np.linspace(first_hip_gap, last_hip_gap, FRAMES)
    cues = SideCues(hips, [leads], np.zeros(FRAMES, bool))
    (_, (left, right)), _ = let_limbs_pass(
        [feet, feet], cues, Stretch(np.full(FRAMES, SIZE), FPS, NearestJointMotion())
    )
    expected = np.sign(leads[:-1]) if do_pass else 1
    assert (np.sign((left.places - right.places)[:-1, 0]) == expected).mean() > 0.85


def test_a_label_says_which_leg_is_which_for_the_steps_round_it():
    seen = swap(call_the_leading_leg_right(), ["left_shoulder", "left_elbow", "left_wrist"], slice(None))
    assert measure_errors(solve(seen, [("left_ankle", 8)]), "left_ankle").max() < 20


def test_a_foot_that_is_set_down_beside_the_other_does_not_pass_it():
    lead = np.sin(np.pi * (TIME % 1 / 0.7).clip(max=1)) ** 2
    seen = see()
    for name in LEG[1:]:
        for side, sign in ((name, 1), (mirror_name(name), -1)):
            seen[side][:, 0] = 200 + 280 * TIME + sign * SWINGS[name.removeprefix("left_")][0] * lead
    assert measure_errors(solve(seen), "left_ankle", seen["left_ankle"]).max() < 20


def test_jitter_and_spikes_are_taken_out():
    seen = see(noise=4)
    seen["left_ankle"][38] += 100
    solved = solve(seen)
    assert measure_errors(solved, "left_ankle")[38] < 12
    assert np.mean([measure_errors(solved, name) for name in TRUE]) < 0.75 * 4 * np.sqrt(np.pi / 2)


def test_two_ankles_on_one_leg_are_parted_by_a_weaker_peak():
    seen = see()
    seen["left_ankle"][18:28] = seen["right_ankle"][18:28]
    assert measure_errors(solve(seen, second={"left_ankle": TRUE["left_ankle"]}), "left_ankle").max() < 15


def test_a_hidden_joint_is_placed_from_the_frames_round_it_and_marked_occluded():
    seen, scores = see(), np.full(FRAMES, 0.8)
    seen["left_wrist"][21:25], scores[21:25] = (100, 20), 0.05
    solved = solve(seen, scores={"left_wrist": scores})
    assert measure_errors(solved, "left_wrist").max() < 15
    assert [frame for frame, point in solved["left_wrist"].items() if point.is_occluded] == [21, 22, 23, 24]


def test_moving_a_wrist_to_the_other_arm_takes_its_elbow_along_for_as_long_as_the_mistake_lasts():
    seen = swap(see(), ["left_elbow", "left_wrist"], slice(15, 30))
    assert measure_errors(solve(seen), "left_elbow")[22] < 5  # From the side, the arms' momentum mends it.
    seen["left_hip"] += (0.15 * SIZE, 0)
    assert measure_errors(solve(seen), "left_elbow")[22] > 40
    solved = solve(seen, [("left_wrist", 22)])
    assert max(measure_errors(solved, name).max() for name in ("left_wrist", "left_elbow", "right_wrist")) < 25


def test_correcting_an_arm_leaves_the_legs_alone():
    solved = solve(see(), [("left_wrist", 22)], corrected=["left_wrist"])
    assert (len(solved["left_elbow"]), solved["left_knee"]) == (FRAMES, {})


def test_an_occluded_label_makes_the_next_frames_occluded():
    solved = solve(see(), [("left_knee", 22, PointState.OCCLUDED)])
    assert [solved["left_knee"][frame].is_occluded for frame in (21, 23, 59)] == [True, True, False]


def test_a_prosthesis_that_looks_like_a_leg_is_solved_as_one():
    seen = see()
    seen["left_device_ankle"] = seen["left_ankle"]
    solved = solve(swap(seen, LEG[1:], slice(5, 9)), anatomy=BELOW_LEFT_KNEE, worn=True)
    assert measure_errors(solved, "left_device_ankle", TRUE["left_ankle"]).max() < 20
    assert measure_errors(solved, "right_ankle").max() < 20


@pytest.mark.parametrize("worn", [False, True])
def test_an_end_never_drifts_to_where_the_ankle_would_be(worn):
    seen, end = see(), (TRUE["left_knee"] + TRUE["left_ankle"]) / 2
    seen["left_device_ankle"], seen[END] = seen["left_ankle"], end.copy()
    for frames in (slice(10, 14), slice(30, 31), slice(44, 47)):
        seen[END][frames] = TRUE["left_ankle"][frames]
    solved = solve(seen, anatomy=BELOW_LEFT_KNEE, worn=worn, fractions={END: 0.5})
    assert measure_errors(solved, END, end).max() < (6 if worn else 14)
