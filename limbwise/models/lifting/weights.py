"""The lifter's file: safetensors in half precision, with its configuration as JSON in the header."""

import json
from dataclasses import asdict
from pathlib import Path

import safetensors
import safetensors.torch

from limbwise.models.lifting.gsformer import GSFormer, GSFormerConfig

SHIPPED = Path(__file__).parents[2] / "resources" / "lifter" / "model.safetensors"


def to_bytes(network: GSFormer) -> bytes:
    tensors = {
        name: tensor.cpu().half() if tensor.dim() > 1 else tensor.cpu() for name, tensor in network.state_dict().items()
    }
    return safetensors.torch.save(tensors, {"gsformer": json.dumps(asdict(network.config))})


def load_shipped() -> GSFormer:
    with safetensors.safe_open(SHIPPED, "pt") as file:
        network = GSFormer(GSFormerConfig(**json.loads(file.metadata()["gsformer"])))
    network.load_state_dict(safetensors.torch.load_file(SHIPPED))
    return network.eval()
