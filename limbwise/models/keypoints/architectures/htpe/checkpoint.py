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
from limbwise.models.htpe.paper import VARIANTS, Paper, PaperConfig
from limbwise.models.htpe.positions import patch_places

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
_FLOW = re.compile(r"keypoint_head\.keypoint_loss\.flow_model\.(?=[st]\.)")
_SCALAR = np.float64(0).__reduce__()[0]
# The authors' best-epoch files keep the score as a NumPy number.
_ALLOWED: list[Any] = [_SCALAR, (_SCALAR, "numpy.core.multiarray.scalar"), np.dtype, np.dtypes.Float64DType]


def read_checkpoint(path: Path) -> Paper:
    """Return the variant that the tensors belong to, with its 17 keypoints."""
    tensors = _tensors(path)
    try:
        network = Paper(PaperConfig(_variant(tensors)))
        own = network.state_dict()
        fixed = ("transformer.rotary_weight", "transformer.keypoint_rotation.frequency")
        spare = {name: own[name] for name in own if name in fixed or name.startswith("flow.")}
        network.load_state_dict(spare | _translated(tensors))
        stored = torch.stack([tensors[_TOKENPOSE + name] for name in ("freqs_t_x", "freqs_t_y")], 1)
    except (KeyError, IndexError, ValueError, RuntimeError) as error:
        raise LimbwiseError(
            f"{path}: its tensors are not those of HTPE {', '.join(VARIANTS)} with 17 keypoints."
        ) from error
    if not torch.equal(stored.float(), patch_places(network.grid, network.grid[0])):
        raise LimbwiseError(f"{path}: its patch coordinates are not those of HTPE {network.config.variant}.")
    if not all(tensor.isfinite().all() for tensor in network.state_dict().values()):
        raise LimbwiseError(f"{path}: some of its weights are not numbers.")
    return network.eval()


def _tensors(path: Path) -> dict[str, Tensor]:
    if path.stat().st_size > MAX_BYTES:
        raise LimbwiseError(f"{path}: is larger than the limit of 1 GiB. No HTPE checkpoint is.")
    try:
        with torch.serialization.safe_globals(_ALLOWED), warnings.catch_warnings(action="ignore"):
            is_safetensors = path.suffix.lower() == ".safetensors"
            contents = (
                safetensors.torch.load_file(path) if is_safetensors else torch.load(path, "cpu", weights_only=True)
            )
    except Exception as error:  # An unpickler that is fed something else can fail in any way at all.
        if isinstance(error, pickle.UnpicklingError) and (code := re.search(r"GLOBAL (\S+)", str(error))):
            raise LimbwiseError(f"{path}: refused: it asks to run code ({code[1]}). None was run.") from error
        raise LimbwiseError(f"{path}: is cut off, damaged, or not a PyTorch checkpoint.") from error
    state = contents.get("state_dict", contents) if isinstance(contents, dict) else None
    items = state.items() if isinstance(state, dict) else ()
    return {str(name).removeprefix("module."): tensor for name, tensor in items if isinstance(tensor, Tensor)}


def _variant(tensors: dict[str, Tensor]) -> str:
    if any(name.startswith("backbone.stage2.") for name in tensors):
        return "B"
    if len(tensors[_TOKENPOSE + "mlp_head.3.bias"]) == 4:
        return "RLE"
    if len(tensors[_TOKENPOSE + "learnable_absolute"]) == VARIANTS["T"].depth:
        return "T"
    return "S-V1" if len(tensors[_TOKENPOSE + "freqs_t_x"]) == 256 else "S-V2"


def _translated(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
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
