"""Heels, toes and device points: from labels into training, and from a model into poses."""

import json
from contextlib import closing

import numpy as np
import pytest
import torch

from limbwise.app.jobs.inference.proposer import fit_to_masks
from limbwise.app.jobs.training import crop_cache
from limbwise.app.jobs.training.dataset import read_training_set
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import BODY, MaskProposal, PointState
from limbwise.core.model_header import FILE_NAME, read_header
from limbwise.core.skeleton import BENCHMARK_SKELETON, FULL_SKELETON, Limb
from limbwise.models.keypoints import registry
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator
from limbwise.models.keypoints.postprocess.mask_constraints import PersonMasks
from limbwise.models.keypoints.weights import KeypointModel, load_model
from limbwise.store.db.history import Step
from limbwise.store.tables.proposals import Proposals
from limbwise.video.source import MultiVideoReader
from tests.support.helpers import export_coco, finish, label_two_people, rectangle_mask, run_cli

LABELLED = {"left_device_ankle": [65, 170], "left_heel": [61, 176], "right_toe": [90, 177]}
LEARNED = ("left_device_ankle", "right_device_ankle", "left_heel", "right_heel", "left_toe", "right_toe")


@pytest.fixture
def wearer(project, track):
    """The track of someone with a left below-knee prosthesis, who has `LABELLED` in frame 3."""
    wearer, _ = label_two_people(project, track)
    labelling = project.labelling("A")
    labelling.place_point(wearer, 3, "left_heel", (61, 176))
    labelling.place_point(wearer, 3, "right_toe", (90, 177))
    labelling.set_state(wearer, 3, "right_toe", PointState.OCCLUDED)
    return wearer


def first_example(path):
    with closing(MultiVideoReader()) as pictures:
        return read_training_set(path, pictures, extras=True).examples[0]


def extras_where(flags):
    return set(FULL_SKELETON.select(flags)).intersection(FULL_SKELETON.extras)


def write_coco(document, folder):
    (folder / "set.json").write_text(json.dumps(document))
    return folder / "set.json"


def save_small_starter(folder, keypoints):
    """Save an untrained starter that is small enough to run at once."""
    config = {"grids": [[3, 2]], "width": 8, "depth": 1, "heads": 1, "cell_width": 2, "keypoints": keypoints}
    folder.mkdir()
    (folder / FILE_NAME).write_bytes(KeypointModel(finish(registry.build("starter", config)), "").to_bytes())
    return folder


@pytest.mark.parametrize("source", ["project", "export"])
def test_extra_labels_are_read_with_their_states(project, wearer, tmp_path, source):
    example = first_example(project.folder if source == "project" else write_coco(export_coco(project), tmp_path))
    assert {name: example.labelled_points[name].tolist() for name in extras_where(example.placed)} == LABELLED
    assert extras_where(example.occluded) == {"right_toe"}
    other_limbs = {name for limb in Limb if limb is not Limb.LEFT_LEG for name in limb.device_points}
    assert extras_where(example.absent) == {"left_device_knee", *other_limbs}


def test_a_blade_has_no_ankle_heel_or_toe(project, wearer):
    project.prostheses.set(wearer, Limb.LEFT_LEG, range(120), worn=True, kind="blade")
    absent = extras_where(first_example(project.folder).absent)
    assert absent >= {"left_device_ankle", "left_heel", "left_toe"}
    assert absent.isdisjoint({"left_leg_device_tip", "right_heel"})


def test_heels_are_read_from_among_a_categorys_own_keypoints(tmp_path):
    document = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "categories": [{"id": 1, "keypoints": ["nose", "left_ankle", "LHeel"]}],
        "annotations": [
            {"image_id": 1, "category_id": 1, "bbox": [0, 0, 9, 9], "keypoints": [1, 1, 2, 0, 0, 0, 4, 8, 2]}
        ],
    }
    assert first_example(write_coco(document, tmp_path)).labelled_points["left_heel"].tolist() == [4, 8]


def test_the_crop_cache_keeps_extra_labels(project, wearer, tmp_path):
    with closing(MultiVideoReader()) as pictures:
        finish(crop_cache.cache_crops(read_training_set(project.folder, pictures, extras=True), tmp_path / "crops"))
    assert extras_where(crop_cache.load_cached_crops(tmp_path / "crops").examples[0].placed) == set(LABELLED)


@pytest.mark.models
def test_a_model_gains_extra_points_only_when_asked_and_then_keeps_training_them(project, wearer, tmp_path):
    def train(model, out, *options):
        arguments = ["--model", model, "--out", tmp_path / out, "--steps", 2, "--holdout", "none", *options]
        assert run_cli("train", project.folder, *arguments) == 0
        return finish(load_model(str(tmp_path / out))).network

    base = save_small_starter(tmp_path / "base", BENCHMARK_SKELETON.names)
    assert train(base, "plain").skeleton == BENCHMARK_SKELETON
    extended = train(base, "extended", "--extras")
    assert extended.skeleton.extras == LEARNED
    assert read_header(tmp_path / "extended").summary == "HTPE starter, 31 keypoints"

    again = train(tmp_path / "extended", "again", "--reach", "head")
    before, after = (network.htpe_transformer.keypoint_tokens for network in (extended, again))
    row = extended.skeleton.index("left_heel")
    assert again.skeleton == extended.skeleton
    assert not torch.equal(before[row], after[row])


@pytest.mark.models
@pytest.mark.parametrize(("options", "cause"), [(["--reach", "adapter"], "cannot learn new"), ([], "has no labelled")])
def test_extras_that_cannot_be_learned_are_refused(project, track, tmp_path, capfd, options, cause):
    wearer, _ = label_two_people(project, track)
    if not options:
        project.prostheses.set(wearer, Limb.LEFT_LEG, range(120), worn=False)
    base = save_small_starter(tmp_path / "base", BENCHMARK_SKELETON.names)
    assert run_cli("train", project.folder, "--model", base, "--extras", "--out", tmp_path / "out", *options) == 1
    assert cause in capfd.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.models
@pytest.mark.parametrize(
    ("kind", "on_left_leg"),
    [
        (None, set()),
        ("foot", {"left_device_ankle", "left_leg_device_tip", "left_heel", "left_toe"}),
        ("blade", {"left_leg_device_tip"}),
    ],
)
def test_a_models_extra_points_are_stored_and_shown_only_where_the_person_has_them(
    project, track, tmp_path, kind, on_left_leg
):
    model = finish(load_model(str(save_small_starter(tmp_path / "model", FULL_SKELETON.names))))
    body = rectangle_mask(100, 20, 160, 170)
    person = BoxedPerson(np.zeros((180, 320, 3), np.uint8), body.box)
    (candidates,) = Estimator(model, torch.device("cpu")).predict_candidates([person])
    anatomy = Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)])
    project.people.set_anatomy(track, anatomy, "A")
    project.prostheses.set(track, Limb.LEFT_LEG, range(120), worn=kind is not None, kind=kind)

    points = fit_to_masks(candidates, PersonMasks(body), anatomy)
    run = project.start_run(Step("Track", track.video))
    run.propose(track.id, 0, Proposals({BODY: MaskProposal(body, 1, "made-up")}, points))
    run.finish()
    assert set(project.poses.point_proposals(track.id, 0)) == set(FULL_SKELETON)
    pose = project.poses.for_track(project.people.track(track.id), 0)
    assert set(pose.placed).intersection(FULL_SKELETON.extras) == {"right_heel", "right_toe", *on_left_leg}
