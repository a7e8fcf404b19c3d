"""The optimisers' state, on which resuming a run depends."""

import io

import pytest
import torch
from torch import nn

from limbwise.models.training.optimisers import Muon, build_adam, set_lr


def start(build_optimiser):
    torch.manual_seed(0)
    layer = nn.Linear(64, 64)
    return layer, build_optimiser({layer.weight: 1.0, layer.bias: 0.5})


def take_steps(layer, optimiser, steps):
    for step in steps:
        layer.zero_grad()
        layer(torch.arange(128.0).view(2, 64).add(step).sin()).square().mean().backward()
        set_lr(optimiser, 0.01)
        optimiser.step()


@pytest.mark.parametrize("build_optimiser", [Muon, build_adam])
def test_a_saved_optimiser_goes_on_to_the_same_weights(build_optimiser):
    layer, optimiser = start(build_optimiser)
    take_steps(layer, optimiser, range(3))
    file = io.BytesIO()
    torch.save([layer.state_dict(), optimiser.state_dict()], file)
    take_steps(layer, optimiser, range(3, 6))

    resumed, resumed_optimiser = start(build_optimiser)
    weights, state = torch.load(io.BytesIO(file.getvalue()), weights_only=True)
    resumed.load_state_dict(weights)
    resumed_optimiser.load_state_dict(state)
    take_steps(resumed, resumed_optimiser, range(3, 6))
    torch.testing.assert_close(resumed.state_dict(), layer.state_dict(), rtol=0, atol=0)
