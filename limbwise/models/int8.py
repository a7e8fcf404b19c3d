"""Dynamic int8 quantisation of linear layers, which x86 processors then run two to four times as fast.

Each token is scaled on its own as it arrives. So nothing is calibrated on data, and an odd token harms no other.
"""

from functools import cache

import torch
from torch import Tensor, nn

_MIN_WIDTH = 192
"""A narrower layer gains nothing."""
_MAX_LEVEL = 127
_MAX_WEIGHT_LEVEL_WITHOUT_VNNI = 64
"""Without VNNI, pairs of products are summed in 16 bits, which weights of the full range would overflow."""
_ZERO_POINT = 128


def is_supported(device: torch.device) -> bool:
    """Return whether int8 layers can run, and are the quicker, on a device."""
    return device.type == "cpu" and torch.backends.mkldnn.is_available() and _cpu_has("avx2")  # type: ignore[no-untyped-call]


def has_vnni() -> bool:
    """Return whether the processor has Intel's instructions for int8 dot products."""
    return _cpu_has("avx512_vnni") or _cpu_has("avx_vnni")


@cache
def _cpu_has(feature: str) -> bool:
    return bool(torch.cpu.get_capabilities().get(feature))


class Int8Linear(nn.Module):
    """Replaces a frozen `nn.Linear`. With `overwrite_input`, it saves a pass over fresh memory."""

    def __init__(self, linear: nn.Linear, *, overwrite_input: bool = False) -> None:
        super().__init__()
        self._overwrite_input = overwrite_input
        weight = linear.weight.detach()
        max_level = _MAX_LEVEL if has_vnni() else _MAX_WEIGHT_LEVEL_WITHOUT_VNNI
        self._weight_scales = weight.abs().amax(1).clamp(min=1e-12) / max_level
        self._weight_zero_points = torch.zeros(len(weight), dtype=torch.long)
        levels = (weight / self._weight_scales[:, None]).round().to(torch.int8)
        self._packed_weight = torch.ops.onednn.qlinear_prepack(levels, None)
        self._bias = torch.zeros(len(weight)) if linear.bias is None else linear.bias.detach()

    def forward(self, tokens: Tensor) -> Tensor:
        """Map ... x inputs to ... x outputs, in float32."""
        rows = tokens.reshape(-1, tokens.shape[-1])
        largest = torch.maximum(rows.amax(1, keepdim=True), rows.amin(1, keepdim=True).neg_())
        scales = largest.div_(_MAX_LEVEL).add_(1e-12)
        scaled = torch.mul(rows, scales.reciprocal(), out=rows if self._overwrite_input else None)
        # The kernel wants unsigned bytes, but torch converts to signed ones five times as fast.
        levels = scaled.round_().to(torch.int8).view(torch.uint8).bitwise_xor_(_ZERO_POINT)
        input_arguments = levels, 1.0, _ZERO_POINT
        weight_arguments = self._packed_weight, self._weight_scales, self._weight_zero_points, None
        output_arguments = 1.0, 0, torch.float32
        no_activation: tuple[str, list[float], str] = "none", [], ""
        result: Tensor = torch.ops.onednn.qlinear_pointwise(
            *input_arguments, *weight_arguments, *output_arguments, *no_activation
        )
        return torch.addcmul(self._bias, result, scales, out=result).view(*tokens.shape[:-1], -1)


def quantise(module: nn.Module, *, overwrite_input: bool = False) -> None:
    """Replace the linear layers within a module with int8 ones, but for those that are too narrow to gain by it."""
    for name, child in list(module.named_modules()):
        if isinstance(child, nn.Linear) and min(child.weight.shape) >= _MIN_WIDTH:
            module.set_submodule(name, Int8Linear(child, overwrite_input=overwrite_input))


@torch.no_grad()
def smooth_quant(norm: nn.LayerNorm, linear: nn.Linear, sample: Tensor) -> None:
    """Move magnitude from a norm's outlier channels into the weights that read them, as SmoothQuant does.

    In floating point this changes nothing. `sample` is a typical input of the norm.
    """
    activation_rms = norm(sample).flatten(0, -2).square().mean(0).sqrt()
    weight_rms = linear.weight.square().mean(0).sqrt()
    factors = ((activation_rms + 1e-4) / (weight_rms + 1e-6)).sqrt()
    norm.weight.div_(factors)
    norm.bias.div_(factors)
    linear.weight.mul_(factors)
