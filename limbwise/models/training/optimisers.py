"""The optimisers: plain Adam, and Muon for the weight matrices with Adam for the rest.

Each parameter has its own multiple of the learning rate, which `set_lr` applies. torch's own Muon is not used because
it orthogonalises in bfloat16, which is ten times slower than float32 on most laptop processors.
"""

from collections.abc import Collection, Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

_MIN_MATRIX_SIDE = 64
_MOMENTUM = 0.95
_WEIGHT_DECAY = 0.1
_MAX_GRADIENT_NORM = 3.0
_ADAM_BETAS = (0.9, 0.98)
_ADAM_UPDATE_RMS = 0.2
"""Muon's update is scaled to the size that Adam's typically has, so that both can share one learning rate."""
_NEWTON_SCHULZ_STEPS = 5
_NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.7750, 2.0315)


def build_adam(lr_scales: Mapping[nn.Parameter, float]) -> torch.optim.Adam:
    """Return Adam for these parameters, each of which has its multiple of the learning rate."""
    return torch.optim.Adam(_group_by_scale(lr_scales))


def set_lr(optimiser: torch.optim.Optimizer, lr: float) -> None:
    """Set the learning rate of an optimiser from this module."""
    for group in optimiser.param_groups:
        group["lr"] = lr * group["lr_scale"]


class Muon(torch.optim.Optimizer):
    """Muon (Jordan et al., 2024) for large matrices, and Adam for the other parameters and those `left_to_adam`."""

    def __init__(self, lr_scales: Mapping[nn.Parameter, float], left_to_adam: Collection[nn.Parameter] = ()) -> None:
        excluded = set(left_to_adam)
        matrices = {
            parameter: scale
            for parameter, scale in lr_scales.items()
            if parameter.dim() == 2 and min(parameter.shape) >= _MIN_MATRIX_SIDE and parameter not in excluded
        }
        others = {parameter: scale for parameter, scale in lr_scales.items() if parameter not in matrices}
        groups = [group | {"is_muon": True} for group in _group_by_scale(matrices)] + _group_by_scale(others)
        super().__init__(groups, {"lr": 0.0, "is_muon": False})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        """Clip the gradients, and update every parameter that has one."""
        nn.utils.clip_grad_norm_([p for group in self.param_groups for p in group["params"]], _MAX_GRADIENT_NORM)
        for group in self.param_groups:
            parameters = [parameter for parameter in group["params"] if parameter.grad is not None]
            if group["is_muon"]:
                for matrix in parameters:
                    self._muon_step(matrix, matrix.grad, group["lr"])
            elif parameters:
                self._adam_step(parameters, group["lr"])

    def _muon_step(self, matrix: Tensor, gradient: Tensor, lr: float) -> None:
        state = self.state[matrix]
        if not state:
            state["momentum"] = torch.zeros_like(matrix)
        state["momentum"].lerp_(gradient, 1 - _MOMENTUM)
        update = _orthogonalise(gradient.lerp(state["momentum"], _MOMENTUM))
        matrix.mul_(1 - lr * _WEIGHT_DECAY).sub_(update, alpha=lr * _ADAM_UPDATE_RMS * max(matrix.shape) ** 0.5)

    def _adam_step(self, parameters: list[Any], lr: float) -> None:
        states = [self.state[parameter] for parameter in parameters]
        for parameter, state in zip(parameters, states, strict=True):
            if not state:
                state["step"] = torch.tensor(0.0)
                state["exp_avg"] = torch.zeros_like(parameter)
                state["exp_avg_sq"] = torch.zeros_like(parameter)
        adam(
            params=parameters,
            grads=[parameter.grad for parameter in parameters],
            exp_avgs=[state["exp_avg"] for state in states],
            exp_avg_sqs=[state["exp_avg_sq"] for state in states],
            max_exp_avg_sqs=[],
            state_steps=[state["step"] for state in states],
            amsgrad=False,
            beta1=_ADAM_BETAS[0],
            beta2=_ADAM_BETAS[1],
            lr=lr,
            weight_decay=0,
            eps=1e-8,
            maximize=False,
        )


def _group_by_scale(lr_scales: Mapping[nn.Parameter, float]) -> list[dict[str, Any]]:
    return [
        {"params": [parameter for parameter, own in lr_scales.items() if own == scale], "lr_scale": scale}
        for scale in sorted(set(lr_scales.values()))
    ]


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Push all of a matrix's singular values towards 1, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ_COEFFICIENTS
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix
