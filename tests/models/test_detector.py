"""The person detector, with its real weights."""

import cv2
import pytest
import torch

from limbwise.models import hub
from limbwise.models.crop import normalise_pixels
from limbwise.models.detr import load_detr
from limbwise.models.pretrained import load_pretrained
from tests.support.helpers import finish, read_frames

pytestmark = pytest.mark.models


@pytest.mark.slow
def test_our_detr_gives_the_scores_and_boxes_of_transformers_own(sample):
    folder = finish(hub.fetch(hub.DETR))
    pixels = normalise_pixels(cv2.resize(read_frames(sample, [107])[0], (400, 250))[None], torch.device("cpu"))
    theirs = load_pretrained("DetrForObjectDetection", folder)(pixels)
    scores, boxes = load_detr(folder)(pixels)
    assert scores.max() > 0.9
    torch.testing.assert_close(scores, theirs.logits[0].softmax(-1)[:, 1], atol=1e-3, rtol=0)
    people = scores > 0.9
    centres = (boxes[people, :2] + boxes[people, 2:]) / 2
    torch.testing.assert_close(centres, theirs.pred_boxes[0, people, :2], atol=1e-3, rtol=0)
