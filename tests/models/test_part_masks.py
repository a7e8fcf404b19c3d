"""The masks that a keypoint network predicts, brought back from its crop to the picture."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from limbwise.core.skeleton import Limb
from limbwise.models.crop import Crop
from limbwise.models.keypoints.part_masks import PartMasks

LEFT_LEG, RIGHT_LEG = 4, 5


def predict_perfectly(truth, crop, channel):
    logits = np.full((6, 72, 56), -5, np.float32)
    logits[channel] = cv2.resize(crop.cut(truth), (56, 72), interpolation=cv2.INTER_AREA) / 25.5 - 5
    return logits


@pytest.mark.parametrize("degrees", [0, 90, -35])
def test_a_mask_comes_back_where_it_was_in_the_picture(degrees):
    truth = np.zeros((400, 600), np.uint8)
    truth[180:300, 260:290] = 255
    crop = replace(Crop.around((200, 100, 400, 350), (196, 252), 1.2), degrees=degrees)
    masks = PartMasks(predict_perfectly(truth, crop, LEFT_LEG), crop, (600, 400))
    assert masks.prosthesis(Limb.LEFT_LEG).box == pytest.approx((260, 180, 290, 300), abs=1)
    assert not masks.prosthesis(Limb.RIGHT_LEG)


def test_where_both_legs_claim_a_place_the_surer_one_has_it():
    logits = np.full((6, 72, 56), -5, np.float32)
    logits[LEFT_LEG, 30:50, 20:30] = 4
    logits[RIGHT_LEG, 30:50, 20:30] = 1
    masks = PartMasks(logits, Crop.around((0, 0, 196, 252), (196, 252), 1), (196, 252))
    assert masks.prosthesis(Limb.LEFT_LEG)
    assert not masks.prosthesis(Limb.RIGHT_LEG)
