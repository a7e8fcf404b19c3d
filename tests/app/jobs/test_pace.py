"""How often each model runs."""

import numpy as np
import pytest

from limbwise.app.jobs.runtime.settings import Quality
from limbwise.app.jobs.tracking.pace import Pace
from limbwise.core.mask import Mask
from tests.support.helpers import rectangle_mask

PICTURE = np.zeros((720, 1280, 3), np.uint8)
BODY = rectangle_mask(100, 100, 200, 500)


@pytest.mark.parametrize(("fps", "gap"), [(10, 1), (25, 1), (29.97, 1), (50, 2), (59.94, 2), (120, 4), (240, 8)])
def test_keypoints_are_predicted_about_thirty_times_a_second_and_at_best_in_every_frame(fps, gap):
    pace = Pace.choose(Quality.FAST, fps)
    assert pace.keypoint_gap == pace.finest_gap == gap
    assert pace.longest_gap % gap == 0
    assert Pace.choose(Quality.BEST, fps) == Pace(1, 1, 1, 1, 1, 1)


def test_sam_looks_sooner_at_a_pylon_a_prosthesis_or_someone_who_touches_another():
    pace = Pace.choose(Quality.FAST, 30)
    with_pylon = Mask.union([BODY, rectangle_mask(140, 500, 148, 600)])
    assert pace.choose_gap(BODY, [rectangle_mask(260, 100, 360, 500)], PICTURE, has_device=False) > 4
    assert pace.choose_gap(BODY, [rectangle_mask(205, 100, 300, 500)], PICTURE, has_device=False) == 2
    assert pace.choose_gap(BODY, [], PICTURE, has_device=True) == 1
    assert pace.choose_gap(with_pylon, [], PICTURE, has_device=False) == 1


def test_the_frames_that_wait_for_sam_fit_in_memory():
    picture = np.zeros((2160, 3840, 3), np.uint8)
    assert Pace.choose(Quality.FAST, 240).choose_gap(BODY, [], picture, has_device=False) * picture.nbytes < 300e6
