"""Change a linear layer for a few people, and little for anyone else.

The change is learned on whitened inputs, so its squared size is how far it moves the layer's output on people in
general. Keeping that small leaves it free only in the directions that are particular to the new labels' pictures.
"""

from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

_DAMPING = 0.01


class Adapter(nn.Module):
    whitening: Tensor

    def __init__(self, linear: nn.Linear, statistics: Path) -> None:
        super().__init__()
        self.linear, self.change = linear.requires_grad_(False), nn.Parameter(torch.zeros_like(linear.weight))
        whitening = safetensors.torch.load(statistics.read_bytes())["whitening"]
        self.register_buffer("whitening", whitening.to(linear.weight), persistent=False)

    @property
    def weight(self) -> Tensor:
        with torch.autocast(self.change.device.type, enabled=False):
            return self.linear.weight + self.change @ self.whitening

    def forward(self, inputs: Tensor) -> Tensor:
        return functional.linear(inputs, self.weight, self.linear.bias)

    def strain(self) -> Tensor:
        return self.change.square().sum(1).mean()


def whitening_of(moments: Tensor) -> Tensor:
    """`moments` is the mean of x xᵀ over the layer's inputs."""
    values, vectors = torch.linalg.eigh(moments.double())
    result: Tensor = vectors * (values.clamp(min=0) + _DAMPING * values.mean()).rsqrt() @ vectors.T
    return result
