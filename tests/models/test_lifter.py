"""The 3D lifter: its network, its training, the shipped weights, and the lift command."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from limbwise.analysis.gait.angles import compute_joint_angles
from limbwise.analysis.scoring.errors_3d import score_poses_3d
from limbwise.app.jobs.inference.lifting import lift_to_3d
from limbwise.core.skeleton_3d import FLIP_INDICES, JOINTS, JointStatus
from limbwise.core.trajectories import Trajectories
from limbwise.models.lifting import weights
from limbwise.models.lifting.dataset import WindowSampler
from limbwise.models.lifting.gsformer import VARIANTS, AttentionRecord, GSFormer, GSFormerConfig, SkippedAttention
from limbwise.models.lifting.retarget import straighten_knees
from limbwise.models.lifting.rigid_limbs import fix_segment_lengths
from limbwise.models.lifting.train import read_motion, train_lifter
from limbwise.models.lifting.windows import window_frames
from tests.support.cameras import Camera
from tests.support.gait_laboratory import read_walks
from tests.support.helpers import run_cli, shared_data
from tests.support.synthetic_walker import make_walker


def walk(rate=30, seconds=2.0):
    """Return the synthetic walker in the axes of a camera that sees them obliquely."""
    paths = make_walker(seconds, rate)
    pelvis, thorax = paths.midpoint("hip"), paths.midpoint("shoulder")
    made = {
        "pelvis": pelvis,
        "spine": (pelvis + thorax) / 2,
        "thorax": thorax,
        "head_top": thorax + np.array([0, 0.28, 0]),
    }
    joints = np.stack([(made | paths.points)[name] for name in JOINTS], 1)
    return Camera().to_camera_axes(joints, np.array([[1.4, 0.9, 0]]), 0.7)


@pytest.mark.parametrize(
    ("variant", "changes", "count"),
    [
        ("S", {"frames": 81}, 4_425_879),
        ("S", {}, 5_185_431),
        ("standard", {}, 5_774_743),
        ("L", {}, 8_007_575),
        ("standard", {"decoder": False}, 2_380_388),
        ("L", {"decoder": False}, 4_613_220),
        ("S", {"flags": True}, 5_185_431 + 316),
    ],
)
def test_each_variant_has_its_parameters_and_uses_them_all(variant, changes, count):
    network = GSFormer(config := replace(VARIANTS[variant], **changes, dropout=0))
    assert sum(one.numel() for one in network.parameters()) == count
    poses, middle = network(torch.rand(2, config.frames, 17, 4 if config.flags else 2))
    assert (poses.shape, None if middle is None else middle.shape) == (
        (2, config.frames, 17, 3),
        (2, 17, 3) if config.decoder else None,
    )
    (poses.sum() + (0 if middle is None else middle.square().sum())).backward()
    assert all(one.grad is not None for one in network.parameters())


def test_skipped_attention_is_full_attention_under_its_mask():
    torch.manual_seed(0)
    skipped, tokens, frames = SkippedAttention(3, 0), torch.randn(2, 27, 256), torch.arange(27)
    mask, record = (frames[:, None] - frames) % 3 == 0, AttentionRecord()
    parts = (part(tokens).view(2, 27, 8, 32).transpose(1, 2) for part in (skipped.query, skipped.key, skipped.value))
    full = torch.nn.functional.scaled_dot_product_attention(*parts, mask).transpose(1, 2).flatten(2)
    torch.testing.assert_close(skipped(tokens, record), full)
    assert ((record.weights[0] > 0) == mask).all()
    torch.testing.assert_close(record.weights[0].sum(-1), torch.ones(2, 8, 27))


def test_a_window_past_a_clips_end_is_padded_or_rolled():
    assert window_frames(20, 2, 9, max_padding=2).tolist() == [0, 0, 0, 1, 2, 3, 4, 5, 6]
    assert window_frames(20, 2, 11, max_padding=2).tolist() == [0, 0, 1, 0, 1, 2, 3, 4, 5, 6, 7]
    assert window_frames(20, 17, 11, max_padding=2).tolist() == [12, 13, 14, 15, 16, 17, 18, 19, 18, 19, 19]
    assert window_frames(1, 0, 81).tolist() == [0] * 81


def test_3d_scores_match_a_worked_example():
    truth = np.array([[[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [np.nan] * 3]])
    found = np.nan_to_num(truth) + 5
    found[0, 1, 0] += 0.2
    scores = score_poses_3d(found, truth)
    assert [scores[name] for name in ("MPJPE", "PCK", "AUC")] == pytest.approx([50, 75, 75])
    assert score_poses_3d(2 * np.roll(truth, 1, -1), truth)["P-MPJPE"] == pytest.approx(0, abs=1e-6)
    assert score_poses_3d(truth * [-1, 1, 1], truth)["P-MPJPE"] > 100


@pytest.fixture
def motion_folder(tmp_path):
    np.savez(tmp_path / "train.npz", one=walk() * [1, -1, -1])
    (tmp_path / "train.csv").write_text("clip,frames,category\none,60,walk\n")
    return tmp_path


def test_training_batches_have_limb_ends_and_no_coordinates_for_absent_joints(motion_folder):
    inputs, _, present = WindowSampler(*read_motion(motion_folder, "train"), window_length=9, seed=0).batch(200)
    has_coordinates, is_end = inputs[..., 2], inputs[..., 3]
    assert np.isfinite(inputs).all()
    assert is_end.any()
    assert not has_coordinates.any(1)[~present].any()


def measure_knee(joints):
    """Return the left knee's flexion, for joints with y up."""
    paths = Trajectories(dict(zip(JOINTS, joints.swapaxes(0, 1), strict=True)), 30)
    return compute_joint_angles(paths)["knee", "left"]


def test_straightened_knees_bend_as_much_as_the_laboratories_find():
    laboratory = np.concatenate(
        [compute_joint_angles(one.paths)["knee", "left"] for one in read_walks(shared_data("gait"))]
    )
    with np.load(shared_data("mocap") / "train.npz") as clips:
        clip = clips["35_01"].astype(float)
    assert measure_knee(clip).mean() > np.nanmean(laboratory) + 10
    assert measure_knee(straighten_knees(clip)).mean() == pytest.approx(np.nanmean(laboratory), abs=5)


def test_segments_get_one_length_for_each_thing_in_their_slot_and_keep_their_angles():
    joints = walk() * np.random.default_rng(0).uniform(0.9, 1.1, (60, 1, 1))
    knee, ankle = JOINTS.index("left_knee"), JOINTS.index("left_ankle")
    kinds = np.zeros(joints.shape[:2], int)
    kinds[40:, ankle] = JointStatus.END
    joints[40:, ankle] = (joints[40:, ankle] + joints[40:, knee]) / 2
    joints[5] = np.nan
    fixed = fix_segment_lengths(joints, kinds)
    lengths = np.linalg.norm(fixed[:, ankle] - fixed[:, knee], axis=1)
    assert np.isnan(fixed[5]).all()
    assert np.ptp(lengths[6:40]) + np.ptp(lengths[40:]) < 1e-6
    assert lengths[40] == pytest.approx(lengths[0] / 2, rel=0.1)
    before, after = ((one[:, ankle] - one[:, knee])[6:] for one in (joints, fixed))
    assert np.cross(before, after) == pytest.approx(0)


@pytest.mark.slow
def test_training_learns_and_resumes_from_its_checkpoint(motion_folder):
    torch.manual_seed(0)
    network = GSFormer(GSFormerConfig(frames=3, layers=1, decoder=False, flags=True, dropout=0))
    checkpoint = motion_folder / "state.pt"
    losses = [loss for _, loss in train_lifter(network, 3, motion_folder, 200, checkpoint)]
    assert losses[-1] < losses[0] / 2
    assert [step for step, _ in train_lifter(network, 3, motion_folder, 202, checkpoint)] == [201, 202]


@pytest.mark.models
def test_the_shipped_lifter_has_its_stated_error():
    assert weights.SHIPPED.stat().st_size < 15e6
    seen = [
        Camera().to_camera_axes(clip, clip[:, 0], row * 2.4)
        for row, clip in enumerate(read_motion(shared_data("mocap"), "val")[0])
    ]
    found = [lift_to_3d(Camera().to_keypoints(clip)) for clip in seen]
    assert score_poses_3d(np.concatenate(found), np.concatenate(seen))["MPJPE"] < 35


@pytest.fixture(scope="module")
def lifted_walk():
    return lift_to_3d(Camera().to_keypoints(walk()))


@pytest.mark.models
def test_a_synthetic_walk_is_lifted_with_its_pelvis_at_the_origin(lifted_walk):
    assert score_poses_3d(lifted_walk, walk())["MPJPE"] < 60
    assert not lifted_walk[:, 0].any()


@pytest.mark.models
def test_the_pictures_size_changes_nothing(lifted_walk):
    keypoints = Camera().to_keypoints(walk())
    larger = replace(keypoints, places=2 * keypoints.places + 0.5, size=(3840, 2160))
    assert lift_to_3d(larger) == pytest.approx(lifted_walk, abs=1e-4)


@pytest.mark.models
def test_a_mirrored_clip_gives_mirrored_poses(lifted_walk):
    keypoints = Camera().to_keypoints(walk())
    mirrored = replace(keypoints, places=keypoints.places[:, FLIP_INDICES] * [-1, 1] + [1919, 0])
    assert lift_to_3d(mirrored)[:, FLIP_INDICES] * [-1, 1, 1] == pytest.approx(lifted_walk, abs=1e-4)


@pytest.mark.models
def test_other_frame_rates_give_nearly_the_same_poses(lifted_walk):
    assert score_poses_3d(lift_to_3d(Camera().to_keypoints(walk(120), 120))[::4], lifted_walk)["MPJPE"] < 5
    assert score_poses_3d(lift_to_3d(Camera().to_keypoints(walk(10), 10)), lifted_walk[::3])["MPJPE"] < 20


@pytest.mark.models
@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_clip_of_a_few_frames_is_lifted(count):
    truth = walk()[:count]
    assert score_poses_3d(lift_to_3d(Camera().to_keypoints(truth)), truth)["MPJPE"] < 90


@pytest.mark.models
def test_the_lift_command_follows_each_joints_state(tmp_path):
    seen, states = walk(), ["observed"] * 17
    seen[:, 5] = (seen[:, 4] + seen[:, 5]) / 2
    seen[:, 3] = seen[:, 2] + 0.8 * (seen[:, 3] - seen[:, 2])
    states[5], states[3], states[13] = "Residual end", "prosthetic", "absent"
    places = Camera().to_pixels(seen)
    places[20:25, 15] = np.nan
    np.savez(tmp_path / "in.npz", keypoints=places, size=(1920, 1080), fps=30, states=states)
    assert run_cli("lift", tmp_path / "in.npz", "--out", tmp_path / "out") == 0
    with np.load(tmp_path / "out") as out:
        joints = out["joints"]
        assert out["names"][[3, 5]].tolist() == ["right_device_ankle", "above_left_knee_end"]
        assert out["states"][22, [5, 6, 15]].tolist() == ["end", "absent", "hidden"]
    assert np.flatnonzero(np.isnan(joints).any((0, 2))).tolist() == [6, 13]
    lengths = np.linalg.norm(joints[:, [2, 5, 3]] - joints[:, [1, 4, 2]], axis=-1).mean(0)
    assert lengths[1:] / lengths[0] == pytest.approx([0.5, 0.8], abs=0.08)

    places[:, [6, 13]] = 0
    numbers = np.tile(
        [{3: JointStatus.PROSTHETIC, 5: JointStatus.END, 13: JointStatus.ABSENT}.get(n, 0) for n in range(17)], (60, 1)
    )
    np.savez(tmp_path / "in.npz", keypoints=places, size=(1920, 1080), fps=30, states=numbers)
    assert run_cli("lift", tmp_path / "in.npz", "--out", tmp_path / "out") == 0
    np.testing.assert_array_equal(np.load(tmp_path / "out")["joints"], joints)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"keypoints": np.ones((5, 25, 2))}, "17 x 2"),
        ({"keypoints": np.ones((0, 17, 2))}, "17 x 2"),
        ({"keypoints": np.full((5, 17, 2), np.nan)}, "no joint has a place"),
        ({"keypoints": np.array([{}])}, "its keypoints cannot be read"),
        ({"fps": None}, "has no 'fps'"),
        ({"fps": 0}, "fps must be"),
        ({"fps": 1e-5}, "limit"),
        ({"size": (1, 2, 3)}, "two numbers"),
        ({"states": ["gone"] * 17}, "gone is no state"),
        ({"states": [3] * 17}, "not the pelvis"),
        ({"states": [0] * 16}, "Give 17"),
    ],
)
def test_lift_refuses_a_bad_file(tmp_path, capsys, change, cause):
    given = {"keypoints": np.ones((5, 17, 2)), "size": (640, 480), "fps": 30} | change
    np.savez(tmp_path / "in.npz", **{name: value for name, value in given.items() if value is not None})
    assert run_cli("lift", tmp_path / "in.npz", "--out", tmp_path / "out.npz") == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out.npz").exists()
