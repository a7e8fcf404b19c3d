"""Decide each limb as a whole: whether it ends early, at which level, and what it wears.

The head gives each keypoint's presence alone, so a limb can seem to have both an ankle and an end, or neither.
"""

import torch
from torch import Tensor

from limbwise.core.skeleton import Limb, Skeleton
from limbwise.models.keypoints.architectures.starter.heatmaps import dilate

_FIRMNESS = 4
"""Log odds are multiplied by this, so that all of a limb's points tell of one anatomy unless it is a close call."""
_RIVALRY = 0.4
"""One prosthesis raises the odds of every limb. So each loses this share of how far it lies behind the likeliest."""
_MIN_DEVICE_LOGIT = -1.5
"""Above these log odds of lying on a prosthesis, a wrist or ankle counts against its limb being whole."""
_MAX_DEVICE_EVIDENCE = 4


def weigh_early_end(logits: Tensor, skeleton: Skeleton, limb: Limb) -> Tensor:
    """Return, from N x K presence logits, the N log odds that a limb ends before its wrist or ankle."""
    far, above, below = logits[:, skeleton.indices((limb.joints[2], *limb.ends))].unbind(-1)
    return (torch.logaddexp(above, below) - far) / 2


def weigh_prostheses(heatmaps: Tensor, prostheses: Tensor, skeleton: Skeleton) -> Tensor:
    """Return N x 4: what it adds to each limb's log odds that its wrist or ankle would lie on a prosthesis.

    `prostheses` has N x rows x columns logits of any prosthesis. A bare limb has none, so their lack says nothing.
    """
    rows = skeleton.indices(name for limb in Limb for name in (limb.joints[2], limb.device_joints[limb.joints[2]]))
    on_device = (heatmaps[:, rows].flatten(2).softmax(-1) * dilate(prostheses).sigmoid().flatten(1)[:, None]).sum(-1)
    return (on_device.view(-1, len(Limb), 2).mean(-1).logit(1e-3) - _MIN_DEVICE_LOGIT).clamp(0, _MAX_DEVICE_EVIDENCE)


def decide_presence(logits: Tensor, skeleton: Skeleton, threshold: float, device_evidence: Tensor) -> Tensor:
    """Return N x K presences, from 0 to 1. A limb ends early if the log odds of that are over the threshold.

    `device_evidence`, from `weigh_prostheses`, helps to choose the likeliest limb, and counts for that one alone: one
    prosthesis can lie under both ankles.
    """
    presence = logits.sigmoid()
    all_odds = torch.stack([weigh_early_end(logits, skeleton, limb) for limb in Limb], 1)
    with_masks = all_odds + device_evidence
    behind = with_masks.amax(1, keepdim=True) - with_masks
    margins = torch.where(behind == 0, with_masks, all_odds - _RIVALRY * behind) - threshold
    for limb, log_odds, margin in zip(Limb, all_odds.T, margins.T, strict=True):
        _root, middle, far = limb.joints
        above, below, own_middle = logits[:, skeleton.indices((*limb.ends, middle))].unbind(-1)
        ends_early = (_FIRMNESS * margin).sigmoid()
        is_above = (_FIRMNESS * (above - below - own_middle.clamp(max=0)) / 2).sigmoid()
        own_far, own_tip = presence[:, skeleton.indices((limb.device_joints[far], limb.device_tip))].unbind(-1)
        tip = ends_early * _divide(own_tip.maximum(own_far), log_odds.sigmoid())
        device_far = tip * _divide(own_far, own_tip)
        decided = {
            middle: 1 - ends_early * is_above,
            far: 1 - ends_early,
            limb.ends[0]: ends_early * is_above,
            limb.ends[1]: ends_early * (1 - is_above),
            limb.device_joints[middle]: tip * is_above,
            limb.device_joints[far]: device_far,
            limb.device_tip: tip,
        } | dict.fromkeys(limb.foot_points, 1 - ends_early + device_far)
        presence[:, skeleton.indices(decided)] = torch.stack(list(decided.values()), -1)
    return presence


def _divide(part: Tensor, whole: Tensor) -> Tensor:
    """Return the probability of one thing, given another that it implies."""
    return (part / whole).nan_to_num().clamp(max=1)
