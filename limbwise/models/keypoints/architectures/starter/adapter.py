"""An adapter that fine-tunes one linear layer on a few people, while changing it little for anyone else.

The change is learned on whitened inputs, so its squared norm is how far it moves the layer's output on people in
general. A penalty on that norm leaves it free only in the directions that are particular to the new pictures.
"""

from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional


class Adapter(nn.Module):
    """Wraps a frozen linear layer. `statistics` is a safetensors file with the whitening matrix of its inputs."""

    whitening: Tensor

    def __init__(self, linear: nn.Linear, statistics: Path) -> None:
        super().__init__()
        self.linear = linear.requires_grad_(requires_grad=False)
        self.change = nn.Parameter(torch.zeros_like(linear.weight))
        whitening = safetensors.torch.load(statistics.read_bytes())["whitening"]
        self.register_buffer("whitening", whitening.to(linear.weight), persistent=False)

    @property
    def weight(self) -> Tensor:
        """The layer's weight with the change merged in."""
        with torch.autocast(self.change.device.type, enabled=False):
            return self.linear.weight + self.change @ self.whitening

    def forward(self, inputs: Tensor) -> Tensor:
        """Apply the changed layer."""
        return functional.linear(inputs, self.weight, self.linear.bias)

    def drift(self) -> Tensor:
        """Return the mean squared change in the layer's outputs, on people in general."""
        return self.change.square().sum(1).mean()
