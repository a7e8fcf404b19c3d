"""The starter's heatmaps, backbone and shipped weights."""

import pytest
import torch

from limbwise.core.model_header import FILE_NAME, STARTER_FOLDER, read_header
from limbwise.core.skeleton import FULL_SKELETON
from limbwise.models import hub, int8
from limbwise.models.crop import Crop, normalise_pixels
from limbwise.models.keypoints.architectures.starter.dino import Dino
from limbwise.models.keypoints.architectures.starter.heatmaps import cross_entropy, decode
from limbwise.models.pretrained import load_pretrained
from tests.support.helpers import WALKER, finish, read_frames

CPU = torch.device("cpu")


def test_the_heatmap_that_the_loss_asks_for_decodes_to_the_point():
    point = torch.tensor([[[101.3, 40.7]]])
    flat = torch.zeros(1, 1, 72, 56, requires_grad=True)
    cross_entropy(flat, point).backward()
    wanted = (1 / (72 * 56) - flat.grad).clamp(min=1e-12)
    place, score = decode(wanted.log(), torch.tensor([[30.0]]), peaks=1)
    assert torch.allclose(place, point, atol=0.1)
    assert score > 0.97


@pytest.mark.models
@torch.no_grad()
def test_our_dino_matches_transformers_in_floats_and_nearly_in_int8(sample):
    folder = finish(hub.fetch(hub.DINO))
    pixels = normalise_pixels(Crop.around(WALKER, (140, 350), 1.2).cut(read_frames(sample, [107])[0])[None], CPU)
    stock = load_pretrained("Dinov2Model", folder)
    tokens, theirs = stock.embeddings(pixels), []
    for layer in stock.encoder.layer:
        tokens = layer(tokens)
        theirs.append(torch.layer_norm(tokens[:, 1:], (384,)))
    wanted = torch.cat(theirs[7::2], -1)
    ours = Dino()
    ours.load_pretrained(folder)
    assert torch.allclose(ours.features(ours.early_tokens(pixels)), wanted, atol=2e-3)
    if int8.is_supported(CPU):
        ours.quantise(include_tuned=True)
        assert torch.cosine_similarity(ours.features(ours.early_tokens(pixels)), wanted, -1).mean() > 0.97


def test_the_shipped_starter_is_small_calibrated_and_saw_no_validation_data():
    header = read_header(STARTER_FOLDER)
    assert (STARTER_FOLDER / FILE_NAME).stat().st_size < 60e6
    assert (header.config["keypoints"], bool(header.calibration)) == (FULL_SKELETON.names, True)
    assert set(header.training["data"]) >= {"prostheses-train.zip", "coco-train.zip"}
    assert not [name for name in header.training["data"] if "-val" in name]
