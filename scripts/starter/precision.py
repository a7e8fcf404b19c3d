"""The precision in which the starter is trained, and its data labelled."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel


@contextmanager
def mixed_precision(device: torch.device) -> Iterator[None]:
    """Compute in bfloat16 where that is quicker. On a processor that lacks it, it would be ten times slower."""
    if device.type == "cuda":
        with torch.autocast("cuda", torch.bfloat16):
            yield
    elif torch.cpu.get_capabilities().get("avx512_bf16"):
        # The fused attention gains nothing from bfloat16 on a processor. The switch is not CUDA's alone.
        torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(enabled=True)
        with torch.autocast("cpu", torch.bfloat16), sdpa_kernel(SDPBackend.MATH):
            yield
    else:
        yield
