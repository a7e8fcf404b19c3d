"""The HTPE transformer: its equations, and the switches of its position encodings."""

import pytest
import torch

from limbwise.core.skeleton import BENCHMARK_SKELETON, COCO_SKELETON, mirror_name
from limbwise.models.keypoints.architectures.htpe.forms import ABLATIONS, EncodingForm
from limbwise.models.keypoints.architectures.htpe.positions import body_coordinate, patch_positions, sine_encoding
from limbwise.models.keypoints.architectures.htpe.transformer import Transformer

GRID = (3, 2)


def test_body_coordinates_are_mirrored():
    for name in BENCHMARK_SKELETON:
        x, y = body_coordinate(name)
        assert body_coordinate(mirror_name(name)) == (-x, y)


def test_a_layer_computes_the_published_equations():
    """Attention is written out here with real numbers, one head at a time."""
    torch.manual_seed(0)
    model = Transformer(COCO_SKELETON, width=16, depth=2, heads=2, form=EncodingForm())
    for parameter in model.parameters():
        parameter.data.uniform_(-1, 1)
    patches = torch.randn(6, 16)
    tokens = torch.cat([model.keypoint_tokens, patches])
    for m, layer in enumerate(model.layers):
        k, body = model.keypoint_rotation, torch.tensor([body_coordinate(name) for name in COCO_SKELETON])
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


def build_transformer(released, **changes):
    torch.manual_seed(0)
    return Transformer(BENCHMARK_SKELETON, width=16, depth=2, heads=2, form=EncodingForm(released, **changes))


@pytest.mark.parametrize("released", [False, True])
def test_every_ablation_trains_to_an_output_of_its_own(released):
    patches = torch.randn(2, 6, 16)
    outputs = {}
    for name, changes in {"full": {}, **ABLATIONS}.items():
        model = build_transformer(released, **changes)
        for _ in range(2):
            optimiser = torch.optim.Adam(model.parameters(), 0.1)
            model(patches, GRID).square().mean().backward()
            optimiser.step()
        outputs[name] = model(patches, GRID).detach()
        assert outputs[name].isfinite().all()
    if released:  # It learns only the products, which leaves this ablation no different from another.
        del outputs["no-scale-or-shift"]
    assert torch.pdist(torch.stack(list(outputs.values())).flatten(1)).min() > 1e-4


@pytest.mark.parametrize("released", [False, True])
def test_without_rotation_nothing_is_rotated_and_no_layer_weight_is_learned(released):
    model = build_transformer(released, **ABLATIONS["no-rotation"])
    assert all((encoding.rotation == 1).all() for encoding in model.encodings(GRID))
    assert not {"absolute_weight", "rotary_weight"} & dict(model.named_parameters()).keys()


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize(("ablation", "unrotated"), [("sakpe-only", slice(25, None)), ("lhppe-only", slice(25))])
def test_one_kind_of_encoding_leaves_the_other_kind_of_token_unrotated(released, ablation, unrotated):
    assert (build_transformer(released, **ABLATIONS[ablation]).encodings(GRID)[1].rotation[unrotated] == 1).all()
