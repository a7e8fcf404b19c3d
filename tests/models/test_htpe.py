"""The paper's five variants, against the outputs of the authors' implementation on made-up weights."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

from limbwise.core.skeleton import BENCHMARK_SKELETON, COCO_SKELETON
from limbwise.models.crop import normalise_pixels
from limbwise.models.keypoints import registry
from limbwise.models.keypoints.architectures import dark
from limbwise.models.keypoints.architectures.htpe.checkpoint import read_checkpoint
from limbwise.models.keypoints.architectures.htpe.network import VARIANTS, regression_targets
from limbwise.models.keypoints.network import Targets, TrainableScope
from limbwise.models.training.optimisers import Muon, set_lr
from tests.support.goldens import build_authors_state, golden_input, noise
from tests.support.helpers import finish, shared_data

CPU = torch.device("cpu")
PARAMETERS = {"T": 4_451_142, "S-V1": 6_676_812, "S-V2": 6_381_900, "B": 13_202_060}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    def load(variant):
        path = tmp_path_factory.mktemp("authors") / "best.pth"
        torch.save({"state_dict": build_authors_state(variant, shared_data("htpe"))}, path)
        return read_checkpoint(path)

    return load


def assert_close(ours, theirs, tolerance=1e-4):
    assert np.shape(ours) == np.shape(theirs)
    assert np.abs(np.asarray(ours) - theirs).max() <= tolerance


@pytest.fixture(scope="module", params=VARIANTS)
def variant(request):
    return request.param


@pytest.fixture(scope="module")
def network(load, variant):
    return load(variant).requires_grad_(requires_grad=False)


@pytest.fixture(scope="module")
def golden(variant):
    return dict(np.load(shared_data(f"htpe/golden-{variant}.npz")))


def test_a_checkpoints_variant_is_recognised(network, variant):
    assert network.config.variant == variant


def test_the_backbone_matches(network, golden):
    assert_close(network.backbone(golden_input())[0, ::8, ::8, ::8], golden["features_sub"])


def test_the_position_encodings_match(network, golden):
    transformer = network.transformer
    first = transformer.encodings(network.grid)[0]
    assert_close(first.additive[golden["rows"][17:], ::5] / transformer.absolute_weight[0], golden["pos_sub"])
    assert_close(torch.view_as_real(first.rotation[:17]).view(17, 8, 12, 2).transpose(0, 1), golden["krope_cos_sin"])


def test_the_tokens_and_attention_match_through_two_cycles(network, golden):
    transformer = network.transformer
    encodings = transformer.encodings(network.grid)
    tokens = transformer.input_tokens(network.embed_patches(golden_input()), network.grid)
    tokens = transformer.layers[0](tokens, encodings[0])
    assert_close(tokens[0, golden["rows"]], golden["tokens_layer1"])
    for layer, encoding in zip(transformer.layers[1:], encodings[1:], strict=True):
        query, key, *_ = layer.project(tokens + encoding.additive, encoding)
        tokens = layer(tokens + encoding.additive, encoding)
    assert_close((query[0, :, :17] @ key[0].mT / 24**0.5).softmax(-1).mean(0), golden["attention_last"], 1e-5)
    assert_close(transformer.run_layers(tokens, network.grid)[0, :17], golden["keypoint_tokens_cycle2"], 5e-4)


def test_the_output_matches_with_and_without_the_flip_test(network, golden, variant):
    assert_close(network(golden_input()), golden["output"])
    averaged = network.averaged_output(golden_input(), flip_test=True)[0]
    assert_close(averaged if variant == "RLE" else averaged[:, ::4, ::4], golden["flip_output"])


@pytest.mark.parametrize(("name", "count"), PARAMETERS.items())
def test_a_variant_has_the_authors_number_of_parameters(name, count):
    network = finish(registry.build(name))
    sine_table = network.transformer.encodings(network.grid)[0].additive[17:]  # The authors count it as a parameter.
    assert sum(map(torch.numel, network.parameters())) + sine_table.numel() == count


@torch.no_grad()
def test_rles_keypoints_and_loss_match(load):
    network, golden = load("RLE"), np.load(shared_data("htpe/golden-RLE.npz"))
    output = network.predict(golden_input(), np.ones(1), flip_test=True)
    assert_close(np.column_stack([output.points[0, :, 0], output.scores[0]]), golden["flip_keypoints"], 0.03)
    points, every = torch.from_numpy(golden["loss_target"]).view(1, 17, 2), torch.ones(1, 17, dtype=bool)
    loss = network.flow.loss(network(golden_input()), points, every, ~every)
    assert loss.item() == pytest.approx(golden["loss"].item(), abs=0.01)


@pytest.fixture(scope="module")
def codec():
    """The authors' crops, targets and decoded points for a few boxes in one picture."""
    return dict(np.load(shared_data("htpe/golden-codec.npz")))


@pytest.fixture(scope="module")
def crops(codec):
    network = finish(registry.build("T"))
    boxes = [(x, y, x + width, y + height) for x, y, width, height in codec["boxes"].tolist()]
    return [replace(network.crop(box), degrees=degrees) for box, degrees in zip(boxes, codec["rotation"], strict=True)]


def test_the_crops_match(codec, crops):
    assert_close([crop.centre for crop in crops], codec["center"], 1e-3)
    assert_close([np.array(crop.size) / crop.zoom for crop in crops], codec["size"], 1e-3)
    assert_close([crop.matrix for crop in crops], codec["affine"], 1e-3)
    pixels = normalise_pixels(np.stack([crop.cut(codec["image"]) for crop in crops]), CPU)
    errors = np.abs(pixels.numpy()[:, :, ::8, ::8] - codec["crop_sub"])
    assert errors.mean() <= 0.01
    assert errors.max() <= 0.1


def test_the_targets_match(codec, crops):
    points = torch.from_numpy(crops[0].to_crop(codec["keypoints"])).float()[None]
    placed = torch.from_numpy(codec["visible"] > 0).view(1, 17)
    maps, counts = dark.gaussian_targets(points / 4, placed, (64, 48))
    assert_close(maps[0], codec["target"])
    assert_close(counts[0].float(), codec["target_weight"].ravel())
    wanted, counts = regression_targets(Targets(points, placed, *[torch.zeros_like(placed)] * 3))
    assert_close(counts[0].float(), codec["rle_weight"].reshape(17, -1)[:, 0])
    assert_close(wanted[counts], codec["rle_target"][counts[0].numpy()])


def test_decoding_matches(codec, crops):
    clean, weights = codec["target"], codec["target_weight"].reshape(17, 1, 1)
    rough = 0.8 * clean + 0.3 * np.roll(clean, (1, 3), (1, 2)) + 0.02 * noise("rough", clean.shape) * weights
    for name, heatmaps in (("decoded", clean), ("decoded_rough", rough)):
        places, scores = dark.decode(torch.from_numpy(heatmaps).float()[None], peaks=3)
        assert_close(np.column_stack([crops[0].to_picture(4 * places[0, :, 0]), scores[0, :, 0]]), codec[name], 1e-3)


@pytest.mark.parametrize("name", ["T", "RLE"])
def test_adding_the_ends_and_training_them_moves_none_of_the_first_17(load, name):
    original, pixels = load(name), golden_input()
    network = copy.deepcopy(original).extended()
    assert (network.skeleton.names, network.trained_skeleton.names) == (BENCHMARK_SKELETON.names, COCO_SKELETON.names)
    before = network(pixels).detach()
    network = network.with_keypoints(BENCHMARK_SKELETON.ends).train()
    optimiser, ends = Muon(network.prepare_for_training(TrainableScope.ENDS, CPU)), torch.arange(25)[None] >= 17
    network.train().loss(
        pixels, None, Targets(torch.full((1, 25, 2), 90.0), ends, ~ends, *[ends & False] * 2)
    ).backward()
    set_lr(optimiser, 0.01)
    optimiser.step()
    after = network.eval()(pixels).detach()
    assert_close(after[:, :17], original(pixels).detach().numpy(), 2e-5)
    assert (after - before)[:, 17:].abs().max() > 0.01


@pytest.mark.parametrize("name", ["S-V1", "B"])
@torch.no_grad()
def test_optimising_for_inference_keeps_the_heatmaps_within_a_hundredth(load, name):
    network, wanted = load(name), np.load(shared_data(f"htpe/golden-{name}.npz"))["output"]
    network.optimise_for_inference(CPU)
    assert_close(network(golden_input()), wanted, 0.01 * np.abs(wanted).max())
