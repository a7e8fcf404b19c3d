"""The processes of one run: those that torchrun started, or just this one."""

import datetime
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, distributed


@dataclass(frozen=True)
class Crew:
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def add_up(self, parameters: Sequence[Tensor], figures: Sequence[float]) -> list[float]:
        """Sum the gradients and these figures over all processes, in one exchange."""
        if self.size == 1:
            return list(figures)
        slopes = [torch.zeros_like(one) if one.grad is None else one.grad for one in parameters]
        tail = slopes[0].new_tensor([*figures, *(one.grad is not None for one in parameters)])
        distributed.all_reduce(flat := torch.cat([*(slope.flatten() for slope in slopes), tail]))
        *sums, tail = torch.split(flat, [*(slope.numel() for slope in slopes), len(tail)])
        totals: list[float] = tail.tolist()
        for parameter, total, used in zip(parameters, sums, totals[len(figures) :], strict=True):
            parameter.grad = total.view_as(parameter) if used else None
        return totals[: len(figures)]

    def leaders(self, value: Any) -> Any:
        """Return the leader's value, once it has one. The machines need share no disk."""
        box = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box)
        return box[0]


@contextmanager
def assembled(device: torch.device) -> Iterator[tuple[Crew, torch.device]]:
    """Join the others, if there are any, and give this process its own GPU."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Crew(), device
        return
    if device.type == "cuda":
        torch.cuda.set_device(device := torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))))
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=datetime.timedelta(hours=2))
    try:
        yield Crew(distributed.get_rank(), distributed.get_world_size()), device
    finally:
        distributed.destroy_process_group()
