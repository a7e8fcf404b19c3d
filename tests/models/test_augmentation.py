"""Augmented samples, and loading them as batches."""

import cv2
import numpy as np
import pytest
import torch

from limbwise.core.examples import Example
from limbwise.core.skeleton import BENCHMARK_SKELETON
from limbwise.models.crop import Crop
from limbwise.models.keypoints import registry
from limbwise.models.training.augmentation import Augmentation, Sample
from limbwise.models.training.batches import BatchLoader
from limbwise.models.training.htpe_augmentation import HTPEAugmentation
from tests.support.examples import make_examples
from tests.support.helpers import finish


@pytest.mark.parametrize("zoom", [0.3, 1.7])
def test_a_rotated_and_flipped_sample_keeps_its_pixels_and_targets_together(zoom):
    picture = cv2.circle(np.zeros((300, 400, 3), np.uint8), (170, 120), 9, (255, 255, 255), cv2.FILLED)
    placed = np.arange(25) == BENCHMARK_SKELETON.index("below_left_knee_end")
    example = Example(lambda: picture, (0, 0, 1, 1), np.tile([170.0, 120.0], (25, 1)), placed, np.arange(25) == 15)
    view = Sample(example, Crop((180, 130), zoom, (196, 252), degrees=30, flip=True))
    targets, moments = view.targets(BENCHMARK_SKELETON), cv2.moments(view.crop.cut(picture)[..., 0])
    assert np.flatnonzero(targets[:, 2]).tolist() == [BENCHMARK_SKELETON.index("below_right_knee_end")]
    assert np.flatnonzero(targets[:, 3]).tolist() == [BENCHMARK_SKELETON.index("right_ankle")]
    assert targets[24, :2] == pytest.approx([moments[m] / moments["m00"] for m in ("m10", "m01")], abs=0.1)
    assert view.crop.to_picture(targets[:1, :2])[0] == pytest.approx([170, 120])


def crop_around(box):
    return Crop.around(box, (192, 256), 1.25)


@pytest.fixture(scope="module")
def paper_samples():
    source = HTPEAugmentation([make_examples(a=3), make_examples(b=1)], crop_around, seed=0)
    return [source[number] for number in range(2000)]


def test_the_papers_augmentation_draws_from_each_set_by_its_size(paper_samples):
    assert sum(sample.example.origin == "b" for sample in paper_samples) == 500


def test_the_papers_augmentation_flips_and_rotates_at_its_rates(paper_samples):
    degrees = np.array([sample.crop.degrees for sample in paper_samples])
    assert np.mean([sample.crop.flip for sample in paper_samples]) == pytest.approx(0.5, abs=0.04)
    assert np.mean(degrees != 0) == pytest.approx(0.6, abs=0.04)
    assert np.abs(degrees).max() == 90
    assert degrees[degrees != 0].std() == pytest.approx(43, abs=3)


def test_the_papers_augmentation_takes_half_bodies_and_shifts_at_its_rates(paper_samples):
    heights = np.array([sample.crop.centre[1] for sample in paper_samples])
    upper, lower, unmoved = (np.isclose(heights, y).mean() for y in (62.5, 168.75, 100))
    assert [upper, lower, unmoved] == pytest.approx([0.3 * 0.69, 0.3 * 0.31, 0.7 * 0.7], abs=0.03)


def test_the_papers_augmentation_scales_within_its_range(paper_samples):
    zooms = np.array([sample.crop.zoom for sample in paper_samples if np.isclose(sample.crop.centre[1], 100)])
    scales = crop_around((0, 0, 100, 200)).zoom / zooms
    assert (scales.min(), scales.max()) == pytest.approx((0.65, 1.35))


def test_prefetched_samples_are_the_same_as_those_loaded_on_demand():
    network = finish(registry.build("T"))
    views = Augmentation([make_examples(a=4)], network.crop, 0)
    plain, ahead = (BatchLoader(views, network, torch.device(kind), None) for kind in ("cpu", "meta"))
    ahead._device = torch.device("cpu")
    ahead.prefetch([0, 1, 2])
    first, second = (next(one.batches([2, 3, 0])).pixels for one in (plain, ahead))
    ahead.close()
    assert torch.equal(first, second)
