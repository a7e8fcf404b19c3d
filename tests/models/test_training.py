"""Holding out, comparing, the paper's recipe, and training in several processes."""

import subprocess
import sys

import numpy as np
import pytest
import safetensors.torch
import timm
import torch

from limbwise.analysis.scoring.model_comparison import ModelComparison, compute_errors
from limbwise.app.jobs.training import crop_cache
from limbwise.app.jobs.training.dataset import read_training_set
from limbwise.app.jobs.training.plan import TrainRequest, choose_recipe, load_base_model
from limbwise.core.examples import Example
from limbwise.core.labels import PointProposal
from limbwise.core.model_header import FILE_NAME, read_header
from limbwise.core.skeleton import INDEX, NAMES
from limbwise.models.crop import Crop
from limbwise.models.keypoints import registry
from limbwise.models.training import validation
from limbwise.models.training.augmentation import Augmentation
from limbwise.models.training.batches import BatchLoader
from limbwise.models.training.htpe_augmentation import HTPEAugmentation
from limbwise.video.source import MultiVideoReader
from tests.support.helpers import finish, label_two_people, run_cli

WHOLE = np.arange(25) < 17


def example(person="a", frame=0):
    points = np.column_stack([np.linspace(40, 60, 25), np.linspace(0, 300, 25)])
    picture = np.random.default_rng(frame).integers(0, 255, (200, 100, 3), np.uint8)
    return Example(lambda: picture, (0, 0, 100, 200), points, WHOLE, ~WHOLE, origin=person, moment=("video", frame))


def people(**counts):
    return [example(person, frame) for person, count in counts.items() for frame in range(count)]


def unseen(_):
    return False


def test_whole_people_are_held_out_and_first_those_whom_the_current_model_never_saw():
    examples = people(a=30, b=10, c=10, d=10, e=10, f=10)
    kept, held, how = validation.split(examples, unseen)
    assert not {one.origin for one in kept} & {one.origin for one in held}
    assert how == "2 whole people (20 poses)"
    seen = validation.trained_on(validation.record_training_data([one for one in examples if one.origin in "abcd"], {}))
    assert {one.origin for one in validation.split(examples, seen)[1]} == {"e", "f"}


def test_one_person_is_held_out_by_stretches_of_time():
    kept, held, how = validation.split(people(a=50)[::-1], unseen)
    assert [one.moment[1] for one in held] == [*range(10, 15), *range(35, 40)]
    assert (len(kept), how) == (40, "2 separate stretches of time of the same person (10 poses)")
    assert "stretches" in validation.split(people(a=50, passer=1), unseen)[2]
    assert "stretches" in validation.split(people(a=20, b=20), unseen, by_time=True)[2]
    later = validation.split(people(a=80), validation.trained_on(validation.record_training_data(kept, {})))[1]
    assert min(one.moment[1] for one in later) >= 50
    assert validation.split(people(a=4), unseen)[1] == []


def test_a_model_is_better_only_if_no_group_is_clearly_worse():
    def errors(**off):
        truth = people(a=6)
        pose = {n: PointProposal(truth[0].points[INDEX[n]] + (off.get(n, 0), 0), 1, 1, "") for n in NAMES}
        return compute_errors(truth, [pose] * 6)

    old = errors(left_hip=40, right_hip=9000)
    better, level, lopsided = (
        ModelComparison.from_errors("starter", "", old, new) for new in (errors(nose=1.9), old, errors(left_knee=10))
    )
    assert (better.groups["Hip"], better.groups["Head"]) == ((12, 22.5, 1), (30, 1, 1))
    assert [one.is_better for one in (better, level, lopsided)] == [True, False, False]
    assert "clearly worse at knee" in lopsided.verdict
    stray = errors()
    stray[0, INDEX["left_knee"]] = 25
    assert ModelComparison.from_errors("starter", "", old, stray).is_better


def test_a_project_teaches_its_labels_in_their_states_and_never_a_proposal(project, track, tmp_path):
    label_two_people(project, track)
    labels = read_training_set(project.folder, pictures := MultiVideoReader())
    first, undeclared, _, _, outside = labels.examples[:5]
    assert len(labels.examples) == 8
    rows = [INDEX[name] for name in ("nose", "left_elbow", "left_ankle", "above_left_knee_end")]
    assert [first.placed[rows].tolist(), first.occluded[rows].tolist(), first.absent[rows].tolist()] == [
        [1, 1, 1, 0],
        [0, 1, 0, 0],
        [0, 0, 1, 1],
    ]
    assert first.points[INDEX["left_ankle"]].tolist() == [65, 170]  # The prosthesis's.
    assert [flags[INDEX["left_wrist"]] for flags in (outside.outside, outside.placed, outside.absent)] == [1, 0, 0]
    assert undeclared.absent.tolist() == (~WHOLE).tolist()

    still = finish(crop_cache.cache_crops(labels, tmp_path / "stills")).examples[1]
    views = [Crop.around(one.box, (48, 64), 1.2) for one in (undeclared, still)]
    assert views[0].to_crop(undeclared.points[:17]) == pytest.approx(views[1].to_crop(still.points[:17]), abs=0.01)
    assert np.abs(views[0].cut(undeclared.picture()).astype(float) - views[1].cut(still.picture())).mean() < 4
    assert still.key == undeclared.key
    pictures.close()


def test_the_papers_schedule():
    request = TrainRequest([], None, "S-V1", recipe="paper")
    recipe = choose_recipe(request, finish(load_base_model(request)), 6400, 1)
    assert (recipe.steps, recipe.batch_size, recipe.micro_batches, recipe.scope) == (30_000, 64, 2, "all")
    rates = [recipe.lr_at(step, step / recipe.steps) for step in (0, 250, 500, 19_999, 20_000, 26_000)]
    assert rates == pytest.approx([1e-6, 5.005e-4, 1e-3, 1e-3, 1e-4, 1e-5])


def test_the_papers_augmentation_has_its_rates_and_joins_the_sets():
    def around(box):
        return Crop.around(box, (192, 256), 1.25)

    source = HTPEAugmentation([people(a=3), people(b=1)], around, 0, None, regresses_coordinates=False)
    views, plain = [source[number] for number in range(2000)], around((0, 0, 100, 200))
    degrees, centres = np.array([view.crop.degrees for view in views]), np.array([view.crop.centre for view in views])
    assert sum(view.example.origin == "b" for view in views) == 500
    assert [np.mean([view.crop.flip for view in views]), np.mean(degrees != 0)] == pytest.approx([0.5, 0.6], abs=0.04)
    assert (np.abs(degrees).max(), degrees[degrees != 0].std()) == (90, pytest.approx(43, abs=3))
    upper, lower, still = (np.isclose(centres[:, 1], y) for y in (62.5, 168.75, 100))
    assert [upper.mean(), lower.mean(), still.mean()] == pytest.approx([0.3 * 0.69, 0.3 * 0.31, 0.7 * 0.7], abs=0.03)
    scales = plain.zoom / np.array([view.crop.zoom for view in views])[still]
    assert (scales.min(), scales.max()) == pytest.approx((0.65, 1.35))


def test_views_that_threads_get_ready_for_a_gpu_are_the_same():
    network = finish(registry.build("T"))
    views = Augmentation([people(a=4)], network.crop, 0)
    plain, ahead = (BatchLoader(views, network, torch.device(kind), None) for kind in ("cpu", "meta"))
    ahead._device = torch.device("cpu")
    ahead.prefetch([0, 1, 2])
    first, second = (next(one.batches([2, 3, 0])).pixels for one in (plain, ahead))
    ahead.close()
    assert torch.equal(first, second)


def test_a_new_b_takes_imagenets_hrnet_where_the_shapes_match(tmp_path):
    """The weights are random, in timm's layout."""
    given = timm.create_model("hrnet_w32").state_dict()
    safetensors.torch.save_file(given, tmp_path / "hrnet.safetensors")
    own = finish(
        load_base_model(TrainRequest([], None, "B", backbone=str(tmp_path / "hrnet.safetensors")))
    ).network.backbone.state_dict()
    for name in ("conv1.weight", "stage3.2.fuse_layers.2.0.1.0.weight", "transition2.2.0.0.weight"):
        assert torch.equal(own[name], given[name])


@pytest.fixture
def labels(project, track):
    label_two_people(project, track)
    return project.folder


def trained(folder):
    return safetensors.torch.load_file(folder / FILE_NAME), read_header(folder).training


@pytest.mark.models
@pytest.mark.slow
def test_two_processes_train_the_same_model_as_one(labels, tmp_path):
    options = [
        "train",
        labels,
        "--model",
        "T",
        "--recipe",
        "paper",
        "--batch",
        "4",
        "--steps",
        "3",
        "--holdout",
        "none",
    ]
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr",
        "127.0.0.1",
        "--nproc-per-node",
        "2",
    ]
    subprocess.run([*torchrun, "-m", "limbwise", *options, "--out", tmp_path / "two"], check=True, timeout=300)
    assert run_cli(*options, "--out", tmp_path / "one") == 0
    assert run_cli(*options, "--steps", 1, "--out", tmp_path / "start") == 0
    (two, record), (one, expected), (start, _) = (trained(tmp_path / name) for name in ("two", "one", "start"))
    assert record == expected | {"loss": pytest.approx(expected["loss"], rel=1e-3)}
    weights = [name for name in one if one[name].dim() > 1]
    apart, moved = (sum((one[name] - other[name]).abs().sum() for name in weights) for other in (two, start))
    assert apart < 0.03 * moved
    assert [path.name for path in (tmp_path / "two").iterdir()] == [FILE_NAME]


@pytest.mark.models
@pytest.mark.parametrize(("model", "precision"), [("starter", "bfloat16"), ("starter", "float16"), ("RLE", "bfloat16")])
def test_mixed_precision_gives_nearly_the_same_loss(labels, tmp_path, model, precision):
    for name in ("float32", precision):
        options = ["--model", model, "--steps", 1, "--batch", 1, "--holdout", "none", "--precision", name]
        assert run_cli("train", labels, "--out", tmp_path / name, *options) == 0
    full, mixed = (trained(tmp_path / name)[1]["loss"] for name in ("float32", precision))
    assert mixed == pytest.approx(full, rel=0.1)
    assert mixed != full


def test_time_that_is_short_still_ends_the_papers_schedule():
    request = TrainRequest([], None, "T", recipe="paper", minutes=1)
    recipe = choose_recipe(request, finish(load_base_model(request)), 6400, 4)
    assert (recipe.micro_batches, recipe.lr_at(20, 0.5), recipe.lr_at(40, 0.99)) == (4, 1e-3, pytest.approx(1e-5))
