"""The residual log-likelihood loss (RLE; Li et al., ICCV 2021), in which a small flow learns a regression's errors."""

import math

import torch
from torch import Tensor, nn

_COUPLING_LAYERS = 6
_HIDDEN_WIDTH = 64


def _mlp() -> nn.Sequential:
    mlp = nn.Sequential(
        nn.Linear(2, _HIDDEN_WIDTH),
        nn.LeakyReLU(),
        nn.Linear(_HIDDEN_WIDTH, _HIDDEN_WIDTH),
        nn.LeakyReLU(),
        nn.Linear(_HIDDEN_WIDTH, 2),
    )
    for linear in mlp[::2].children():
        nn.init.xavier_uniform_(linear.get_parameter("weight"), gain=0.01)
    return mlp


class RealNVP(nn.Module):
    """A normalising flow over 2D errors. `s` and `t` give each coupling layer's log scale and its shift."""

    def __init__(self) -> None:
        super().__init__()
        self.s = nn.ModuleList(_mlp() for _ in range(_COUPLING_LAYERS))
        self.t = nn.ModuleList(_mlp() for _ in range(_COUPLING_LAYERS))

    def log_density(self, errors: Tensor) -> Tensor:
        """Return the log density of ... x 2 standardised errors."""
        total_log_scale = torch.zeros_like(errors)
        for layer in reversed(range(_COUPLING_LAYERS)):
            unchanged = errors.new_tensor([layer % 2, 1 - layer % 2])
            log_scale = self.s[layer](errors * unchanged).tanh() * (1 - unchanged)
            shift = self.t[layer](errors * unchanged) * (1 - unchanged)
            errors = (errors - shift) * (-log_scale).exp()
            total_log_scale = total_log_scale + log_scale
        return -(errors.square() / 2 + total_log_scale).sum(-1) - math.log(2 * math.pi)

    def loss(self, output: Tensor, points: Tensor, weights: Tensor, unseen: Tensor) -> Tensor:
        """Return the mean loss over the crops. An unseen keypoint is taught the widest standard deviation.

        `output` is N x K x 4: x, y and the logits of their standard deviations. `points` is N x K x 2.
        """
        sigma = output[..., 2:].sigmoid()
        errors = torch.where(weights[..., None] > 0, (output[..., :2] - points) / (sigma + 1e-9), 0)
        terms = sigma.log() - self.log_density(errors)[..., None] + (2 * sigma).log() + errors.abs()
        return (terms * weights[..., None] - sigma.log() * unseen[..., None]).sum() / len(output)
