"""An adapter that fine-tunes one linear layer on a few people, while changing it little for anyone else.

The change is learned on whitened inputs, so its squared norm is how far it moves the layer's output on people in
general. A penalty on that norm leaves it free only in the directions that are particular to the new pictures.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Adapter(nn.Module):
    """Wraps a frozen linear layer. `whitening` is the whitening matrix of its inputs."""

    whitening: Tensor

    def __init__(self, linear: nn.Linear, whitening: Tensor) -> None:
        super().__init__()
        self.linear = linear.requires_grad_(requires_grad=False)
        self.change = nn.Parameter(torch.zeros_like(linear.weight))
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
