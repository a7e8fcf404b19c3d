"""Load a hub model's folder, without running anything in it."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import safetensors.torch
import torch
from torch import Tensor, nn

from limbwise.errors import LimbwiseError

Network = TypeVar("Network", bound=nn.Module)


def load_network(
    folder: Path, build: Callable[[Any], Network], convert: Callable[[dict[str, Tensor]], dict[str, Tensor]]
) -> Network:
    """Return one of our own networks, frozen, with the folder's weights. No tensor may be missing.

    `build` is given the folder's config, and `convert` turns the file's tensors into the network's.
    """
    with _damage_reported(folder):
        with torch.device("meta"):
            network = build(json.loads((folder / "config.json").read_bytes()))
        tensors = convert(safetensors.torch.load_file(folder / "model.safetensors"))
        network.load_state_dict({name: tensors[name].float() for name in network.state_dict()}, assign=True)
    return network.requires_grad_(requires_grad=False).eval()


def rename_tensors(tensors: dict[str, Tensor], replacements: dict[str, str]) -> dict[str, Tensor]:
    """Make each of these replacements, in order, in every tensor's name."""
    for old, new in replacements.items():
        tensors = {name.replace(old, new): tensor for name, tensor in tensors.items()}
    return tensors


def load_pretrained(class_name: str, folder: Path, config: Any = None) -> Any:
    """Return the frozen model of this transformers class. Only safetensors are read, and no tensor may be missing."""
    import transformers  # It takes seconds, and the default models do without it.

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with _damage_reported(folder):
        model, report = getattr(transformers, class_name).from_pretrained(
            folder,
            config=config,
            use_safetensors=True,
            local_files_only=True,
            dtype=torch.float32,
            output_loading_info=True,
        )
        if report["missing_keys"]:
            raise ValueError("weights are missing")
    return model.requires_grad_(requires_grad=False).eval()


@contextmanager
def _damage_reported(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, LookupError, TypeError, ValueError, RuntimeError, safetensors.SafetensorError) as error:
        raise LimbwiseError(
            f"{folder}: is damaged, or holds another model. Delete that model's whole folder."
        ) from error
