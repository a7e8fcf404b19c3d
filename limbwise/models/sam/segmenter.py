"""A mask from clicks or a box, at high resolution."""

from collections import deque
from collections.abc import Hashable, Sequence

import cv2
import numpy as np

from limbwise.arrays import Box, Image
from limbwise.core.labels import Click, Prompt
from limbwise.core.mask import Mask
from limbwise.models.sam.network import BACKGROUND, BOTTOM_RIGHT, NATIVE_SIZE, OBJECT, TOP_LEFT, Answer, Embedding, Sam
from limbwise.models.sam.region import Region

_MARGIN = 1.6
_CROP_SIZE = 768
_KEPT = 4
"""Embeddings are up to 16 MB each."""
_ENOUGH_DETAIL = 2.5
"""A box reuses a region with up to this many times the area that it would have chosen."""


class Segmenter:
    """The embedding is nearly all of the cost, so the last few are kept, and serve every prompt that they cover."""

    def __init__(self, sam: Sam) -> None:
        self.sam = sam
        self._embedded: deque[tuple[Hashable, Region, Embedding]] = deque(maxlen=_KEPT)
        self.embeddings_made = 0

    def segment(
        self, key: Hashable, picture: Image, prompt: Prompt, near: Mask, earlier: Mask, device: bool = False
    ) -> tuple[Mask, float]:
        """Return a mask and its score.

        `key` names the frame. `near` is the person as far as known, `earlier` is the mask that the clicks correct,
        and `device` says that a prosthesis is meant.
        """
        region, embedding = self._embedding(key, picture, prompt, near)
        clicks = [*prompt.clicks, *(_inner_clicks(earlier, prompt.clicks) if earlier else ())]
        markers = [(*region.to_fractions(c.x, c.y), OBJECT if c.positive else BACKGROUND) for c in clicks]
        if prompt.box:
            left, top, right, bottom = (value - 0.5 for value in prompt.box)
            markers[:0] = [
                (*region.to_fractions(left, top), TOP_LEFT),
                (*region.to_fractions(right, bottom), BOTTOM_RIGHT),
            ]
        before = region.cut_mask(earlier, embedding.fine.shape[-1]) if earlier else None
        answers = self.sam.segment(embedding, markers, before, several=len(markers) == 1)
        readings = [(region.logits_to_mask(answer.logits), answer) for answer in answers]
        mask, answer = _device_reading(readings, near) if device else _person_reading(readings)
        return mask, answer.quality

    def _embedding(self, key: Hashable, picture: Image, prompt: Prompt, near: Mask) -> tuple[Region, Embedding]:
        boxes: list[Box] = [box for box in (prompt.box, near.box if near else None) if box]
        has_extent = bool(boxes)
        boxes += [(round(c.x), round(c.y), round(c.x) + 1, round(c.y) + 1) for c in prompt.clicks]
        corners = np.clip(np.array(boxes), 0, picture.shape[1::-1] * 2)
        needed: Box = (*corners[:, :2].min(0), *corners[:, 2:].max(0))
        wanted = Region.around(needed, _MARGIN, picture) if has_extent else Region.whole(picture)
        for known, region, embedding in self._embedded:
            sharp = prompt.box is None or np.prod(region.size) <= _ENOUGH_DETAIL * np.prod(wanted.size)
            if known == key and (region.holds(needed) and sharp if has_extent else region == wanted):
                return region, embedding
        self.embeddings_made += 1
        side = _CROP_SIZE if has_extent else NATIVE_SIZE
        self._embedded.appendleft((key, wanted, self.sam.embed(wanted.cut(picture, side))))
        return self._embedded[0][1:]


def _person_reading(readings: list[tuple[Mask, Answer]]) -> tuple[Mask, Answer]:
    """One click may mean a sleeve, a coat or a person. Take the largest reading that SAM half believes."""
    believed = [reading for reading in readings if reading[1].quality >= 0.5 * readings[0][1].quality]
    return max(believed, key=lambda reading: reading[0].area, default=readings[0])


def _device_reading(readings: list[tuple[Mask, Answer]], person: Mask) -> tuple[Mask, Answer]:
    """Take the best reading that is not most of the person."""
    return next((reading for reading in readings if reading[0].area < 0.4 * person.area), readings[0])


def _inner_clicks(mask: Mask, clicks: Sequence[Click]) -> list[Click]:
    """Return clicks that hold on to a mask being corrected: its deepest points, away from what is being removed."""
    depth = cv2.distanceTransform(np.pad(mask.bitmap, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1].copy()
    reach = max(depth.shape) // 5 + 1
    for click in clicks:
        if not click.positive:
            cv2.circle(depth, (round(click.x) - mask.left, round(click.y) - mask.top), reach, (0,), cv2.FILLED)
    inner = []
    for _ in range(3):
        _, deepest, _, (x, y) = cv2.minMaxLoc(depth)
        if deepest > 1:
            inner.append(Click(x + mask.left, y + mask.top))
            cv2.circle(depth, (x, y), reach, (0,), cv2.FILLED)
    return inner
