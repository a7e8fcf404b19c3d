"""Train the G-SFormer that Limbwise ships: python -m scripts.train_lifter DATA/mocap"""

import argparse
import statistics
from pathlib import Path

import torch

from limbwise.models.devices import choose_device
from limbwise.models.lifting.gsformer import GSFormer, GSFormerConfig
from limbwise.models.lifting.train import train_lifter
from limbwise.models.lifting.weights import SHIPPED, to_bytes

CONFIG = GSFormerConfig(frames=27, flags=True, dropout=0)
STEPS = 6000
_REPORT_EVERY = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--checkpoint", type=Path, default=Path("build/lifter.pt"))
    arguments = parser.parse_args()
    arguments.checkpoint.parent.mkdir(exist_ok=True)
    torch.manual_seed(0)
    network = GSFormer(CONFIG).to(choose_device())
    losses = []
    for step, loss in train_lifter(network, CONFIG.frames, arguments.data, STEPS, arguments.checkpoint):
        losses.append(loss)
        if step % _REPORT_EVERY == 0:
            millimetres = 1000 * statistics.mean(losses[-_REPORT_EVERY:])
            print(f"Step {step} of {STEPS}: {millimetres:.1f} mm", flush=True)
    SHIPPED.write_bytes(to_bytes(network))


if __name__ == "__main__":
    main()
