"""Keypoints, layers and heads as people name them. Layers and heads count from 1."""

from collections.abc import Sequence

from limbwise.errors import LimbwiseError
from limbwise.io.keypoint_names import match_keypoint_name

MEAN, ROLLOUT = "mean", "rollout"
HeadChoice = int | str


def keypoint_index(name: str, names: Sequence[str]) -> int:
    if (ours := match_keypoint_name(name)) not in names:
        raise LimbwiseError(f"There is no keypoint {name!r} here. Give one of {', '.join(names)}.")
    return names.index(ours)


def layer_index(layer: int | None, layers: int, model: str) -> int:
    """None is the last."""
    if layer is not None and not 1 <= layer <= layers:
        raise LimbwiseError(f"{model} has no layer {layer}. Give one from 1 to {layers}.")
    return (layer or layers) - 1


def head_index(head: HeadChoice, heads: int, model: str, mixes: Sequence[str] = (MEAN, ROLLOUT)) -> int:
    """Return its place among the heads, which the mixes follow."""
    valid = [*map(str, range(1, heads + 1)), *mixes]
    if (word := str(head).strip().lower()) not in valid:
        raise LimbwiseError(f"{model} has no head {head!r} here. Give one of {', '.join(valid)}.")
    return valid.index(word)


def describe_head(head: HeadChoice) -> str:
    return {MEAN: "mean of the heads", ROLLOUT: "rollout"}.get(str(head).lower(), f"head {head}")
