"""The transformer's forms, and the starter's own parts."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from limbwise.core.examples import Example
from limbwise.core.model_header import FILE_NAME, STARTER_FOLDER, read_header
from limbwise.core.skeleton import BENCHMARK_SKELETON, COCO_NAMES, COCO_SKELETON, INDEX, NAMES, mirror_name
from limbwise.models import hub, int8
from limbwise.models.crop import Crop, normalise_pixels
from limbwise.models.keypoints import registry
from limbwise.models.keypoints.architectures.htpe.forms import ABLATIONS, EncodingForm
from limbwise.models.keypoints.architectures.htpe.positions import body_coordinate, patch_positions, sine_encoding
from limbwise.models.keypoints.architectures.htpe.transformer import Transformer
from limbwise.models.keypoints.architectures.starter.dino import Dino
from limbwise.models.keypoints.architectures.starter.heatmaps import cross_entropy, decode
from limbwise.models.keypoints.network import Targets, TrainableScope
from limbwise.models.keypoints.postprocess.calibration import Calibration
from limbwise.models.pretrained import load_pretrained
from limbwise.models.training import holdout
from limbwise.models.training.augmentation import Sample
from tests.support.helpers import WALKER, finish, read_frames

CPU = torch.device("cpu")


def test_body_coordinates_are_mirrored():
    for name in NAMES:
        x, y = body_coordinate(name)
        assert body_coordinate(mirror_name(name)) == (-x, y)


def test_a_layer_is_the_published_equations():
    """Attention is written out here with real numbers, one head at a time."""
    torch.manual_seed(0)
    model = Transformer(COCO_SKELETON, width=16, depth=2, heads=2, form=EncodingForm())
    for parameter in model.parameters():
        parameter.data.uniform_(-1, 1)
    patches = torch.randn(6, 16)
    tokens = torch.cat([model.keypoint_tokens, patches])
    for m, layer in enumerate(model.layers):
        k, body = model.keypoint_rotation, torch.tensor([body_coordinate(name) for name in COCO_NAMES])
        joints = sum((k.scale[m, a] * body[:, a, None] + k.shift[m, a]) * k.frequency[m, a] for a in (0, 1))
        f = model.patch_rotation.frequency[m]
        angles = torch.cat([joints, torch.stack([n % 2 * f[0] + n // 2 * f[1] for n in range(6)])])
        size = torch.cat([torch.ones(17), model.rotary_weight[m].expand(6)])[:, None]
        tokens = torch.cat(
            [tokens[:17], tokens[17:] + model.absolute_weight[m] * sine_encoding(patch_positions((3, 2)), (3, 2), 16)]
        )
        q, key, v = layer.to_qkv(layer.attention_norm(tokens)).chunk(3, -1)
        cos, sin = size * angles.cos(), size * angles.sin()
        q, key = (
            torch.stack([x[:, ::2] * cos - x[:, 1::2] * sin, x[:, ::2] * sin + x[:, 1::2] * cos], -1).flatten(1)
            for x in (q, key)
        )
        heads = [(q[:, h] @ key[:, h].T / 8**0.5).softmax(-1) @ v[:, h] for h in (slice(8), slice(8, 16))]
        tokens = tokens + layer.to_out(torch.cat(heads, 1))
        tokens = tokens + layer.mlp(tokens)
    assert torch.allclose(model(patches[None], (3, 2))[0], tokens, atol=1e-3)


def test_the_heatmap_that_the_loss_asks_for_decodes_to_the_point():
    point = torch.tensor([[[101.3, 40.7]]])
    flat = torch.zeros(1, 1, 72, 56, requires_grad=True)
    cross_entropy(flat, point).backward()
    wanted = (1 / (72 * 56) - flat.grad).clamp(min=1e-12)
    place, score = decode(wanted.log(), torch.tensor([[30.0]]), peaks=1)
    assert torch.allclose(place, point, atol=0.1)
    assert score > 0.97


@pytest.mark.parametrize("zoom", [0.3, 1.7])
def test_a_turned_mirrored_view_keeps_pixels_and_targets_together(zoom):
    picture = cv2.circle(np.zeros((300, 400, 3), np.uint8), (170, 120), 9, (255, 255, 255), cv2.FILLED)
    placed = np.arange(25) == INDEX["below_left_knee_end"]
    example = Example(lambda: picture, (0, 0, 1, 1), np.tile([170.0, 120.0], (25, 1)), placed, np.arange(25) == 15)
    view = Sample(example, Crop((180, 130), zoom, (196, 252), degrees=30, flip=True))
    targets, moments = view.targets(BENCHMARK_SKELETON), cv2.moments(view.crop.cut(picture)[..., 0])
    assert np.flatnonzero(targets[:, 2]).tolist() == [INDEX["below_right_knee_end"]]
    assert np.flatnonzero(targets[:, 3]).tolist() == [INDEX["right_ankle"]]
    assert targets[24, :2] == pytest.approx([moments[m] / moments["m00"] for m in ("m10", "m01")], abs=0.1)
    assert view.crop.to_picture(targets[:1, :2])[0] == pytest.approx([170, 120])


@pytest.mark.parametrize("released", [False, True])
def test_every_switch_changes_the_output_and_leaves_a_model_that_learns(released):
    def build(**changes):
        torch.manual_seed(0)
        return Transformer(BENCHMARK_SKELETON, 16, 2, 2, replace(EncodingForm(released), **changes))

    patches, outputs = torch.randn(2, 6, 16), {}
    for name, changes in {"full": {}, **ABLATIONS}.items():
        model = build(**changes)
        for _ in range(2):
            optimiser = torch.optim.Adam(model.parameters(), 0.1)
            model(patches, (3, 2)).square().mean().backward()
            optimiser.step()
        outputs[name] = model(patches, (3, 2)).detach()
        assert outputs[name].isfinite().all()
    # With its products folded, the released form has nothing to learn by that would tell these two apart.
    outputs.pop("no-scale-or-shift" if released else "", None)
    assert torch.pdist(torch.stack(list(outputs.values())).flatten(1)).min() > 1e-4

    plain = build(**ABLATIONS["no-rotation"])
    assert all((code.rotation == 1).all() for code in plain.encodings((3, 2)))
    assert not {"absolute_weight", "rotary_weight"} & dict(plain.named_parameters()).keys()
    assert (build(**ABLATIONS["sakpe-only"]).encodings((3, 2))[1].rotation[25:] == 1).all()
    assert (build(**ABLATIONS["lhppe-only"]).encodings((3, 2))[1].rotation[:25] == 1).all()


@pytest.mark.models
@torch.no_grad()
def test_our_dino_gives_the_features_of_transformers_own_and_nearly_those_in_integers(sample):
    folder = finish(hub.fetch(hub.DINO))
    pixels = normalise_pixels(Crop.around(WALKER, (140, 350), 1.2).cut(read_frames(sample, [107])[0])[None], CPU)
    stock = load_pretrained("Dinov2Model", folder)
    tokens, theirs = stock.embeddings(pixels), []
    for layer in stock.encoder.layer:
        tokens = layer(tokens)
        theirs.append(torch.layer_norm(tokens[:, 1:], (384,)))
    wanted, ours = torch.cat(theirs[7::2], -1), Dino(folder)
    assert torch.allclose(ours.features(ours.early_tokens(pixels)), wanted, atol=2e-3)
    if int8.is_supported(CPU):
        ours.quantise(include_tuned=True)
        assert torch.cosine_similarity(ours.features(ours.early_tokens(pixels)), wanted, -1).mean() > 0.97


@pytest.mark.models
@pytest.mark.parametrize("architecture", ["starter", "T", "RLE"])
def test_each_of_the_five_states_teaches_what_it_means(architecture):
    torch.manual_seed(0)
    network = finish(registry.build(architecture))
    network.prepare_for_training(TrainableScope.HEAD, CPU)
    pixels = torch.randn(1, 3, *((28, 28) if architecture == "starter" else (256, 192)))
    encoded, (placed, ankle) = network.eval().encode(pixels), torch.eye(17, dtype=bool)[[0, 15], None]
    points, nothing = torch.full((1, 17, 2), 9.0), torch.zeros_like(placed)

    def loss(points=points, placed=placed, absent=nothing, occluded=nothing, outside=nothing):
        return network.loss(pixels, encoded, Targets(points, placed, absent, occluded, outside)).item()

    moved, unlabelled = points + 5 * ankle[..., None], loss()
    assert loss(moved) == unlabelled
    assert loss(moved, absent=ankle) == loss(absent=ankle) > unlabelled
    assert loss(moved, outside=ankle) == loss(outside=ankle) > unlabelled
    visible = loss(moved, placed | ankle) - loss(points, placed | ankle)
    occluded = loss(moved, placed | ankle, occluded=ankle) - loss(points, placed | ankle, occluded=ankle)
    assert visible != 0
    assert occluded == pytest.approx(visible / 2, rel=0.05)
    assert (loss(absent=ankle) != loss(outside=ankle)) == (architecture == "starter")  # Only it knows presence.


def test_calibration_makes_overconfident_scores_true():
    random = np.random.default_rng(0)
    chance = random.uniform(0.1, 0.95, 20_000)
    names = ["left_wrist", "right_hip"] * 10_000
    raw = 1 - (0.1 * (1 - chance) / chance) ** np.tile([0.5, 1], 10_000)
    calibration = Calibration.fit(names, raw, random.random(len(raw)) < chance)
    assert np.abs(calibration(names, raw[:, None])[:, 0] - chance).max() < 0.03


def test_the_people_of_one_photograph_are_held_out_together():
    examples = [Example(None, None, None, None, None, origin=f"{index // 3}.jpg") for index in range(3000)]
    kept, held = holdout.split(examples)
    assert len(kept) + len(held) == 3000
    assert 100 < len(held) < 260
    assert not {one.origin for one in kept} & {one.origin for one in held}
    assert holdout.split(examples[:300])[1] == []


def test_the_shipped_starter_is_small_calibrated_and_saw_no_validation_data():
    header = read_header(STARTER_FOLDER)
    assert (STARTER_FOLDER / FILE_NAME).stat().st_size < 30e6
    assert (header.config["keypoints"], bool(header.calibration)) == (NAMES, True)
    assert set(header.training["data"]) == {"coco-train.zip", "lspet-train.zip"}
