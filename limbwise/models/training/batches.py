"""Load samples as batches of tensors, caching what the network's frozen layers make of each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from limbwise.filesystem.atomic import atomic_write
from limbwise.models.crop import normalise_pixels
from limbwise.models.keypoints.network import PoseNetwork, Targets
from limbwise.models.training.augmentation import SampleSource

_Record = dict[str, Tensor]
"""One sample's "pixels" as bytes, its "targets" and, once it is computed, what `encode` made of it: "encoded"."""


@dataclass(frozen=True)
class Batch:
    """The arguments of `PoseNetwork.loss`, for crops of one size."""

    pixels: Tensor
    encoded: Tensor
    targets: Targets


class BatchLoader:
    """Turns sample numbers into batches. With a `cache` folder, a sample that comes again is read from disk."""

    def __init__(self, samples: SampleSource, network: PoseNetwork, device: torch.device, cache: Path | None) -> None:
        self._samples = samples
        self._network = network
        self._device = device
        self._cache = cache
        self._threads = None if device.type == "cpu" else ThreadPoolExecutor(thread_name_prefix="samples")
        self._prefetched: dict[int, Future[_Record]] = {}

    def prefetch(self, numbers: Sequence[int]) -> None:
        """Start to prepare these samples in the background, if the network is on a GPU."""
        if self._threads:
            self._prefetched = {number: self._threads.submit(self._load, number) for number in numbers}

    def close(self) -> None:
        """Stop prefetching."""
        if self._threads:
            self._threads.shutdown(cancel_futures=True)

    def batches(self, numbers: Sequence[int]) -> Iterator[Batch]:
        """Yield these samples, in one batch for each size of crop."""
        by_size: dict[torch.Size, list[tuple[int, _Record]]] = defaultdict(list)
        for number in numbers:
            record = self._prefetched.pop(number).result() if number in self._prefetched else self._load(number)
            by_size[record["pixels"].shape].append((number, record))
        for group in by_size.values():
            self._encode([(number, record) for number, record in group if "encoded" not in record])
            yield self._collate([record for _, record in group])

    def _load(self, number: int) -> _Record:
        if self._cache and (path := self._cache / str(number)).exists():
            return safetensors.torch.load(path.read_bytes())
        sample = self._samples[number]
        targets = sample.targets(self._network.skeleton).astype(np.float32)
        return {"pixels": torch.from_numpy(sample.pixels()), "targets": torch.from_numpy(targets)}

    @torch.no_grad()
    def _encode(self, records: Sequence[tuple[int, _Record]]) -> None:
        if not records:
            return
        pixels = normalise_pixels(np.stack([record["pixels"].numpy() for _, record in records]), self._device)
        for (number, record), encoded in zip(records, self._network.encode(pixels).cpu(), strict=True):
            record["encoded"] = encoded.contiguous()
            if self._cache:
                with atomic_write(self._cache / str(number)) as partial:
                    partial.write_bytes(safetensors.torch.save(record))

    def _collate(self, records: Sequence[_Record]) -> Batch:
        def stack(name: str) -> Tensor:
            return torch.stack([record[name] for record in records])

        targets = stack("targets").to(self._device)
        placed, absent, occluded, outside = (targets[..., 2:] > 0).unbind(-1)
        return Batch(
            pixels=normalise_pixels(stack("pixels").numpy(), self._device),
            encoded=stack("encoded").to(self._device),
            targets=Targets(targets[..., :2], placed, absent, occluded, outside),
        )
