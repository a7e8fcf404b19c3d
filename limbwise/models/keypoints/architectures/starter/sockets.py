"""The end of a limb that wears a prosthesis lies in its socket. A heatmap alone often has it further up the limb."""

import torch
from torch import Tensor
from torch.nn import functional

from limbwise.core.skeleton import Limb, Skeleton
from limbwise.models.keypoints.architectures.starter.heatmaps import dilate

_MASK_BIAS = 1
_MASK_WEIGHT = 2
_MAX_PENALTY = 8
"""In logits. It is the same everywhere if the masks show no prosthesis, and then changes nothing."""


def favour_sockets(heatmaps: Tensor, prostheses: Tensor, presence: Tensor, skeleton: Skeleton) -> Tensor:
    """Return the heatmaps, with those of each wearing limb's ends lowered wherever no prosthesis is.

    `prostheses` has N x rows x columns logits of any prosthesis, and `presence` N x K probabilities.
    """
    near = dilate(dilate(prostheses[:, None]))  # The masks are coarse, so two cells away counts as on one.
    penalty = (_MASK_WEIGHT * functional.logsigmoid(near + _MASK_BIAS)).clamp(min=-_MAX_PENALTY)
    ends = skeleton.indices(end for limb in Limb for end in limb.ends)
    tips = skeleton.indices(limb.device_tip for limb in Limb for _ in limb.ends)
    return heatmaps.index_add(1, torch.tensor(ends, device=heatmaps.device), presence[:, tips, None, None] * penalty)
