"""The end of a limb that wears a prosthesis lies in its socket. A heatmap alone often has it further up the limb."""

import torch
from torch import Tensor
from torch.nn import functional

from limbwise.core.skeleton import Limb, Skeleton

_REACH_CELLS = 2
"""The masks are coarse, so a cell this near to one counts as on it."""
_MASK_BIAS = 1
_MASK_WEIGHT = 2
_MAX_PENALTY = 8
"""In logits. It is the same everywhere if the masks show no prosthesis, and then changes nothing."""


def favour_sockets(heatmaps: Tensor, prostheses: Tensor, presence: Tensor, skeleton: Skeleton) -> Tensor:
    """Return the heatmaps, with those of each wearing limb's ends lowered wherever no prosthesis is.

    `prostheses` has N x rows x columns logits of any prosthesis, and `presence` N x K probabilities.
    """
    near = functional.max_pool2d(prostheses[:, None], 2 * _REACH_CELLS + 1, 1, _REACH_CELLS)
    penalty = (_MASK_WEIGHT * functional.logsigmoid(near + _MASK_BIAS)).clamp(min=-_MAX_PENALTY)
    ends = skeleton.indices(end for limb in Limb for end in limb.ends)
    tips = skeleton.indices(limb.device_tip for limb in Limb for _ in limb.ends)
    return heatmaps.index_add(1, torch.tensor(ends, device=heatmaps.device), presence[:, tips, None, None] * penalty)
