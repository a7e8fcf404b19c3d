"""Decide each limb as a whole: whether it ends early, at which level, and what it wears.

The head gives each keypoint's presence alone, so a limb can seem to have both an ankle and an end, or neither.
"""

import torch
from torch import Tensor

from limbwise.core.skeleton import Limb, Skeleton

_FIRMNESS = 4
"""Log odds are multiplied by this, so that all of a limb's points tell of one anatomy unless it is a close call."""
_RIVALRY = 0.4
"""One prosthesis raises the odds of every limb. So each loses this share of how far it lies behind the likeliest."""
_SHOWN_MARGIN = 0.75


def weigh_early_end(logits: Tensor, skeleton: Skeleton, limb: Limb) -> Tensor:
    """Return, from N x K presence logits, the N log odds that a limb ends before its wrist or ankle."""
    far, above, below = logits[:, skeleton.indices((limb.joints[2], *limb.ends))].unbind(-1)
    return (torch.logaddexp(above, below) - far) / 2


def decide_presence(logits: Tensor, skeleton: Skeleton, threshold: float, shows_prosthesis: Tensor) -> Tensor:
    """Return N x K presences, from 0 to 1. A limb ends early if the log odds of that are over the threshold.

    Where the masks show a prosthesis, the likeliest limb does in any case. They find one in odd poses more surely.
    """
    presence = logits.sigmoid()
    all_odds = {limb: weigh_early_end(logits, skeleton, limb) for limb in Limb}
    highest = torch.stack(list(all_odds.values())).amax(0)
    for limb, log_odds in all_odds.items():
        _root, middle, far = limb.joints
        above, below, own_middle = logits[:, skeleton.indices((*limb.ends, middle))].unbind(-1)
        margin = log_odds - _RIVALRY * (highest - log_odds) - threshold
        margin = torch.where(shows_prosthesis & (log_odds == highest), margin.clamp(min=_SHOWN_MARGIN), margin)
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
