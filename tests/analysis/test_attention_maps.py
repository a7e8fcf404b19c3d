"""The attention that is read out is the model's own, and lands on the right pixels."""

import numpy as np
import pytest
import torch
from scipy.ndimage import center_of_mass

from limbwise import attention as api
from limbwise.analysis.attention import colour_scale
from limbwise.analysis.attention.maps import Attention, apply_affine
from limbwise.analysis.attention.regions import attention_by_region
from limbwise.app.jobs.attention.extract import extract_subject_attention
from limbwise.app.jobs.inference.subjects import load_model_input
from limbwise.core.skeleton import BENCHMARK_SKELETON, COCO_SKELETON, Limb
from limbwise.models.keypoints.architectures.htpe.network import VARIANTS
from limbwise.models.keypoints.estimator import BoxedPerson
from limbwise.store.project import Project
from tests.support.goldens import build_authors_state, golden_input
from tests.support.helpers import WALKER, finish, propose, rectangle_mask, run_cli, shared_data

COCO_ROWS = BENCHMARK_SKELETON.indices(COCO_SKELETON)
END_ROWS = BENCHMARK_SKELETON.indices(BENCHMARK_SKELETON.ends)
PATCH_PIXELS = 14


@pytest.fixture
def estimator(toolbox):
    return finish(toolbox.estimator("starter"))


@pytest.fixture
def tilted_walker(picture):
    return BoxedPerson(picture, WALKER, 20)


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_public_api_matches_the_authors_code(variant, tmp_path):
    golden = np.load(shared_data(f"htpe/golden-{variant}.npz"))
    torch.save({"state_dict": build_authors_state(variant, shared_data("htpe"))}, tmp_path / "best.pth")
    model = api.Model(tmp_path / "best.pth", exact=True)

    attention = model.attention_of_input(golden_input()[0].numpy())
    without_ends = np.delete(attention.matrix()[COCO_ROWS], END_ROWS, 1)
    assert np.abs(without_ends - golden["attention_last"]).max() < 1e-5
    assert np.abs(attention.weights.sum(-1) - 1).max() < 1e-5
    assert attention.patches("left_knee").shape == ((32, 24) if variant == "S-V2" else (16, 16))
    assert attention.heatmaps.shape == (25, 64, 48)

    angles = model.positions().angles[0][:, COCO_ROWS]
    assert np.abs(np.stack([np.cos(angles), np.sin(angles)], -1) - golden["krope_cos_sin"]).max() < 1e-4


@pytest.mark.models
def test_reading_attention_changes_no_output_and_leaves_no_hook(estimator, tilted_walker):
    before = estimator.estimate([tilted_walker])
    extract_subject_attention(estimator, tilted_walker)
    assert estimator.estimate([tilted_walker]) == before
    assert not any(module._forward_hooks or module._forward_pre_hooks for module in estimator.model.network.modules())


@pytest.mark.models
def test_the_points_and_heatmaps_are_those_of_the_proposal(estimator, tilted_walker):
    (proposal,) = estimator.estimate([tilted_walker])
    attention = extract_subject_attention(estimator, tilted_walker)
    assert attention.model == proposal["nose"].model
    assert attention.places == pytest.approx(np.array([point.place for point in proposal.values()]), abs=0.006)
    row, column = center_of_mass(attention.heatmap("nose") ** 2)
    peak = apply_affine(np.array([column, row]), attention.heatmap_to_picture)
    assert peak == pytest.approx(proposal["nose"].place, abs=2)


@pytest.mark.models
def test_rows_sum_to_1_and_rollout_is_the_product_of_the_layers(estimator, tilted_walker):
    attention = extract_subject_attention(estimator, tilted_walker)
    for head in (1, 6, "mean", "rollout"):
        assert np.abs(attention.matrix(2, head).sum(1) - 1).max() < 1e-5
    first, second = ((attention.matrix(layer) + np.eye(attention.tokens)) / 2 for layer in (1, 2))
    assert attention.matrix(2, "rollout") == pytest.approx(second @ first, abs=1e-6)


def find_changed_patches(model, first_picture, second_picture, box, degrees):
    """Return the patches whose embedding, within the network, differs between two pictures."""
    embeddings = []
    layer = model._estimator.model.network.dino.to_patches
    with layer.register_forward_hook(lambda _module, _inputs, output: embeddings.append(output[0])):
        model.attention(first_picture, box, degrees)
        model.attention(second_picture, box, degrees)
    return (embeddings[0] != embeddings[1]).flatten(1).any(0).nonzero().ravel().tolist()


@pytest.mark.models
@pytest.mark.parametrize(
    ("box", "degrees"),
    [((100, 40, 180, 260), 0), ((60, 100, 300, 190), 0), ((100, 40, 180, 260), 65), ((330, 150, 400, 300), -30)],
)
def test_a_patch_lands_on_the_pixels_that_made_it(starter, box, degrees):
    black = np.zeros((300, 400, 3), np.uint8)
    attention = starter.attention(black, box, degrees)
    rows, columns = attention.grid
    assert degrees or rows != columns  # So that rows and columns cannot be mixed up unnoticed.
    for row, column in ((rows // 2, columns // 2), (rows // 4, columns // 3)):
        x, y = attention.corners(row, column).mean(0).round().astype(int)
        spotted = black.copy()
        spotted[y - 1 : y + 2, x - 1 : x + 2] = 255
        assert find_changed_patches(starter, black, spotted, box, degrees) == [row * columns + column]

        only_this_patch = np.zeros(attention.grid)
        only_this_patch[row, column] = 1
        brightness = colour_scale.overlay_on_crop(attention.crop, only_this_patch, attention.patch_to_crop).sum(2)
        brightest = np.argwhere(brightness == brightness.max()).mean(0)
        assert brightest // PATCH_PIXELS == pytest.approx([row, column])


def test_attention_by_region_worked_by_hand(project, track):
    """The patches are 40 pixels wide and 90 high. The body covers one, and the prosthesis the one below."""
    project.prostheses.set(track, Limb.LEFT_LEG, range(1), worn=True)
    propose(project, track, [0], left_leg=rectangle_mask(40, 90, 80, 180))
    project.labelling("A").paint_mask(track, 0, "body", rectangle_mask(40, 0, 80, 90), "Paint")
    project.labelling("A").place_point(track, 0, "left_leg_device_tip", (59.5, 134.5))
    weights = np.zeros((1, 1, 17, 17))
    weights[..., [0, 2, 10, 16]] = 0.5, 0.1, 0.15, 0.25  # On itself, the body, the prosthesis and the background.
    attention = Attention(
        model="m@0",
        keypoints=("nose",),
        weights=weights,
        grid=(2, 8),
        heatmaps=np.zeros((1, 1, 1)),
        places=np.zeros((1, 2)),
        crop=np.zeros((180, 320, 3), np.uint8),
        crop_to_picture=np.eye(2, 3),
        heatmap_to_crop=np.eye(2, 3),
    )
    regions = attention_by_region(attention, project.poses.for_track(track, 0))
    fractions = {title: values[0, 0, 0] for title, values in regions.items()}
    assert fractions.pop("Near left leg device tip") == pytest.approx(0.3 * np.pi * 14.4**2 / 3600, rel=0.3)
    assert fractions == pytest.approx({"On the person": 0.5, "On the background": 0.5, "On the prosthesis": 0.3})


@pytest.mark.models
@pytest.mark.slow
def test_in_a_project_the_model_is_shown_what_it_was_shown_for_the_proposal(sample, picture, estimator, tmp_path):
    options = ["--frames", "107:108", "--out", tmp_path / "a.json", "--project", tmp_path / "project"]
    assert run_cli("annotate", sample.path, *options) == 0
    with Project(tmp_path / "project") as project:
        tracks = project.people.tracks(1)
        assert tracks
        for track in tracks:
            pose, person = load_model_input(project, track.id, 107, picture)
            places = extract_subject_attention(estimator, person).places[COCO_ROWS]
            assert np.median(np.abs(places - [pose.placed[name] for name in COCO_SKELETON])) < 1
