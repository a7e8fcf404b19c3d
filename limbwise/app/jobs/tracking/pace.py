"""How often each model runs. That goes by the seconds of action, so a high frame rate costs little more."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np

from limbwise.app.jobs.runtime.settings import Quality
from limbwise.arrays import Image
from limbwise.core.mask import Mask


class _Rates(NamedTuple):
    """Runs in each second, of the keypoint model and then of SAM."""

    keypoints: float
    still: float
    """The keypoint model's least, for someone who hardly moves."""
    thin: float
    """For a prosthesis's outline, or a mask with a part as thin as a pylon. Flow loses those."""
    touching: float
    missing: float
    alone: float


_RATES = {
    Quality.DRAFT: _Rates(keypoints=10, still=5, thin=10, touching=10, missing=3.5, alone=1.25),
    Quality.FAST: _Rates(keypoints=30, still=14.5, thin=30, touching=15, missing=7.5, alone=2.5),
}
"""At the other qualities, both models see every frame."""
_MAX_WAITING_BYTES = 256 << 20
"""The pictures of the frames since the last key frame are kept."""

# As fractions of the longer side of a person's mask.
_TOUCHING_DISTANCE = 0.03
_THIN_WIDTH = 0.025
_MIN_THIN_LENGTH = 0.12


@dataclass(frozen=True)
class Pace:
    """The most frames from one run of a model to the next. SAM's gaps are multiples of the keypoint model's."""

    keypoint_gap: int = 1
    still_gap: int = 1
    finest_gap: int = 1
    touching_gap: int = 1
    missing_gap: int = 1
    longest_gap: int = 1

    @classmethod
    def choose(cls, quality: Quality, fps: float) -> Self:
        if quality not in _RATES:
            return cls()
        keypoint_rate, still_rate, *sam_rates = _RATES[quality]
        gap = max(round(fps / keypoint_rate), 1)
        return cls(gap, max(int(fps / still_rate), gap), *(gap * max(round(fps / rate / gap), 1) for rate in sam_rates))

    def choose_gap(self, body: Mask, others: Sequence[Mask], picture: Image, *, has_device: bool) -> int:
        """Return how many frames after this key frame SAM is to see the person again."""
        if not body:
            gap = self.missing_gap
        elif has_device or _has_thin_part(body):
            gap = self.finest_gap
        else:
            gap = self.limit_gap(body, others)
        return min(gap, max(_MAX_WAITING_BYTES // picture.nbytes, 1))

    def limit_gap(self, body: Mask, others: Sequence[Mask]) -> int:
        """Return the longest gap that a frame's neighbours allow."""
        return self.touching_gap if body and _is_touching(body, others) else self.longest_gap


def _is_touching(body: Mask, others: Sequence[Mask]) -> bool:
    reach = round(_TOUCHING_DISTANCE * max(body.bitmap.shape))
    left, top, right, bottom = body.box
    window = left - reach, top - reach, right + reach, bottom + reach
    near = [bitmap for other in others if (bitmap := other.crop_bitmap(window)).any()]
    if not near:
        return False
    grown = cv2.dilate(body.crop_bitmap(window).view(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8))
    return any(grown[bitmap].any() for bitmap in near)


def _has_thin_part(body: Mask) -> bool:
    """Return whether a mask has a long piece that is thinner than any limb, such as a pylon, a blade or a crutch."""
    size = max(body.bitmap.shape)
    width = round(_THIN_WIDTH * size / 2) * 2 + 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
    thin = cv2.morphologyEx(np.pad(body.bitmap, 1).view(np.uint8), cv2.MORPH_TOPHAT, disc)
    extents = cv2.connectedComponentsWithStats(thin)[2][1:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]]
    return bool((np.linalg.norm(extents, axis=1) > _MIN_THIN_LENGTH * size).any())
