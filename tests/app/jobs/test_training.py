"""The training job: the labels that it reads, its recipes, its verdict, and training in several processes."""

import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import timm
import torch

from limbwise.analysis.scoring.model_comparison import ModelComparison, compute_errors
from limbwise.app.jobs.training import crop_cache
from limbwise.app.jobs.training.dataset import read_training_set
from limbwise.app.jobs.training.plan import TrainRequest, choose_recipe, load_base_model
from limbwise.core.labels import PointProposal
from limbwise.core.model_header import FILE_NAME, read_header
from limbwise.core.skeleton import BENCHMARK_SKELETON, FULL_SKELETON
from limbwise.models.crop import Crop
from limbwise.video.source import MultiVideoReader
from tests.support.examples import WHOLE_BODY, make_examples
from tests.support.helpers import finish, label_two_people, propose, run_cli


@pytest.fixture
def labelled_project(project, track):
    label_two_people(project, track)
    return project.folder


@pytest.fixture
def training_set(labelled_project):
    with closing(MultiVideoReader()) as pictures:
        yield read_training_set(labelled_project, pictures)


def test_a_project_gives_its_labelled_poses_and_never_a_proposal(training_set):
    assert len(training_set.examples) == 8


def test_a_projects_labels_keep_their_states(training_set):
    example = training_set.examples[0]
    rows = BENCHMARK_SKELETON.indices(["nose", "left_elbow", "left_ankle", "above_left_knee_end"])
    assert example.placed[rows].tolist() == [1, 1, 1, 0]
    assert example.occluded[rows].tolist() == [0, 1, 0, 0]
    assert example.absent[rows].tolist() == [0, 0, 1, 1]


def test_a_prosthesiss_ankle_stands_in_for_the_absent_one(training_set):
    assert training_set.examples[0].points[BENCHMARK_SKELETON.index("left_ankle")].tolist() == [65, 170]


def test_a_point_outside_the_picture_is_neither_placed_nor_absent(training_set):
    example, wrist = training_set.examples[4], BENCHMARK_SKELETON.index("left_wrist")
    assert [example.outside[wrist], example.placed[wrist], example.absent[wrist]] == [1, 0, 0]


def test_labelled_joints_rule_out_the_ends_where_no_anatomy_is_declared(training_set):
    assert training_set.examples[1].absent.tolist() == (~WHOLE_BODY).tolist()


def test_a_cached_crop_shows_the_same_as_its_video(training_set, tmp_path):
    original = training_set.examples[1]
    cached = finish(crop_cache.cache_crops(training_set, tmp_path / "crops")).examples[1]
    original_crop, cached_crop = (Crop.around(example.box, (48, 64), 1.2) for example in (original, cached))
    expected_points = original_crop.to_crop(original.points[WHOLE_BODY])
    assert cached_crop.to_crop(cached.points[WHOLE_BODY]) == pytest.approx(expected_points, abs=0.01)
    assert np.abs(original_crop.cut(original.picture()).astype(float) - cached_crop.cut(cached.picture())).mean() < 4
    assert cached.key == original.key


def test_a_model_is_better_only_if_no_group_is_clearly_worse():
    def errors(**off):
        truth = make_examples(a=6)
        pose = {
            n: PointProposal(truth[0].points[BENCHMARK_SKELETON.index(n)] + (off.get(n, 0), 0), 1, 1, "")
            for n in BENCHMARK_SKELETON
        }
        return compute_errors(truth, [pose] * 6)

    old = errors(left_hip=40, right_hip=9000)
    better, level, lopsided = (
        ModelComparison.from_errors("starter", "", old, new) for new in (errors(nose=1.9), old, errors(left_knee=10))
    )
    assert (better.groups["Hip"], better.groups["Head"]) == ((12, 22.5, 1), (30, 1, 1))
    assert [one.is_better for one in (better, level, lopsided)] == [True, False, False]
    assert "clearly worse at knee" in lopsided.verdict
    stray = errors()
    stray[0, BENCHMARK_SKELETON.index("left_knee")] = 25
    assert ModelComparison.from_errors("starter", "", old, stray).is_better


def test_a_model_that_is_worse_at_the_toes_is_not_better():
    truth = [one.with_skeleton(FULL_SKELETON) for one in make_examples(a=6)]
    truth = [replace(one, placed=one.placed | FULL_SKELETON.mask({"left_toe"})) for one in truth]

    def errors(off, toe_off):
        places = {name: place + off for name, place in truth[0].labelled_points.items()} | {"left_toe": (toe_off, 0)}
        return compute_errors(truth, [{name: PointProposal(place, 1, 1, "") for name, place in places.items()}] * 6)

    assert ModelComparison.from_errors("starter", "", errors(9, 0), errors(0, 0)).is_better
    assert (
        "clearly worse at heel and toe"
        in ModelComparison.from_errors("starter", "", errors(9, 0), errors(0, 20)).verdict
    )


def test_learning_from_half_a_second_says_what_to_label_next_and_adopts_nothing(project, track, capfd):
    propose(project, track, range(17))
    project.pose_edits("A").accept([track], range(17))
    project.close()
    assert run_cli("learn", project.folder) == 1
    assert "Label the person in 5 more frames" in " ".join(capfd.readouterr().err.split())
    assert not list(project.folder.glob("models/*"))


def test_the_papers_recipe_has_its_batch_length_and_schedule():
    request = TrainRequest([], None, "S-V1", recipe="paper")
    recipe = choose_recipe(request, finish(load_base_model(request)), 6400, 1)
    assert (recipe.steps, recipe.batch_size, recipe.micro_batches, recipe.scope) == (30_000, 64, 2, "all")
    rates = [recipe.lr_at(step, step / recipe.steps) for step in (0, 250, 500, 19_999, 20_000, 26_000)]
    assert rates == pytest.approx([1e-6, 5.005e-4, 1e-3, 1e-3, 1e-4, 1e-5])


def test_a_time_limit_shortens_the_papers_schedule():
    request = TrainRequest([], None, "T", recipe="paper", minutes=1)
    recipe = choose_recipe(request, finish(load_base_model(request)), 6400, 4)
    assert (recipe.micro_batches, recipe.lr_at(20, 0.5), recipe.lr_at(40, 0.99)) == (4, 1e-3, pytest.approx(1e-5))


def test_a_new_b_takes_imagenets_hrnet_where_the_shapes_match(tmp_path):
    """The weights are random, in timm's layout."""
    given = timm.create_model("hrnet_w32").state_dict()
    safetensors.torch.save_file(given, tmp_path / "hrnet.safetensors")
    own = finish(
        load_base_model(TrainRequest([], None, "B", backbone=str(tmp_path / "hrnet.safetensors")))
    ).network.backbone.state_dict()
    for name in ("conv1.weight", "stage3.2.fuse_layers.2.0.1.0.weight", "transition2.2.0.0.weight"):
        assert torch.equal(own[name], given[name])


def read_trained(folder):
    return safetensors.torch.load_file(folder / FILE_NAME), read_header(folder).training


@pytest.mark.models
@pytest.mark.slow
def test_two_processes_train_the_same_model_as_one(labelled_project, tmp_path):
    options = ["train", labelled_project, "--model=T", "--recipe=paper", "--batch=4", "--steps=3", "--holdout=none"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    in_two_processes = [*torchrun, "--nproc-per-node=2", "-m", "limbwise"]
    subprocess.run([*in_two_processes, *options, "--out", tmp_path / "two"], check=True, timeout=300)
    assert run_cli(*options, "--out", tmp_path / "one") == 0
    assert run_cli(*options, "--steps", 1, "--out", tmp_path / "start") == 0
    (two, record), (one, expected), (start, _) = (read_trained(tmp_path / name) for name in ("two", "one", "start"))
    assert record == expected | {"loss": pytest.approx(expected["loss"], rel=1e-3)}
    weights = [name for name in one if one[name].dim() > 1]
    apart, moved = (sum((one[name] - other[name]).abs().sum() for name in weights) for other in (two, start))
    assert apart < 0.03 * moved
    assert [path.name for path in (tmp_path / "two").iterdir()] == [FILE_NAME]


@pytest.mark.models
@pytest.mark.parametrize(("model", "precisions"), [("starter", ("bfloat16", "float16")), ("RLE", ("bfloat16",))])
def test_mixed_precision_gives_nearly_the_same_loss(labelled_project, tmp_path, model, precisions):
    for name in ("float32", *precisions):
        options = ["--model", model, "--steps", 1, "--batch", 1, "--holdout", "none", "--precision", name]
        assert run_cli("train", labelled_project, "--out", tmp_path / name, *options) == 0
    full, *mixed = (read_trained(tmp_path / name)[1]["loss"] for name in ("float32", *precisions))
    assert mixed == pytest.approx([full] * len(mixed), rel=0.1)
    assert full not in mixed
