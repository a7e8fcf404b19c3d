"""Where the models run, and in which precision."""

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
Answer = TypeVar("Answer")
_CPU_BATCH, _GPU_BATCH = 4, 32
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
    with precision(device):
        torch.nn.functional.conv2d(ones @ ones, ones).sum().item()


@cache
def _log_once(message: str) -> None:
    logging.getLogger("limbwise").warning(message)


def precision(device: torch.device) -> AbstractContextManager[Any]:
    """Half precision on a GPU."""
    return torch.autocast(device.type, torch.float16, enabled=device.type != "cpu")


def training_type(device: torch.device, wanted: str) -> torch.dtype | None:
    """Return the narrow type of mixed precision, or None for full. On most processors, mixed is the slower."""
    if wanted != "auto":
        return {"float32": None, "bfloat16": torch.bfloat16, "float16": torch.float16}[wanted]
    if device.type != "cuda":
        return None
    return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16


class Batcher:
    """Runs work in batches. When the device's memory runs out, they are halved, and stay so."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self.size = _CPU_BATCH if device.type == "cpu" else _GPU_BATCH
        self.min_batch_size = 1 if device.type == "cpu" else _GPU_BATCH
        """How many items to gather before running any. A CPU gains too little to keep a user waiting."""

    def map(self, work: Callable[[Sequence[Item]], Sequence[Answer]], items: Sequence[Item]) -> list[Answer]:
        answers: list[Answer] = []
        while batch := items[len(answers) : len(answers) + self.size]:
            try:
                with torch.inference_mode(), precision(self._device):
                    answers += work(batch)
            except RuntimeError as error:
                # MPS raises no error of its own kind.
                if not (isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)):
                    raise
                if len(batch) == 1:
                    raise LimbwiseError(f"The {self._device.type} device is out of memory. Try the CPU.") from None
                self.size = len(batch) // 2
        return answers
