"""Choose the CPU or GPU that the models run on, their precision there, and the size of their batches."""

import logging
import os
import warnings
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

import torch

from limbwise.errors import LimbwiseError

Item = TypeVar("Item")
Result = TypeVar("Result")

_CPU_BATCH_SIZE = 4
_GPU_BATCH_SIZE = 32
_GPU_KINDS = ("cuda", "mps")


def choose_device(name: str = "auto") -> torch.device:
    """Return the named device. "auto" is a GPU that works, or else the CPU, and logs why a GPU was passed over."""
    if name == "auto":
        if reason := explain_cpu_fallback():
            _log_once(reason)
        working = (kind for kind in _GPU_KINDS if _is_present(kind) and not _try_gpu(kind))
        return torch.device(next(working, "cpu"))
    if name != "cpu":
        if not _is_present(name):
            raise LimbwiseError(f"--device {name}: PyTorch finds no such device on this machine. Give auto or cpu.")
        if failure := _try_gpu(name):
            raise LimbwiseError(f"--device {name}: the GPU cannot be used. {failure} Give auto or cpu.")
    return torch.device(name)


def explain_cpu_fallback() -> str:
    """Return why "auto" passes over this machine's GPU. It is empty if there is none, or if it works."""
    for kind in _GPU_KINDS:
        if _is_present(kind) and (failure := _try_gpu(kind)):
            return f"The GPU cannot be used, so models run on the CPU. {failure}"
    return ""


def _is_present(kind: str) -> bool:
    with warnings.catch_warnings(action="ignore"):  # An old driver is warned of at length. `doctor` names it.
        return bool(torch.cuda.is_available() if kind == "cuda" else torch.backends.mps.is_available())


@cache
def _try_gpu(kind: str) -> str:
    """Return why a GPU fails a small computation, or nothing. PyTorch also lists cards that it has no kernels for."""
    try:
        with warnings.catch_warnings(action="ignore"):
            _compute_on(kind)
    except Exception as error:  # CUDA's start-up fails with several unrelated types.
        message = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        if "no kernel image" in message:
            return "This build of PyTorch has no kernels for the card. See pytorch.org for one that supports it."
        return f"PyTorch says: {message}."
    return ""


def _compute_on(kind: str) -> None:
    """Run a convolution and a matrix product, which use different libraries, and wait for the result."""
    index = int(os.environ.get("LOCAL_RANK", 0)) if kind == "cuda" else 0  # Under torchrun, this process's own card.
    device = torch.device(kind, index)
    ones = torch.ones(1, 8, 8, 8, device=device)
    with inference_precision(device):
        torch.nn.functional.conv2d(ones @ ones, ones).sum().item()


@cache
def _log_once(message: str) -> None:
    logging.getLogger("limbwise").warning(message)


def inference_precision(device: torch.device) -> AbstractContextManager[Any]:
    """Return the context for inference on a device: half precision on a GPU, and no change on the CPU."""
    return torch.autocast(device.type, torch.float16, enabled=device.type != "cpu")


def choose_training_dtype(device: torch.device, wanted: str) -> torch.dtype | None:
    """Return the autocast type for training, or None for float32. On most CPUs, mixed precision is the slower."""
    if wanted != "auto":
        return {"float32": None, "bfloat16": torch.bfloat16, "float16": torch.float16}[wanted]
    if device.type != "cuda":
        return None
    return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16


class Batcher:
    """Runs inference in batches. When the device's memory runs out, the batch size is halved, and stays so."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self.size = _CPU_BATCH_SIZE if device.type == "cpu" else _GPU_BATCH_SIZE
        self.min_batch_size = 1 if device.type == "cpu" else _GPU_BATCH_SIZE
        """How many items to gather before running any. A CPU gains too little to keep a user waiting."""

    def map(self, work: Callable[[Sequence[Item]], Sequence[Result]], items: Sequence[Item]) -> list[Result]:
        """Return one result for each item, by calling `work` on batches of them."""
        results: list[Result] = []
        while batch := items[len(results) : len(results) + self.size]:
            try:
                with torch.inference_mode(), inference_precision(self._device):
                    results += work(batch)
            except RuntimeError as error:
                # MPS raises no error of its own kind.
                if not (isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)):
                    raise
                if len(batch) == 1:
                    raise LimbwiseError(f"The {self._device.type} device is out of memory. Try the CPU.") from None
                self.size = len(batch) // 2
        return results
