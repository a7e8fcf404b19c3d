"""Load a hub model's folder through transformers, quietly and without running anything in it."""

from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from limbwise.errors import LimbwiseError


def load_pretrained(class_name: str, folder: Path, config: Any = None) -> Any:
    """Return the frozen model of this transformers class. Only safetensors are read, and no tensor may be missing."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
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
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise LimbwiseError(
            f"{folder}: is damaged, or holds another model. Delete that model's whole folder."
        ) from error
    return model.requires_grad_(requires_grad=False).eval()
