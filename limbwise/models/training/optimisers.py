"""Muon for the weight matrices with Adam for the rest, or plain Adam.

torch's own Muon orthogonalises in bfloat16, which is ten times slower than float32 on most laptop processors.
"""

from collections.abc import Collection, Mapping
from typing import Any

import torch
from torch import Tensor, nn

_DECAY = 0.1
_MOMENTUM = 0.95


class Adam:
    """`shares` has each parameter's share of the rate."""

    def __init__(self, shares: Mapping[nn.Parameter, float], betas: tuple[float, float] = (0.9, 0.999)) -> None:
        groups = [{"params": [p for p in shares if shares[p] == s], "share": s} for s in sorted(set(shares.values()))]
        self._adam = torch.optim.Adam(groups, betas=betas)
        self.param_groups = [{"params": list(shares)}]
        """For torch's GradScaler."""

    def step(self, rate: float) -> None:
        for group in self._adam.param_groups:
            group["lr"] = rate * group["share"]
        self._adam.step()

    def state_dict(self) -> dict[str, Any]:
        return self._adam.state_dict()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._adam.load_state_dict(state)


class Muon:
    def __init__(
        self, shares: Mapping[nn.Parameter, float], left_to_adam: Collection[nn.Parameter] = frozenset()
    ) -> None:
        self._shares, self.param_groups = shares, [{"params": list(shares)}]
        self._matrices = [p for p in shares if p.dim() == 2 and min(p.shape) >= 64 and p not in left_to_adam]
        self._velocities = [torch.zeros_like(matrix) for matrix in self._matrices]
        rest = {p: share for p, share in shares.items() if all(p is not matrix for matrix in self._matrices)}
        self._adam = Adam(rest, (0.9, 0.98))

    @torch.no_grad()
    def step(self, rate: float) -> None:
        nn.utils.clip_grad_norm_(list(self._shares), 3.0)
        self._adam.step(rate)
        for matrix, velocity in zip(self._matrices, self._velocities, strict=True):
            if matrix.grad is not None:
                own = rate * self._shares[matrix]
                velocity.lerp_(matrix.grad, 1 - _MOMENTUM)
                update = _orthogonal(matrix.grad.lerp(velocity, _MOMENTUM))
                # This factor gives the update the size that Adam's would have, so that both share one rate.
                matrix.mul_(1 - own * _DECAY).sub_(update, alpha=own * 0.2 * max(matrix.shape) ** 0.5)

    def state_dict(self) -> dict[str, Any]:
        return {"adam": self._adam.state_dict(), "velocities": self._velocities}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._adam.load_state_dict(state["adam"])
        self._velocities = [saved.to(own) for saved, own in zip(state["velocities"], self._velocities, strict=True)]


def _orthogonal(matrix: Tensor) -> Tensor:
    """Push all singular values towards 1, by five Newton-Schulz steps."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.7750, alpha=2.0315), matrix, beta=3.4445)
    return matrix
