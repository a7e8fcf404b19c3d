"""Read a checkpoint of HTPE's authors. Only tensors and plain values are unpickled, so nothing in it can run."""

import pickle
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from limbwise.errors import LimbwiseError
from limbwise.models.keypoints.architectures.htpe.network import HTPE, RLE_OUTPUTS, VARIANTS, HTPEConfig
from limbwise.models.keypoints.architectures.htpe.positions import patch_positions

MAX_BYTES = 2**30
_TOKENPOSE = "keypoint_head.tokenpose."
_LAYER = r"transformer_layer1\.layers\.(\d+)\."
_RENAMED = {
    r"patch_to_embedding\.": "embed.",
    r"mlp_head\.": "head.",
    r"learnable_absolute$": "transformer.absolute_weight",
    _LAYER + r"0\.fn\.norm\.": r"transformer.layers.\1.attention_norm.",
    _LAYER + r"0\.fn\.fn\.(to_qkv|to_out)(\.0)?\.": r"transformer.layers.\1.\2.",
    _LAYER + r"1\.fn\.norm\.": r"transformer.layers.\1.mlp.0.",
    _LAYER + r"1\.fn\.fn\.net\.0\.": r"transformer.layers.\1.mlp.1.",
    _LAYER + r"1\.fn\.fn\.net\.3\.": r"transformer.layers.\1.mlp.3.",
}
"""Patterns of the authors' tensor names, and what we call those tensors."""
_FLOW = re.compile(r"keypoint_head\.keypoint_loss\.flow_model\.(?=[st]\.)")
_FIXED_IN_RELEASED_FORM = ("transformer.rotary_weight", "transformer.keypoint_rotation.frequency")
_S_V1_PATCHES = 256

# The authors' best-epoch files keep their score as a NumPy number, so these must be allowed too.
_NUMPY_SCALAR = np.float64(0).__reduce__()[0]
_SAFE_GLOBALS: list[Any] = [
    _NUMPY_SCALAR,
    (_NUMPY_SCALAR, "numpy.core.multiarray.scalar"),
    np.dtype,
    np.dtypes.Float64DType,
]


def read_checkpoint(path: Path) -> HTPE:
    """Return the variant that a checkpoint's tensors belong to, with COCO's 17 keypoints."""
    tensors = _read_tensors(path)
    try:
        network = HTPE(HTPEConfig(_detect_variant(tensors)))
        # The flow is used only in training, so a checkpoint may lack it.
        defaults = {
            name: tensor
            for name, tensor in network.state_dict().items()
            if name in _FIXED_IN_RELEASED_FORM or name.startswith("flow.")
        }
        network.load_state_dict(defaults | _rename_tensors(tensors))
        stored_positions = torch.stack([tensors[_TOKENPOSE + name] for name in ("freqs_t_x", "freqs_t_y")], 1)
    except (KeyError, IndexError, ValueError, RuntimeError) as error:
        raise LimbwiseError(
            f"{path}: its tensors are not those of HTPE {', '.join(VARIANTS)} with 17 keypoints."
        ) from error
    if not torch.equal(stored_positions.float(), patch_positions(network.grid, row_length=network.grid[0])):
        raise LimbwiseError(f"{path}: its patch coordinates are not those of HTPE {network.config.variant}.")
    if not all(tensor.isfinite().all() for tensor in network.state_dict().values()):
        raise LimbwiseError(f"{path}: some of its weights are not numbers.")
    return network.eval()


def _read_tensors(path: Path) -> dict[str, Tensor]:
    if path.stat().st_size > MAX_BYTES:
        raise LimbwiseError(f"{path}: is larger than the limit of 1 GiB. No HTPE checkpoint is.")
    contents: object
    try:
        with torch.serialization.safe_globals(_SAFE_GLOBALS), warnings.catch_warnings(action="ignore"):
            if path.suffix.lower() == ".safetensors":
                contents = safetensors.torch.load_file(path)
            else:
                contents = torch.load(path, "cpu", weights_only=True)
    except Exception as error:  # An unpickler that is fed something else can fail in any way at all.
        if isinstance(error, pickle.UnpicklingError) and (code := re.search(r"GLOBAL (\S+)", str(error))):
            raise LimbwiseError(f"{path}: refused: it asks to run code ({code[1]}). None was run.") from error
        raise LimbwiseError(f"{path}: is cut off, damaged, or not a PyTorch checkpoint.") from error
    state = contents.get("state_dict", contents) if isinstance(contents, dict) else None
    if not isinstance(state, dict):
        return {}
    return {str(name).removeprefix("module."): tensor for name, tensor in state.items() if isinstance(tensor, Tensor)}


def _detect_variant(tensors: dict[str, Tensor]) -> str:
    if any(name.startswith("backbone.stage2.") for name in tensors):
        return "B"
    if len(tensors[_TOKENPOSE + "mlp_head.3.bias"]) == RLE_OUTPUTS:
        return "RLE"
    if len(tensors[_TOKENPOSE + "learnable_absolute"]) == VARIANTS["T"].depth:
        return "T"
    return "S-V1" if len(tensors[_TOKENPOSE + "freqs_t_x"]) == _S_V1_PATCHES else "S-V2"


def _rename_tensors(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Return the authors' tensors with our names and layouts."""
    theirs = {name.removeprefix(_TOKENPOSE): tensor for name, tensor in tensors.items() if name.startswith(_TOKENPOSE)}
    ours = {name: tensor for name, tensor in tensors.items() if name.startswith("backbone.")}
    ours |= {_FLOW.sub("flow.", name): tensor for name, tensor in tensors.items() if _FLOW.match(name)}
    for pattern, replacement in _RENAMED.items():
        ours |= {re.sub(pattern, replacement, name): value for name, value in theirs.items() if re.match(pattern, name)}
    scale, shift = torch.stack([theirs["freqs_keypoint"], theirs["freqs_keypoint_y"]], 2)
    (tokens,) = theirs["keypoint_token"]
    return ours | {
        "transformer.keypoint_tokens": tokens,
        "transformer.keypoint_rotation.scale": scale,
        "transformer.keypoint_rotation.shift": shift,
        "transformer.keypoint_rotation.coordinates": torch.stack(
            [theirs["freqs_t_keypoint"], theirs["freqs_t_keypoint_y"]], 1
        ),
        "transformer.patch_rotation.frequency": theirs["freqs"].transpose(0, 1),
    }
