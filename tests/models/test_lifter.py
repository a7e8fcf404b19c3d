from dataclasses import replace

import numpy as np
import pytest
import torch

from limbwise.analysis.scoring.errors_3d import score_poses_3d
from limbwise.app.jobs.inference.lifting import lift_to_3d
from limbwise.core.skeleton_3d import JOINTS, MIRROR, JointStatus
from limbwise.models.lifting import weights
from limbwise.models.lifting.dataset import Lessons
from limbwise.models.lifting.gsformer import VARIANTS, GSFormer, GSFormerConfig, Reading, SkippedAttention
from limbwise.models.lifting.train import read_motion, train_lifter
from limbwise.models.lifting.windows import window_frames
from tests.support.cameras import Camera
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
    return Camera().seen(joints, np.array([[1.4, 0.9, 0]]), 0.7)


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
    mask, reading = (frames[:, None] - frames) % 3 == 0, Reading()
    parts = (part(tokens).view(2, 27, 8, 32).transpose(1, 2) for part in (skipped.query, skipped.key, skipped.value))
    full = torch.nn.functional.scaled_dot_product_attention(*parts, mask).transpose(1, 2).flatten(2)
    torch.testing.assert_close(skipped(tokens, reading), full)
    assert ((reading.weights[0] > 0) == mask).all()
    torch.testing.assert_close(reading.weights[0].sum(-1), torch.ones(2, 8, 27))


def test_data_rolling():
    assert window_frames(20, 2, 9, roll=2).tolist() == [0, 0, 0, 1, 2, 3, 4, 5, 6]
    assert window_frames(20, 2, 11, roll=2).tolist() == [0, 0, 1, 0, 1, 2, 3, 4, 5, 6, 7]
    assert window_frames(20, 17, 11, roll=2).tolist() == [12, 13, 14, 15, 16, 17, 18, 19, 18, 19, 19]
    assert window_frames(1, 0, 81).tolist() == [0] * 81


def test_scores_worked_by_hand():
    truth = np.array([[[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [np.nan] * 3]])
    found = np.nan_to_num(truth) + 5
    found[0, 1, 0] += 0.2
    scores = score_poses_3d(found, truth)
    assert [scores[name] for name in ("MPJPE", "PCK", "AUC")] == pytest.approx([50, 75, 75])
    assert score_poses_3d(2 * np.roll(truth, 1, -1), truth)["P-MPJPE"] == pytest.approx(0, abs=1e-6)
    assert score_poses_3d(truth * [-1, 1, 1], truth)["P-MPJPE"] > 100


@pytest.mark.slow
def test_training_goes_on_from_its_checkpoint_and_learns(tmp_path):
    np.savez(tmp_path / "train.npz", one=walk() * [1, -1, -1])
    (tmp_path / "train.csv").write_text("clip,frames,category\none,60,walk\n")
    inputs, _, present = Lessons(*read_motion(tmp_path, "train"), 9, 0).batch(200)
    assert np.isfinite(inputs).all()
    assert inputs[..., 3].any()
    assert not inputs[..., 2].any(1)[~present].any()
    torch.manual_seed(0)
    network = GSFormer(GSFormerConfig(frames=3, layers=1, decoder=False, flags=True, dropout=0))
    losses = [loss for _, loss in train_lifter(network, 3, tmp_path, 200, tmp_path / "state.pt")]
    assert losses[-1] < losses[0] / 2
    assert [step for step, _ in train_lifter(network, 3, tmp_path, 202, tmp_path / "state.pt")] == [201, 202]


@pytest.mark.models
def test_the_shipped_lifter_meets_its_figure():
    assert weights.SHIPPED.stat().st_size < 15e6
    seen = [
        Camera().seen(clip, clip[:, 0], row * 2.4)
        for row, clip in enumerate(read_motion(shared_data("mocap"), "val")[0])
    ]
    found = [lift_to_3d(Camera().flat(clip)) for clip in seen]
    assert score_poses_3d(np.concatenate(found), np.concatenate(seen))["MPJPE"] < 35


@pytest.mark.models
def test_any_rate_size_length_or_mirror_gives_the_same_poses():
    flat = Camera().flat(seen := walk())
    joints = lift_to_3d(flat)
    assert score_poses_3d(joints, seen)["MPJPE"] < 60
    assert not joints[:, 0].any()
    larger = replace(flat, places=2 * flat.places + 0.5, size=(3840, 2160))
    assert lift_to_3d(larger) == pytest.approx(joints, abs=1e-4)
    mirror = replace(flat, places=flat.places[:, MIRROR] * [-1, 1] + [1919, 0])
    assert lift_to_3d(mirror)[:, MIRROR] * [-1, 1, 1] == pytest.approx(joints, abs=1e-4)
    assert score_poses_3d(lift_to_3d(Camera().flat(walk(120), 120))[::4], joints)["MPJPE"] < 5
    assert score_poses_3d(lift_to_3d(Camera().flat(walk(10), 10)), joints[::3])["MPJPE"] < 20
    for count in (1, 2, 5):
        assert score_poses_3d(lift_to_3d(Camera().flat(seen[:count])), seen[:count])["MPJPE"] < 90


@pytest.mark.models
def test_lift_knows_anatomy(tmp_path):
    seen, states = walk(), ["observed"] * 17
    seen[:, 5] = (seen[:, 4] + seen[:, 5]) / 2
    seen[:, 3] = seen[:, 2] + 0.8 * (seen[:, 3] - seen[:, 2])
    states[5], states[3], states[13] = "Residual end", "prosthetic", "absent"
    places = Camera().pixels(seen)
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
        ({"keypoints": np.array([{}])}, "not as in"),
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
