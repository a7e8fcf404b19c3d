"""Training in several processes under torchrun. A run in one process is a group of one."""

import datetime
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import distributed

_TIMEOUT = datetime.timedelta(hours=2)
"""The others wait this long while the main process calibrates and compares a model."""


@dataclass(frozen=True)
class ProcessGroup:
    """This process's place among those of one training run."""

    rank: int = 0
    size: int = 1

    @property
    def is_main(self) -> bool:
        """Whether this is the process that validates, saves and reports."""
        return self.rank == 0

    def all_reduce(self, values: Sequence[float], device: torch.device) -> list[float]:
        """Return the sum of each value over all the processes."""
        if self.size == 1:
            return list(values)
        totals = torch.tensor(values, dtype=torch.float32, device=device)
        distributed.all_reduce(totals)
        return totals.tolist()

    def broadcast(self, value: Any) -> Any:
        """Wait for the main process's value, and return it. So the machines need no shared disk."""
        values = [value]
        if self.size > 1:
            distributed.broadcast_object_list(values)
        return values[0]


@contextmanager
def init_distributed(device: torch.device) -> Iterator[tuple[ProcessGroup, torch.device]]:
    """Join the other processes, if torchrun started any, and yield the group with this process's own device."""
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield ProcessGroup(), device
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")))
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=_TIMEOUT)
    try:
        yield ProcessGroup(distributed.get_rank(), distributed.get_world_size()), device
    finally:
        distributed.destroy_process_group()
