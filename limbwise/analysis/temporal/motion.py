"""How the picture of one person moves from each frame to the next, by dense optical flow."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol, Self

import cv2
import numpy as np

from limbwise.arrays import Box, Floats, Image
from limbwise.video.flow import measure_flow, sample

_PATCH_PIXELS = 192
_FLOW_PIXELS = 128
"""The person's size in a patch, and in the pictures that flow is measured on. More gives no better flow."""
_PATCH_MARGIN = 0.25
_FLOW_MARGIN = 0.08
"""The room round their box, as fractions of their size."""
_MIN_FLOW_SIDE = 32


class Motion(Protocol):
    """Tells where things in one frame are in the next. Frames are counted from the start of a stretch."""

    def carry(self, frame: int, places: Floats, step: int) -> Floats:
        """Return where these places (N x 2, in pixels) are one frame later, or with a `step` of -1, earlier."""


@dataclass(frozen=True)
class _FlowField:
    vectors: Floats
    corner: Floats
    scale: float

    def carry(self, places: Floats) -> Floats:
        lookup = ((np.nan_to_num(places) - self.corner) * self.scale).astype(np.float32)
        return np.asarray(places + sample(self.vectors, lookup[None])[0] / self.scale)


@dataclass(frozen=True, eq=False)
class Patch:
    """A small grey picture of a person in one frame. It keeps the flow that has been measured from it."""

    grey: Image
    corner: Floats
    """Where its first pixel lies in the frame."""
    scale: Floats
    box: Box
    flows: dict[Box, dict[int, _FlowField]] = field(default_factory=dict)
    """By the person's box in the neighbouring frame, and then by the step to that frame."""

    @classmethod
    def cut(cls, picture: Image, box: Box) -> Self:
        corners = np.reshape(box, (2, 2))
        size = max(float(np.ptp(corners, axis=0).max()), 1)
        limits = np.array(picture.shape[1::-1])
        near = np.clip(corners[0] - _PATCH_MARGIN * size, 0, limits - 1).astype(int)
        far = np.clip(corners[1] + _PATCH_MARGIN * size, near + 1, limits).astype(int)
        grey = cv2.cvtColor(picture[near[1] : far[1], near[0] : far[0]], cv2.COLOR_RGB2GRAY)
        shape = np.ceil((far - near) * min(_PATCH_PIXELS / size, 1)).astype(int)
        scale = shape / (far - near)
        small = np.asarray(cv2.resize(grey, shape.tolist(), interpolation=cv2.INTER_AREA), np.uint8)
        return cls(small, near + 0.5 / scale - 0.5, scale, box)

    def resample(self, corner: Floats, scale: float, shape: Sequence[int]) -> Image:
        """Return the window of the frame that starts at `corner`, at this scale."""
        matrix = np.column_stack([np.diag(self.scale / scale), (corner - self.corner) * self.scale])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(self.grey, matrix, shape, None, flags, cv2.BORDER_REPLICATE), np.uint8)


class ImageMotion:
    """The `Motion` of consecutive patches. Flow is measured when it is first asked for."""

    def __init__(self, patches: Sequence[Patch]) -> None:
        self._patches = patches

    def carry(self, frame: int, places: Floats, step: int) -> Floats:
        """Return where these places (N x 2, in pixels) are in the neighbouring frame."""
        patch, neighbour = self._patches[frame], self._patches[frame + step]
        known = patch.flows.setdefault(neighbour.box, {})
        if step not in known:
            known[step] = self._measure(patch, neighbour)
        return known[step].carry(places)

    def _measure(self, first: Patch, second: Patch) -> _FlowField:
        corners = np.reshape([first.box, second.box], (4, 2))
        extent = np.ptp(corners, axis=0)
        size = max(float(extent.max()), 1)
        scale = _FLOW_PIXELS / size
        shape = np.maximum((extent + 2 * _FLOW_MARGIN * size) * scale, _MIN_FLOW_SIDE).astype(int)
        corner = corners.min(0) + (extent - shape / scale) / 2
        before, after = (patch.resample(corner, scale, shape.tolist()) for patch in (first, second))
        return _FlowField(measure_flow(before, after), corner, scale)
