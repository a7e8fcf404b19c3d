"""The keypoint networks, as Limbwise runs them, beside plain eager float32: python -m benchmarks.keypoint_speed DATA

Plain is the same weights at batch 1, with norms apart, rotations worked out on each call, and attention as two
products and a softmax. S-V1 has the goldens' test weights, since the authors' own are not at hand.
"""

import copy
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
import typer
from torch import Tensor
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.keypoint_scoring import build_truth, read_examples
from benchmarks.measuring import show
from limbwise.analysis.scoring.coco_ap import keypoint_ap
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.evaluation.predict import predict
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.io.formats.coco.dataset import read_dataset
from limbwise.models import int8
from limbwise.models.crop import normalise_pixels
from limbwise.models.devices import Batcher, choose_device
from limbwise.models.keypoints.architectures.htpe.checkpoint import read_checkpoint
from limbwise.models.keypoints.network import PoseNetwork
from limbwise.models.keypoints.weights import load_model
from tests.support.goldens import authors_state

PAPERS_FPS = 41.9
"""S-V1 at batch 1 on an RTX 2080 Ti."""
_ROUNDS = 9


@contextmanager
def plainly() -> Iterator[None]:
    def attention(query: Tensor, key: Tensor, value: Tensor, bias: None = None) -> Tensor:
        result: Tensor = (query @ key.mT * query.shape[-1] ** -0.5).softmax(-1) @ value
        return result

    with torch.no_grad(), patch.object(torch.nn.functional, "scaled_dot_product_attention", attention):
        yield


def seconds(works: Sequence[Callable[[], Any]], device: torch.device) -> list[float]:
    """Time them in turn, so that a busy moment of the machine falls on all alike."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(1 + _ROUNDS):
        for work, own in zip(works, times, strict=True):
            start = time.perf_counter()
            work()
            torch.get_device_module(device).synchronize()
            own.append(time.perf_counter() - start)
    return [statistics.median(own[1:]) for own in times]


def peaks(device: torch.device) -> tuple[float, float | None]:
    """Return the operations a second of one large matrix product, in floats and in integers."""
    rows, linear = torch.randn(2048, 2048, device=device), torch.nn.Linear(2048, 2048).to(device).requires_grad_(False)
    whole = rows.to(torch.int8)
    works = [
        lambda: linear(rows),
        *[lambda: torch._int_mm(whole, whole.T)] * (int8.is_supported(device) and int8.has_vnni()),
    ]
    floats, *integers = (2 * 2048**3 / taken for taken in seconds(works, device))
    return floats, next(iter(integers), None)


def compared(name: str, plain: PoseNetwork, data: Path, device: torch.device, peak: float) -> list[str]:
    quick, batcher = copy.deepcopy(plain), Batcher(device)
    quick.optimise_for_inference(device)
    plain.to(device)
    people = read_examples(data / "pose" / "coco-val.zip")
    crops = [(plain.crop(person.box), person) for person in people]
    cut = [crop.cut(person.picture()) for crop, person in crops if crop.size == crops[0][0].size][: 2 * batcher.size]
    single = [normalise_pixels(one[None], device).contiguous() for one in cut]

    def eagerly() -> list[Any]:
        with plainly():
            return [plain(pixels) for pixels in single]

    def quickly(size: int) -> list[Any]:
        batcher.size = size
        return batcher.map(lambda batch: list(_maps(quick(normalise_pixels(np.stack(batch), device)))), cut)

    with plainly(), FlopCounterMode(display=False) as counter:
        plain(single[0])
    size = batcher.size
    slow, one, fast = (
        taken / len(cut) for taken in seconds([eagerly, lambda: quickly(1), lambda: quickly(size)], device)
    )
    exact, near = torch.cat([_maps(output) for output in eagerly()]), torch.stack(quickly(size))
    error = f"{100 * (near - exact).abs().max() / exact.abs().max():.2f}" if name == "S-V1" else ""
    rates = [f"{value:.1f}" for value in (1 / slow, 1 / one, 1 / fast)]
    return [name, *rates, f"{slow / fast:.2f}", f"{100 * counter.get_total_flops() / fast / peak:.0f}", error]


def _maps(output: Tensor | tuple[Tensor, Tensor]) -> Tensor:
    return output if isinstance(output, Tensor) else output[0]


def starter_ap(data: Path, device: ComputeDevice) -> float:
    path = data / "pose" / "coco-val.zip"
    return keypoint_ap(build_truth(path), run_job(predict(read_dataset(path), "starter", ModelCache(device))))["ap"]


def main(data: Path, device: ComputeDevice = ComputeDevice.AUTO, ap: bool = True) -> None:
    where = choose_device(device)
    with tempfile.TemporaryDirectory() as folder:
        torch.save(authors_state("S-V1", data / "htpe"), Path(folder, "S-V1.pth"))
        networks = {
            "S-V1": read_checkpoint(Path(folder, "S-V1.pth")),
            "starter": run_job(load_model("starter")).network,
        }
    floats, integers = peaks(where)
    rows = [compared(name, network, data, where, floats) for name, network in networks.items()]
    header = ["Model", "Plain", "Ours, batch 1", "Ours", "Speed", "Of the float peak, %", "Heatmaps' largest error, %"]
    peak = f"{floats / 1e9:.0f} GFLOPS" + (f", and {integers / 1e9:.0f} GOPS in integers" if integers else "")
    show(f"Crops a second on {where.type}, whose peak is {peak}", header, rows)
    if where.type != "cpu":
        typer.echo(f"S-V1 at batch 1 runs at {float(rows[0][2]) / PAPERS_FPS:.2f} times the paper's {PAPERS_FPS} fps.")
    if ap:
        with plainly(), patch.object(int8, "is_supported", lambda _: False):
            exact = starter_ap(data, ComputeDevice.CPU)
        show("The starter's AP", ["Plain", "Ours"], [[f"{exact:.1f}", f"{starter_ap(data, device):.1f}"]])


if __name__ == "__main__":
    typer.run(main)
