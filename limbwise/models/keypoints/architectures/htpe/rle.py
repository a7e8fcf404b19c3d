"""The residual log-likelihood loss (Li et al., ICCV 2021): a small flow learns how a regression's errors fall."""

import math

import torch
from torch import Tensor, nn

_STEPS = 6


def _net() -> nn.Sequential:
    net = nn.Sequential(nn.Linear(2, 64), nn.LeakyReLU(), nn.Linear(64, 64), nn.LeakyReLU(), nn.Linear(64, 2))
    for linear in net[::2].children():
        nn.init.xavier_uniform_(linear.get_parameter("weight"), gain=0.01)
    return net


class Flow(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.s, self.t = (nn.ModuleList(_net() for _ in range(_STEPS)) for _ in range(2))

    def log_density(self, errors: Tensor) -> Tensor:
        log_scale = torch.zeros_like(errors)
        for step in reversed(range(_STEPS)):
            kept = errors.new_tensor([step % 2, 1 - step % 2])
            scale, shift = self.s[step](errors * kept).tanh() * (1 - kept), self.t[step](errors * kept) * (1 - kept)
            errors, log_scale = (errors - shift) * (-scale).exp(), log_scale + scale
        return -(errors.square() / 2 + log_scale).sum(-1) - math.log(2 * math.pi)

    def loss(self, output: Tensor, wanted: Tensor, weights: Tensor, unseen: Tensor) -> Tensor:
        """`output` holds x, y and the logits of their spreads. An unseen point teaches the widest spread."""
        spread = output[..., 2:].sigmoid()
        errors = torch.where(weights[..., None] > 0, (output[..., :2] - wanted) / (spread + 1e-9), 0)
        terms = spread.log() - self.log_density(errors)[..., None] + (2 * spread).log() + errors.abs()
        return (terms * weights[..., None] - spread.log() * unseen[..., None]).sum() / len(output)
