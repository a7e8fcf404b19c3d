"""The keypoint networks as Limbwise runs them, beside unaltered torch: python -m benchmarks.keypoint_speed DATA

The baseline is the same network and weights in eager float32, with torch's own fused attention, on the same batches.
S-V1 has the goldens' test weights, since the authors' own are not at hand.
"""

import copy
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
import typer
from torch import Tensor

from benchmarks.keypoint_scoring import read_examples, score_model
from benchmarks.measuring import format_numbers, print_table
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.arrays import Image
from limbwise.models import int8
from limbwise.models.crop import normalise_pixels
from limbwise.models.devices import Batcher, choose_device
from limbwise.models.keypoints.architectures.htpe.checkpoint import read_checkpoint
from limbwise.models.keypoints.network import PoseNetwork
from limbwise.models.keypoints.weights import load_model
from tests.support.goldens import build_authors_state

PAPERS_FPS = 41.9
"""S-V1 at batch 1 on an RTX 2080 Ti."""
_ROUNDS = 9
Clock = Callable[[], float]


def load_networks(data: Path) -> dict[str, PoseNetwork]:
    with tempfile.TemporaryDirectory() as folder:
        checkpoint = Path(folder, "S-V1.pth")
        torch.save(build_authors_state("S-V1", data / "htpe"), checkpoint)
        return {"S-V1": read_checkpoint(checkpoint), "starter": run_job(load_model("starter")).network}


def cut_crops(network: PoseNetwork, dataset: Path, count: int) -> list[Image]:
    """Return crops of real people, all of one size so that they can be batched."""
    windows = [(network.crop(person.box), person) for person in read_examples(dataset)]
    size = windows[0][0].size
    alike = [(window, person) for window, person in windows if window.size == size]
    return [window.cut(person.picture()) for window, person in alike[:count]]


def predict_heatmaps(network: PoseNetwork, device: torch.device, crops: Sequence[Image]) -> list[Tensor]:
    output = network(normalise_pixels(np.stack(crops), device))
    return list(output if isinstance(output, Tensor) else output[0])


@torch.inference_mode()
def run_baseline(network: PoseNetwork, device: torch.device, crops: Sequence[Image], batch: int) -> list[Tensor]:
    batches = [crops[start : start + batch] for start in range(0, len(crops), batch)]
    return [heatmaps for chunk in batches for heatmaps in predict_heatmaps(network, device, chunk)]


def run_ours(network: PoseNetwork, device: torch.device, crops: Sequence[Image], batch: int) -> list[Tensor]:
    batcher = Batcher(device)
    batcher.size = batch
    return batcher.map(partial(predict_heatmaps, network, device), crops)


def time_in_turn(works: Sequence[Callable[[], object]], device: torch.device, clock: Clock) -> list[float]:
    """Return each one's median seconds. They take turns, so that a busy moment of the machine falls on all alike."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(1 + _ROUNDS):
        for work, own in zip(works, times, strict=True):
            start = clock()
            work()
            torch.get_device_module(device).synchronize()
            own.append(clock() - start)
    return [statistics.median(own[1:]) for own in times]  # The first round warms up.


def compare_speed(
    name: str, baseline: PoseNetwork, dataset: Path, device: torch.device, clock: Clock
) -> list[list[str]]:
    """Return a row for batch 1, and one for the batch size that Limbwise uses on this device."""
    optimised = copy.deepcopy(baseline)
    optimised.optimise_for_inference(device)
    baseline.to(device).eval()
    usual_batch = Batcher(device).size
    crops = cut_crops(baseline, dataset, 2 * usual_batch)
    rows = []
    for batch in (1, usual_batch):
        works = [
            partial(run_baseline, baseline, device, crops, batch),
            partial(run_ours, optimised, device, crops, batch),
        ]
        baseline_fps, our_fps = (len(crops) / seconds for seconds in time_in_turn(works, device, clock))
        exact, ours = (torch.stack(work()) for work in works)
        error = float((ours - exact).abs().max() / exact.abs().max())
        speed_up = our_fps / baseline_fps
        rows.append([name, str(batch), *format_numbers((baseline_fps, our_fps), 1), f"{speed_up:.2f}", f"{error:.2%}"])
        if name == "S-V1" and batch == 1 and device.type != "cpu":
            print(f"S-V1 at batch 1 runs at {our_fps / PAPERS_FPS:.2f} times the paper's {PAPERS_FPS} fps.")
    return rows


def main(data: Path, *, device: ComputeDevice = ComputeDevice.AUTO, ap: bool = True, one_core: bool = False) -> None:
    """--one-core runs on one CPU thread and counts its processor time, which other programs disturb less."""
    if one_core:
        torch.set_num_threads(1)
        device = ComputeDevice.CPU
    clock = time.process_time if one_core else time.perf_counter
    torch_device = choose_device(device)
    dataset = data / "pose" / "coco-val.zip"
    rows = []
    for name, network in load_networks(data).items():
        rows += compare_speed(name, network, dataset, torch_device, clock)
    header = ["Model", "Batch", "Unaltered torch", "Limbwise", "Speed-up", "Largest difference in the output"]
    print_table(f"Crops a second on {torch_device.type}, threads: {torch.get_num_threads()}", header, rows)
    if ap:
        with patch.object(int8, int8.is_supported.__name__, lambda _: False):
            in_floats = score_model("starter", dataset, ModelCache(ComputeDevice.CPU))["ap"]
        ours = score_model("starter", dataset, ModelCache(device))["ap"]
        print_table("The starter's AP", ["In float32", "Limbwise"], [format_numbers((in_floats, ours), 1)])


if __name__ == "__main__":
    typer.run(main)
