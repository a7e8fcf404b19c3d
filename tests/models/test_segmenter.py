"""Masks from boxes and clicks, with the real SAM 2."""

import cv2
import pytest
import torch

from limbwise.app.jobs.runtime.settings import SamSize
from limbwise.core.labels import Click, Prompt
from limbwise.core.mask import Mask, box_iou
from limbwise.models import hub
from limbwise.models.crop import normalise_pixels
from limbwise.models.sam.decoder import BOTTOM_RIGHT, TOP_LEFT
from limbwise.models.sam.region import Region
from limbwise.models.sam.segmenter import Segmenter
from tests.support.helpers import WALKER, finish, read_frames

pytestmark = pytest.mark.models
SHIRT, SHIN = Click(965, 660), Click(955, 885)


@pytest.fixture
def segmenter(toolbox):
    return Segmenter(finish(toolbox.segmenter(SamSize.TINY)).sam)


def test_a_box_gives_a_mask_and_clicks_correct_it_on_the_same_embedding(segmenter, sample):
    (picture,) = read_frames(sample, [107])
    whole, score = segmenter.segment("frame", picture, Prompt(WALKER), Mask(), Mask())
    assert box_iou(whole.box, WALKER) > 0.85
    assert score > 0.8
    assert whole.contains(SHIN.x, SHIN.y)
    less, _ = segmenter.segment("frame", picture, Prompt(clicks=(Click(SHIN.x, SHIN.y, positive=False),)), whole, whole)
    assert less.contains(SHIRT.x, SHIRT.y)
    assert not less.contains(SHIN.x, SHIN.y)
    again, _ = segmenter.segment("frame", picture, Prompt(clicks=(SHIN,)), less, less)
    assert again.iou(whole) > 0.85
    assert segmenter.embeddings_made == 1


def test_one_click_gives_the_person_and_the_next_reuses_the_embedding(segmenter, sample):
    (picture,) = read_frames(sample, [107])
    first, _ = segmenter.segment("frame", picture, Prompt(clicks=(SHIRT,)), Mask(), Mask())
    second, _ = segmenter.segment("frame", picture, Prompt(clicks=(SHIRT, SHIN)), first, first)
    assert min(box_iou(mask.box, WALKER) for mask in (first, second)) > 0.7
    assert segmenter.embeddings_made == 1


def test_our_loop_gives_the_logits_of_transformers_own(segmenter, sample):
    """At a small size, to be quick. This is what notices a change in the internals that we call."""
    from transformers import Sam2VideoConfig, Sam2VideoInferenceSession, Sam2VideoModel

    side, folder, sam = 256, finish(hub.fetch(hub.SAM["tiny"])), segmenter.sam
    config = Sam2VideoConfig.from_pretrained(folder)
    config.image_size = config.prompt_encoder_config.image_size = side
    config.vision_config.backbone_feature_sizes = [[side // n] * 2 for n in (4, 8, 16)]
    config.memory_attention_rope_feat_sizes = [side // 16] * 2
    stock = Sam2VideoModel.from_pretrained(folder, config=config).eval()
    session = Sam2VideoInferenceSession(dtype=torch.float32)

    region = Region(720, 450, 1220, 990)
    crops = [region.cut(picture, side) for picture in read_frames(sample, range(107, 116))]
    markers = [(*region.to_fractions(*WALKER[:2]), TOP_LEFT), (*region.to_fractions(*WALKER[2:]), BOTTOM_RIGHT)]
    embedding = sam.embed(crops[0])
    first = cv2.resize(sam.segment(embedding, markers)[0].logits.cpu().numpy(), (side, side)) > 0
    anchors, recent = [sam.encode_anchor(embedding, first, 0)], []
    session.add_mask_inputs(session.obj_id_to_idx(1), 0, torch.from_numpy(first).float()[None, None])
    session.obj_with_new_inputs = [1]
    for now, crop in enumerate(crops):
        with torch.inference_mode():
            theirs = stock(session, frame=normalise_pixels(crop[None], torch.device("cpu"))[0]).pred_masks[0, 0]
        if now:
            embedding = sam.embed(crop)
            ours = sam.track(embedding, anchors, recent, 6, now)[0]
            recent.insert(0, sam.encode_memory(embedding, ours, now))
            assert (theirs > 0).sum() > 200
            assert (ours.logits.cpu() - theirs).abs().mean() < 0.02  # They keep memories in bfloat16.
