"""Masks as CVAT has them: run lengths along the rows of the mask's own box, beginning with the background."""

from collections.abc import Mapping

import numpy as np

from limbwise.core.mask import Mask
from limbwise.io.safe_read import InvalidDataError, convert
from limbwise.video.index import MAX_SIDE


def encode_cvat_mask(mask: Mask) -> dict[str, str]:
    """Return the attributes of a <mask>."""
    height, width = mask.bitmap.shape
    changes = np.flatnonzero(np.diff(mask.bitmap.ravel(), prepend=False))
    runs = np.diff(changes, prepend=0, append=width * height).tolist()
    box = {"left": mask.left, "top": mask.top, "width": width, "height": height}
    return {"rle": ", ".join(map(str, runs))} | {name: str(value) for name, value in box.items()}


def decode_cvat_mask(attributes: Mapping[str, str]) -> Mask:
    """Return the mask of a <mask>, or raise `InvalidDataError`."""
    box = [attributes.get(name, "").strip() for name in ("left", "top", "width", "height")]
    left, top, width, height = convert(box, tuple[int, int, int, int])
    runs = convert([run.strip() for run in attributes.get("rle", "").split(",")], list[int])
    if min(left, top, width, height) < 0 or max(left + width, top + height) > MAX_SIDE:
        raise InvalidDataError("its mask lies outside the picture")
    if min(runs) < 0 or sum(runs) != width * height:
        raise InvalidDataError("its mask's run lengths do not add up to its size")
    return Mask.from_bitmap(np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width), left, top)
