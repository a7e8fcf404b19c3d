"""The order in which the window lists keypoints, and steps through them."""

from collections.abc import Iterable

from limbwise.core.skeleton import JOINT_GROUPS, Limb


def _list_along(limb: Limb) -> tuple[str, ...]:
    root, middle, far = limb.joints
    upper_end, lower_end = limb.ends
    return root, upper_end, middle, lower_end, far, *limb.device_points, *limb.foot_points


_LIMBS = (Limb.LEFT_LEG, Limb.RIGHT_LEG, Limb.LEFT_ARM, Limb.RIGHT_ARM)
_ORDER = [*(name for limb in _LIMBS for name in _list_along(limb)), *JOINT_GROUPS["Head"]]
_RANKS = {name: rank for rank, name in enumerate(_ORDER)}


def sort_for_listing(names: Iterable[str]) -> list[str]:
    """Put the legs first, then the arms, then the face. Each limb runs from the body outwards, with its prosthesis."""
    return sorted(names, key=_RANKS.__getitem__)
