"""What each state of a label teaches each architecture."""

from functools import cache

import pytest
import torch

from limbwise.core.skeleton import COCO_SKELETON
from limbwise.models.keypoints import registry
from limbwise.models.keypoints.network import Targets, TrainableScope
from tests.support.helpers import finish

CPU = torch.device("cpu")
pytestmark = pytest.mark.models


@pytest.fixture(scope="module", params=["starter", "T", "RLE"])
def network(request):
    torch.manual_seed(0)
    network = finish(registry.build(request.param))
    network.prepare_for_training(TrainableScope.HEAD, CPU)
    return network.eval()


@pytest.fixture(scope="module")
def loss(network):
    """Return the loss on one crop whose nose is placed, given the left ankle's flags and whether it has moved."""
    pixels = torch.randn(1, 3, *((28, 28) if network.architecture == "starter" else (256, 192)))
    encoded = network.encode(pixels)
    nose, ankle, nothing = (
        torch.from_numpy(COCO_SKELETON.mask(names))[None] for names in (["nose"], ["left_ankle"], [])
    )

    @cache
    @torch.no_grad()
    def compute(*flags, moved=False):
        def flag(name):
            return ankle if name in flags else nothing

        points = torch.full((1, 17, 2), 9.0) + (5 * ankle[..., None] if moved else 0)
        targets = Targets(points, nose | flag("placed"), flag("absent"), flag("occluded"), flag("outside"))
        return network.loss(pixels, encoded, targets).item()

    return compute


def test_an_unlabelled_points_position_teaches_nothing(loss):
    assert loss(moved=True) == loss()


@pytest.mark.parametrize("state", ["absent", "outside"])
def test_an_unseen_point_teaches_something_but_not_its_position(loss, state):
    assert loss(state, moved=True) == loss(state) > loss()


def test_an_occluded_points_position_counts_half(loss):
    visible = loss("placed", moved=True) - loss("placed")
    occluded = loss("placed", "occluded", moved=True) - loss("placed", "occluded")
    assert visible != 0
    assert occluded == pytest.approx(visible / 2, rel=0.05)


def test_only_the_starter_tells_absent_from_outside(network, loss):
    assert (loss("absent") != loss("outside")) == (network.architecture == "starter")
