"""The starter's heatmaps, backbone and shipped weights."""

import pytest
import torch

from limbwise.core.anatomy import Level
from limbwise.core.model_header import FILE_NAME, STARTER_FOLDER, read_header
from limbwise.core.skeleton import FULL_SKELETON, Limb
from limbwise.core.suggestion import LimbSuggestion, assess_limb
from limbwise.models import hub, int8
from limbwise.models.crop import Crop, normalise_pixels
from limbwise.models.keypoints.architectures.starter.dino import Dino
from limbwise.models.keypoints.architectures.starter.heatmaps import cross_entropy, decode
from limbwise.models.keypoints.architectures.starter.limb_states import decide_presence, weigh_prostheses
from limbwise.models.keypoints.architectures.starter.sockets import favour_sockets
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


@pytest.mark.parametrize(
    ("wears", "is_shown", "rows"), [(1.0, True, [40, 20, 20]), (0.0, True, [20, 20, 20]), (1.0, False, [20, 20, 20])]
)
def test_only_the_end_of_a_limb_with_a_visible_prosthesis_takes_its_lesser_peak_in_the_socket(wears, is_shown, rows):
    maps = torch.zeros(1, len(FULL_SKELETON), 72, 56)
    maps[..., 20, 30], maps[..., 40, 30] = 10, 8
    prostheses = torch.full((1, 72, 56), -8.0)
    prostheses[:, 41:, 28:33] = 4 if is_shown else -8
    presence = wears * torch.from_numpy(FULL_SKELETON.mask({Limb.LEFT_LEG.device_tip}))[None]
    favoured = favour_sockets(maps, prostheses, presence, FULL_SKELETON)
    chosen = FULL_SKELETON.indices(["above_left_knee_end", "above_right_knee_end", "left_knee"])
    assert favoured[0, chosen, :, 30].argmax(1).tolist() == rows


def decide_left_leg(threshold, *, evidence=(0, 0, 0, 0), **probabilities):
    """Start from someone who surely has four whole limbs."""
    whole = {name: 0.01 if "_end" in name or "device" in name else 0.99 for name in FULL_SKELETON}
    logits = torch.tensor([list((whole | probabilities).values())]).logit()
    presence = decide_presence(logits, FULL_SKELETON, threshold, torch.tensor([evidence]))
    return dict(zip(FULL_SKELETON, presence[0].tolist(), strict=True))


def test_a_limb_whose_level_is_in_doubt_still_loses_its_ankle_and_gets_one_end():
    doubtful = {"left_ankle": 0.4, "left_knee": 0.7, "above_left_knee_end": 0.2, "below_left_knee_end": 0.45}
    presence = decide_left_leg(-0.7, **doubtful, left_leg_device_tip=0.6)
    assert presence["left_ankle"] < 0.05
    assert presence["below_left_knee_end"] > 0.85 > 0.15 > presence["above_left_knee_end"]
    assert assess_limb(Limb.LEFT_LEG, presence) == LimbSuggestion(Level.BELOW, is_worn=True, kind="blade")
    assert not any(assess_limb(limb, presence) for limb in Limb if limb is not Limb.LEFT_LEG)
    assert not assess_limb(Limb.LEFT_LEG, decide_left_leg(1, **doubtful))


def test_a_close_call_is_dropped_beside_a_sure_limb_but_two_sure_limbs_stay():
    close = {"left_ankle": 0.55, "below_left_knee_end": 0.45}
    sure, other = ({f"{side}_ankle": 0.03, f"below_{side}_knee_end": 0.95} for side in ("left", "right"))
    assert assess_limb(Limb.LEFT_LEG, decide_left_leg(-0.7, **close))
    assert not assess_limb(Limb.LEFT_LEG, decide_left_leg(-0.7, **close, **other))
    assert assess_limb(Limb.LEFT_LEG, decide_left_leg(-0.7, **sure, **other))


@pytest.mark.parametrize(
    ("left", "right", "wearing"),
    [(0, 0, []), (3, 0, [Limb.LEFT_LEG]), (0, 3, [Limb.RIGHT_LEG]), (3, 3, [Limb.LEFT_LEG])],
)
def test_a_prosthesis_that_the_masks_show_goes_to_the_likeliest_limb_that_lies_on_it(left, right, wearing):
    unlikely = {}
    for side, end in (("left", 0.08), ("right", 0.05)):
        unlikely |= {f"{side}_ankle": 0.9, f"below_{side}_knee_end": end}
        unlikely |= {f"{side}_leg_device_tip": 0.2, f"{side}_device_ankle": 0.2}
    presence = decide_left_leg(-0.7, evidence=(0, 0, left, right), **unlikely)
    assert [limb for limb in Limb if assess_limb(limb, presence).is_worn] == wearing


def test_only_a_limb_whose_ankle_lies_on_a_prosthesis_has_that_against_it():
    maps = torch.zeros(1, len(FULL_SKELETON), 72, 56)
    maps[..., 60, 10] = 20
    maps[:, FULL_SKELETON.indices(["right_ankle", "right_device_ankle"]), 60, 40] = 30
    prostheses = torch.full((1, 72, 56), -8.0)
    prostheses[:, 41:, 38:43] = 4
    assert weigh_prostheses(maps, prostheses, FULL_SKELETON).tolist() == [[0, 0, 0, 4]]


def test_a_bare_limb_gets_neither_a_device_nor_a_foot():
    presence = decide_left_leg(-0.7, left_ankle=0.02, left_knee=0.05, above_left_knee_end=0.9)
    assert assess_limb(Limb.LEFT_LEG, presence) == LimbSuggestion(Level.ABOVE)
    assert max(presence[name] for name in ("left_knee", "left_device_knee", "left_heel", "left_toe")) < 0.05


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
