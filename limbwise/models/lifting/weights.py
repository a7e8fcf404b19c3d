"""The lifter's file: safetensors with its matrices in half precision, and its config as JSON in the header."""

import json
from dataclasses import asdict
from pathlib import Path

import safetensors
import safetensors.torch

from limbwise.models.lifting.gsformer import GSFormer, GSFormerConfig

SHIPPED = Path(__file__).parents[2] / "resources" / "lifter" / "model.safetensors"
_METADATA_KEY = "gsformer"


def to_bytes(network: GSFormer) -> bytes:
    """Return the contents of a lifter's file."""
    tensors = {
        name: tensor.cpu().half() if tensor.dim() > 1 else tensor.cpu() for name, tensor in network.state_dict().items()
    }
    return safetensors.torch.save(tensors, {_METADATA_KEY: json.dumps(asdict(network.config))})


def load_shipped() -> GSFormer:
    """Return the lifter that comes with Limbwise."""
    with safetensors.safe_open(SHIPPED, "pt") as file:
        network = GSFormer(GSFormerConfig(**json.loads(file.metadata()[_METADATA_KEY])))
    network.load_state_dict(safetensors.torch.load_file(SHIPPED))
    return network.eval()
