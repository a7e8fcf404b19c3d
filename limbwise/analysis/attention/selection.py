"""Turn the keypoint, layer or head that a user names into an array index. Users count layers and heads from 1."""

from collections.abc import Sequence

from limbwise.errors import LimbwiseError
from limbwise.io.keypoint_names import match_keypoint_name

MEAN = "mean"
ROLLOUT = "rollout"
HeadChoice = int | str
"""A head's number, or a way of combining the heads: `MEAN` or `ROLLOUT`."""


def keypoint_index(name: str, names: Sequence[str]) -> int:
    """Return a keypoint's row among `names`. It may be spelt as other tools spell it, such as "RKnee"."""
    our_name = match_keypoint_name(name)
    if our_name not in names:
        raise LimbwiseError(f"There is no keypoint {name!r} here. Give one of {', '.join(names)}.")
    return names.index(our_name)


def layer_index(layer: int | None, layers: int, model: str) -> int:
    """Return a layer's index. None is the last layer. `model` is named in the error."""
    if layer is None:
        return layers - 1
    if not 1 <= layer <= layers:
        raise LimbwiseError(f"{model} has no layer {layer}. Give one from 1 to {layers}.")
    return layer - 1


def head_index(head: HeadChoice, heads: int, model: str, mixes: Sequence[str] = (MEAN, ROLLOUT)) -> int:
    """Return a head's index. The `mixes` are numbered after the real heads."""
    choices = [*map(str, range(1, heads + 1)), *mixes]
    choice = str(head).strip().lower()
    if choice not in choices:
        raise LimbwiseError(f"{model} has no head {head!r} here. Give one of {', '.join(choices)}.")
    return choices.index(choice)


def describe_head(head: HeadChoice) -> str:
    """Return such as "head 3" or "mean of the heads", for a caption."""
    return {MEAN: "mean of the heads", ROLLOUT: "rollout"}.get(str(head).lower(), f"head {head}")
