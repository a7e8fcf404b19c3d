"""The paper's variants against the outputs of the authors' implementation."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

from limbwise.core.skeleton import END_NAMES, NAMES
from limbwise.models.crop import normalise_pixels
from limbwise.models.keypoints.architectures import dark
from limbwise.models.keypoints.architectures.htpe.checkpoint import read_checkpoint
from limbwise.models.keypoints.architectures.htpe.network import VARIANTS, regression_targets
from limbwise.models.keypoints.network import Targets, TrainableScope
from limbwise.models.training.optimisers import Muon, set_lr
from tests.support.goldens import authors_state, golden_input, noise
from tests.support.helpers import shared_data

CPU = torch.device("cpu")
PARAMETERS = {"T": 4_451_142, "S-V1": 6_676_812, "S-V2": 6_381_900, "B": 13_202_060}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    def load(variant):
        path = tmp_path_factory.mktemp("authors") / "best.pth"
        torch.save({"state_dict": authors_state(variant, shared_data("htpe"))}, path)
        return read_checkpoint(path)

    return load


def assert_close(ours, theirs, tolerance=1e-4):
    assert np.shape(ours) == np.shape(theirs)
    assert np.abs(np.asarray(ours) - theirs).max() <= tolerance


@pytest.mark.parametrize("variant", VARIANTS)
@torch.no_grad()
def test_a_variant_is_recognised_and_matches_its_goldens(load, variant):
    network, golden, pixels = load(variant), np.load(shared_data(f"htpe/golden-{variant}.npz")), golden_input()
    assert network.config.variant == variant
    transformer, rows = network.transformer, golden["rows"]
    codes = transformer.encodings(network.grid)
    assert_close(network.backbone(pixels)[0, ::8, ::8, ::8], golden["features_sub"])
    assert_close(codes[0].additive[rows[17:], ::5] / transformer.absolute_weight[0], golden["pos_sub"])
    assert_close(torch.view_as_real(codes[0].rotation[:17]).view(17, 8, 12, 2).transpose(0, 1), golden["krope_cos_sin"])

    tokens = transformer.layers[0](transformer.input_tokens(network.embed_patches(pixels), network.grid), codes[0])
    assert_close(tokens[0, rows], golden["tokens_layer1"])
    for layer, code in zip(transformer.layers[1:], codes[1:], strict=True):
        query, key, *_ = layer.project(tokens + code.additive, code)
        tokens = layer(tokens + code.additive, code)
    assert_close((query[0, :, :17] @ key[0].mT / 24**0.5).softmax(-1).mean(0), golden["attention_last"], 1e-5)
    assert_close(transformer.run_layers(tokens, network.grid)[0, :17], golden["keypoint_tokens_cycle2"], 5e-4)

    output, both = network(pixels), network.averaged_output(pixels, flip_test=True)[0]
    assert_close(output, golden["output"])
    assert_close(both if variant == "RLE" else both[:, ::4, ::4], golden["flip_output"])
    if variant == "RLE":
        reading = network.predict(pixels, np.ones(1), flip_test=True)
        assert_close(np.column_stack([reading.points[0, :, 0], reading.scores[0]]), golden["flip_keypoints"], 0.03)
        wanted, every = torch.from_numpy(golden["loss_target"]).view(1, 17, 2), torch.ones(1, 17, dtype=bool)
        assert network.flow.loss(output, wanted, every, ~every).item() == pytest.approx(golden["loss"].item(), abs=0.01)
    else:
        assert sum(map(torch.numel, network.parameters())) + codes[0].additive[17:].numel() == PARAMETERS[variant]


def test_crops_targets_and_decoding_match_the_goldens(load):
    network, golden = load("T"), np.load(shared_data("htpe/golden-codec.npz"))
    boxes = [(x, y, x + width, y + height) for x, y, width, height in golden["boxes"].tolist()]
    crops = [replace(network.crop(box), degrees=r) for box, r in zip(boxes, golden["rotation"], strict=True)]
    assert_close([crop.centre for crop in crops], golden["center"], 1e-3)
    assert_close([np.array(crop.size) / crop.zoom for crop in crops], golden["size"], 1e-3)
    assert_close([crop.matrix for crop in crops], golden["affine"], 1e-3)
    pixels = normalise_pixels(np.stack([crop.cut(golden["image"]) for crop in crops]), CPU)
    errors = np.abs(pixels.numpy()[:, :, ::8, ::8] - golden["crop_sub"])
    assert errors.mean() <= 0.01
    assert errors.max() <= 0.1

    points = torch.from_numpy(crops[0].to_crop(golden["keypoints"])).float()[None]
    placed = torch.from_numpy(golden["visible"] > 0).view(1, 17)
    maps, counts = dark.gaussian_targets(points / 4, placed, (64, 48))
    assert_close(maps[0], golden["target"])
    assert_close(counts[0].float(), golden["target_weight"].ravel())
    wanted, counts = regression_targets(Targets(points, placed, *[torch.zeros_like(placed)] * 3))
    assert_close(counts[0].float(), golden["rle_weight"].reshape(17, -1)[:, 0])
    assert_close(wanted[counts], golden["rle_target"][counts[0].numpy()])

    clean, weights = golden["target"], golden["target_weight"].reshape(17, 1, 1)
    rough = 0.8 * clean + 0.3 * np.roll(clean, (1, 3), (1, 2)) + 0.02 * noise("rough", clean.shape) * weights
    for name, heatmaps in (("decoded", clean), ("decoded_rough", rough)):
        places, scores = dark.decode(torch.from_numpy(heatmaps).float()[None], peaks=3)
        assert_close(np.column_stack([crops[0].to_picture(4 * places[0, :, 0]), scores[0, :, 0]]), golden[name], 1e-3)


@pytest.mark.parametrize("variant", ["T", "RLE"])
def test_adding_the_ends_and_training_them_moves_none_of_the_first_17(load, variant):
    original, pixels = load(variant), golden_input()
    network = copy.deepcopy(original).extended()
    assert (network.skeleton.names, network.trained_skeleton.names) == (NAMES, NAMES[:17])
    before = network(pixels).detach()
    network = network.with_keypoints(END_NAMES).train()
    optimiser, ends = Muon(network.prepare_for_training(TrainableScope.ENDS, CPU)), torch.arange(25)[None] >= 17
    network.train().loss(
        pixels, None, Targets(torch.full((1, 25, 2), 90.0), ends, ~ends, *[ends & False] * 2)
    ).backward()
    set_lr(optimiser, 0.01)
    optimiser.step()
    after = network.eval()(pixels).detach()
    assert_close(after[:, :17], original(pixels).detach().numpy(), 2e-5)
    assert (after - before)[:, 17:].abs().max() > 0.01


@pytest.mark.parametrize("variant", ["S-V1", "B"])
@torch.no_grad()
def test_the_quick_path_keeps_the_heatmaps_within_a_hundredth(load, variant):
    network, wanted = load(variant), np.load(shared_data(f"htpe/golden-{variant}.npz"))["output"]
    network.optimise_for_inference(CPU)
    assert_close(network(golden_input()), wanted, 0.01 * np.abs(wanted).max())
