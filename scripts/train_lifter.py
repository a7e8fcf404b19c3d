"""Train the G-SFormer that Limbwise ships: python -m scripts.train_lifter DATA/mocap"""

import argparse
from pathlib import Path

import torch

from limbwise.models.devices import choose_device
from limbwise.models.lifting.gsformer import GSFormer, GSFormerConfig
from limbwise.models.lifting.train import train_lifter
from limbwise.models.lifting.weights import SHIPPED, to_bytes

CONFIG, STEPS = GSFormerConfig(frames=27, flags=True, dropout=0), 6000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--checkpoint", type=Path, default=Path("build/lifter.pt"))
    arguments = parser.parse_args()
    arguments.checkpoint.parent.mkdir(exist_ok=True)
    torch.manual_seed(0)
    network, losses = GSFormer(CONFIG).to(choose_device()), []
    for step, loss in train_lifter(network, CONFIG.frames, arguments.data, STEPS, arguments.checkpoint):
        losses.append(loss)
        if step % 100 == 0:
            print(f"Step {step} of {STEPS}: {1000 * sum(losses[-100:]) / 100:.1f} mm", flush=True)
    SHIPPED.write_bytes(to_bytes(network))


if __name__ == "__main__":
    main()
