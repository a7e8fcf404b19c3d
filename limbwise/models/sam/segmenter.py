"""Segment a person or a prosthesis in one frame, from clicks or a box, at high resolution."""

from collections import deque
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from limbwise.arrays import Box, Image
from limbwise.core.labels import Click, Prompt
from limbwise.core.mask import Mask
from limbwise.models.sam.decoder import BACKGROUND, BOTTOM_RIGHT, OBJECT, TOP_LEFT, Embedding, PromptPoint
from limbwise.models.sam.network import NATIVE_SIZE, Sam
from limbwise.models.sam.region import Region

CROP_SIDE = 768
_CROP_MARGIN = 1.6
_CACHED_EMBEDDINGS = 4
"""Each takes up to 16 MB."""
_MAX_REUSED_AREA_RATIO = 2.5
"""A box reuses a cached region with up to this many times the area that it would have chosen."""
_MIN_RELATIVE_SCORE = 0.5
_MAX_DEVICE_FRACTION = 0.4
"""A prosthesis is smaller than this fraction of its person."""
_HOLDING_CLICKS = 3
_HOLDING_CLICK_SPACING = 5
"""They keep apart by the mask's longer side divided by this."""


class _Candidate(NamedTuple):
    mask: Mask
    score: float


class Segmenter:
    """Answers prompts. Embedding is nearly all of the cost, so the last few embeddings serve any prompt they cover."""

    def __init__(self, sam: Sam) -> None:
        self.sam = sam
        self.embeddings_made = 0
        self._cache: deque[tuple[Hashable, Region, Embedding]] = deque(maxlen=_CACHED_EMBEDDINGS)

    def segment(
        self,
        key: Hashable,
        picture: Image,
        prompt: Prompt,
        person: Mask,
        previous: Mask,
        *,
        device: bool = False,
        side: int = CROP_SIDE,
    ) -> tuple[Mask, float]:
        """Return a mask and its score.

        `key` names the frame. `person` is the person's mask as far as it is known, and `previous` is the mask that
        the clicks correct. Either may be empty. `device` says that a prosthesis is meant. SAM sees a crop at `side`
        pixels each way.
        """
        region, embedding = self._embed(key, picture, prompt, person, side)
        points = _prompt_points(prompt, previous, region)
        previous_bitmap = region.cut_mask(previous, embedding.fine.shape[-1]) if previous else None
        outputs = self.sam.segment(embedding, points, previous_bitmap, multimask=len(points) == 1)
        candidates = [_Candidate(region.logits_to_mask(output.logits), output.predicted_iou) for output in outputs]
        return _choose_device(candidates, person) if device else _choose_person(candidates)

    def prepare(self, key: Hashable, picture: Image, person: Mask) -> None:
        """Embed what a click on this person would need or, if their mask is empty, a click on someone new."""
        self._embed(key, picture, Prompt(), person, CROP_SIDE)

    def _embed(
        self, key: Hashable, picture: Image, prompt: Prompt, person: Mask, side: int
    ) -> tuple[Region, Embedding]:
        """Embed a crop round the prompt and the person or, with only clicks to go by, the whole frame."""
        needed = _extent(picture, prompt, person)
        wanted = Region.around(needed, _CROP_MARGIN, picture) if needed else Region.whole(picture)

        def will_do(region: Region) -> bool:
            if needed is None:
                return region == wanted
            has_detail = prompt.box is None or np.prod(region.size) <= _MAX_REUSED_AREA_RATIO * np.prod(wanted.size)
            return region.contains(needed) and bool(has_detail)

        for cached_key, region, embedding in self._cache:
            if cached_key == (key, side) and will_do(region):
                return region, embedding
        embedding = self.sam.embed(wanted.cut(picture, side if needed else NATIVE_SIZE))
        self.embeddings_made += 1
        self._cache.appendleft(((key, side), wanted, embedding))
        return wanted, embedding


def _extent(picture: Image, prompt: Prompt, person: Mask) -> Box | None:
    """Return the box round the prompt and the person, within the picture, or None if there are only clicks."""
    boxes: list[Box] = []
    if prompt.box:
        boxes.append(prompt.box)
    if person:
        boxes.append(person.box)
    if not boxes:
        return None
    boxes += [(round(click.x), round(click.y), round(click.x) + 1, round(click.y) + 1) for click in prompt.clicks]
    height, width = picture.shape[:2]
    corners = np.clip(np.array(boxes), 0, (width, height, width, height))
    left, top = corners[:, :2].min(0)
    right, bottom = corners[:, 2:].max(0)
    return left, top, right, bottom


def _prompt_points(prompt: Prompt, previous: Mask, region: Region) -> list[PromptPoint]:
    points: list[PromptPoint] = []
    if prompt.box:
        left, top, right, bottom = (edge - 0.5 for edge in prompt.box)
        points += [(*region.to_fractions(left, top), TOP_LEFT), (*region.to_fractions(right, bottom), BOTTOM_RIGHT)]
    clicks = list(prompt.clicks)
    if previous:
        clicks += click_deepest(previous, prompt.clicks)
    points += [(*region.to_fractions(click.x, click.y), OBJECT if click.positive else BACKGROUND) for click in clicks]
    return points


def _choose_person(candidates: list[_Candidate]) -> _Candidate:
    """Take the largest mask with a fair score, since one click may mean a sleeve, a coat or a person."""
    best = candidates[0]
    plausible = [candidate for candidate in candidates if candidate.score >= _MIN_RELATIVE_SCORE * best.score]
    return max(plausible, key=lambda candidate: candidate.mask.area, default=best)


def _choose_device(candidates: list[_Candidate], person: Mask) -> _Candidate:
    """Take the best mask that is not most of the person."""
    small = (candidate for candidate in candidates if candidate.mask.area < _MAX_DEVICE_FRACTION * person.area)
    return next(small, candidates[0])


def click_deepest(mask: Mask, clicks: Sequence[Click] = ()) -> list[Click]:
    """Return clicks that keep a mask as it is corrected: its deepest points, away from what is being removed."""
    depth = cv2.distanceTransform(np.pad(mask.bitmap, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1].copy()
    radius = max(depth.shape) // _HOLDING_CLICK_SPACING + 1
    for click in clicks:
        if not click.positive:
            cv2.circle(depth, (round(click.x) - mask.left, round(click.y) - mask.top), radius, (0,), cv2.FILLED)
    holding = []
    for _ in range(_HOLDING_CLICKS):
        _, deepest, _, (x, y) = cv2.minMaxLoc(depth)
        if deepest > 1:
            holding.append(Click(x + mask.left, y + mask.top))
            cv2.circle(depth, (x, y), radius, (0,), cv2.FILLED)
    return holding
