"""Follow one person, and each prosthesis that they wear, from frame to frame in constant memory."""

from collections import deque
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import torch

from limbwise.arrays import Box, Floats, Image
from limbwise.core.labels import BODY
from limbwise.core.mask import Mask
from limbwise.models.sam.appearance import Appearance, colours
from limbwise.models.sam.attention import Memory
from limbwise.models.sam.encoder import ImageEncoder
from limbwise.models.sam.flow import propagate_masks
from limbwise.models.sam.network import Answer, Embedding
from limbwise.models.sam.region import Region

_MARGIN = 1.4
_SECOND_LOOK = 1.3
_SEARCH_GROWTH, _WIDEST_SEARCH = 1.15, 2.2
_FEWEST_PIXELS = 16
_CARRIED_SCORE = 0.93
_CONTINUOUS = 0.3
"""A mask that shares this much with the last one goes on from it. Any other must prove who it is."""
_PROOF_LIKENESS, _PROOF_PRESENCE, _PROOF_QUALITY = 0.7, 2, 0.5
_UNLIKE, _CERTAIN = 0.5, 5
"""Even a mask that goes on is dropped if its colours are this unlike, unless SAM is this sure of it."""


@dataclass(frozen=True)
class PartMask:
    mask: Mask
    score: float
    colours: Floats
    answer: Answer | None = None
    """What SAM said, unless the mask was carried here by flow."""


@dataclass(frozen=True)
class TrackResult:
    """What a follower takes to be its person. It changes nothing until it is accepted."""

    parts: Mapping[str, PartMask]
    region: Region
    picture: Image
    embedding: Embedding | None
    edges: tuple[bool, ...]
    """Which of the frame's edges the body touches."""

    def without(self, taken: Mask) -> "TrackResult | None":
        """Give up pixels that are someone else's. If that is most of the body, it was them all along."""
        kept = {}
        for name, seen in self.parts.items():
            if answer := seen.answer:
                theirs = torch.from_numpy(self.region.cut_mask(taken, len(answer.logits))).to(answer.logits.device)
                answer = replace(answer, logits=answer.logits.masked_fill(theirs, -10))
            mask = self.region.logits_to_mask(answer.logits) if answer else seen.mask.without(taken)
            if mask.area > seen.mask.area / 2:
                kept[name] = replace(seen, mask=mask, answer=answer)
        return replace(self, parts=kept) if BODY in kept else None


class _Part:
    def __init__(self, picture: Image, mask: Mask) -> None:
        self.anchors: list[Memory] = []
        self.recent: deque[Memory] = deque(maxlen=15)
        self.appearance = Appearance(picture, mask)
        self.last, self.score = mask, 1.0

    def recognise(self, picture: Image, mask: Mask, answer: Answer) -> PartMask | None:
        if answer.presence <= 0 or mask.area < _FEWEST_PIXELS:
            return None
        seen = colours(picture, mask)
        likeness = self.appearance.likeness(seen)
        goes_on = mask.overlap_fraction(self.last) >= _CONTINUOUS and (
            likeness >= _UNLIKE or answer.presence >= _CERTAIN
        )
        proven = likeness >= _PROOF_LIKENESS and answer.presence >= _PROOF_PRESENCE and answer.quality >= _PROOF_QUALITY
        return PartMask(mask, answer.quality, seen, answer) if goes_on or proven else None


class MaskTracker:
    def __init__(self, viewer: ImageEncoder) -> None:
        self._viewer = viewer
        self._parts: dict[str, _Part] = {}
        self._box = np.zeros(4)
        self._motion = np.zeros(2)
        self._edges: tuple[bool, ...] = ()
        self._now = 0
        self._picture: Image | None = None
        """The last frame, if flow may go on from it."""
        self._carried = 0
        self._may_be_anywhere = False
        self.missed = 0
        """For how many frames in a row the person has not been seen."""

    def has_part(self, part: str) -> bool:
        return part in self._parts

    def colour_similarity(self, picture: Image, mask: Mask) -> float:
        return self._parts[BODY].appearance.likeness(colours(picture, mask))

    def add_anchor(self, picture: Image, masks: Mapping[str, Mask], around: Mask) -> None:
        """Learn parts from masks that are right, in any frame. `around` is the whole person there."""
        region, embedding = self._viewer.view(picture, around.box, _MARGIN)
        for name, mask in masks.items():
            bitmap = region.cut_mask(mask, self._viewer.setting.side)
            part = _Part(picture, mask)
            first = self._parts[name].anchors[:1] if name in self._parts else []
            part.anchors = [*first, self._viewer.sam.encode_anchor(embedding, bitmap, self._now)]
            self._parts[name] = part

    def reset_position(self, picture: Image, masks: Mapping[str, Mask]) -> None:
        """Say where these parts now are. The others are taken to be where they were last seen."""
        self._motion, self._edges, self.missed = np.zeros(2), (), 0
        self._may_be_anywhere = False
        self._picture, self._carried = picture if self._parts.keys() <= masks.keys() else None, 0
        for name, part in self._parts.items():
            part.last = masks.get(name, part.last)
        self._box = np.array(Mask.union([*masks.values(), *(part.last for part in self._parts.values())]).box, float)

    def next_region(self, picture: Image) -> Region | None:
        """Return where SAM will look first in the next frame, if it is sure to."""
        return None if self._may_carry else self._viewer.region(picture, *self._expected())

    @property
    def _may_carry(self) -> bool:
        return self._picture is not None and self._carried < self._viewer.setting.carried

    def _expected(self) -> tuple[Box, float]:
        margin = _MARGIN * min(_SEARCH_GROWTH**self.missed, _WIDEST_SEARCH)
        return tuple(self._box + np.tile(self._motion, 2)), margin

    def predict(self, picture: Image, parts: Collection[str]) -> TrackResult | None:
        """Look for the body and these parts in the next frame, all in one crop."""
        self._now += 1
        box, margin = self._expected()
        if self._may_carry and (sighting := self._carry(picture, parts, self._viewer.region(picture, box, margin))):
            return sighting
        region, embedding = self._viewer.view(picture, box, margin)
        body = self._find(BODY, picture, region, embedding)
        whole = Region.whole(picture)
        if body is None and self._may_be_anywhere:
            body = self._find(BODY, picture, *self._viewer.view(picture, whole.box, 1))
            if body:
                region, embedding = self._viewer.view(picture, body.mask.box, _MARGIN)
                body = self._find(BODY, picture, region, embedding)
        if body and np.greater(region.touched(body.mask), whole.touched(body.mask)).any():
            # They outran the crop. Remembering them cut off would teach SAM to leave that limb out for good.
            region, embedding = self._viewer.view(picture, body.mask.box, margin * _SECOND_LOOK)
            body = self._find(BODY, picture, region, embedding)
        if body is None:
            return None
        edges = whole.touched(body.mask)
        if self.missed and any(self._edges) and not any(np.logical_and(edges, self._edges)):
            return None  # Whoever went out at an edge comes back there.
        found = {BODY: body}
        for name in self._parts.keys() & set(parts) - {BODY}:
            seen = self._find(name, picture, region, embedding)
            if seen and _attached(seen.mask, body.mask):
                found[name] = seen
        return TrackResult(found, region, picture, embedding, edges)

    def _carry(self, picture: Image, parts: Collection[str], region: Region) -> TrackResult | None:
        assert self._picture is not None
        last = {name: part.last for name, part in self._parts.items() if name in (BODY, *parts) and part.last}
        left, top, right, bottom = self._box
        was = self._viewer.region(self._picture, (left, top, right, bottom), _MARGIN)
        masks = propagate_masks(self._picture, was, last, picture, region)
        if not (masks and masks[BODY]):
            return None
        found = {
            name: PartMask(mask, _CARRIED_SCORE * self._parts[name].score, colours(picture, mask))
            for name, mask in masks.items()
            if mask
        }
        return TrackResult(found, region, picture, None, Region.whole(picture).touched(masks[BODY]))

    def _find(self, name: str, picture: Image, region: Region, embedding: Embedding) -> PartMask | None:
        part, depth = self._parts[name], self._viewer.setting.depth
        answer = self._viewer.sam.track(embedding, part.anchors, list(part.recent), depth, self._now)[0]
        return part.recognise(picture, region.logits_to_mask(answer.logits), answer)

    def commit(self, sighting: TrackResult) -> None:
        for name, part in self._parts.items():
            seen = sighting.parts.get(name)
            part.last, part.score = (seen.mask, seen.score) if seen else (Mask(), 0)
            if seen and seen.answer and sighting.embedding:
                part.recent.appendleft(self._viewer.sam.encode_memory(sighting.embedding, seen.answer, self._now))
                part.appearance.update(seen.colours)
        self._picture, self._carried = sighting.picture, 0 if sighting.embedding else self._carried + 1
        box = np.array(Mask.union(seen.mask for seen in sighting.parts.values()).box, float)
        # The crop grows at once and shrinks slowly, so that it stays steady and keeps a half-hidden person whole.
        size, old_size = box[2:] - box[:2], self._box[2:] - self._box[:2]
        size = np.maximum(size, 0.85 * old_size + 0.15 * size)
        centre = (box[:2] + box[2:]) / 2
        moved = (centre - (self._box[:2] + self._box[2:]) / 2) / (1 + self.missed)
        self._box = np.concatenate([centre - size / 2, centre + size / 2])
        if self._may_be_anywhere:
            moved = np.zeros(2)
        self._motion, self._edges, self.missed = (self._motion + moved) / 2, sighting.edges, 0
        self._may_be_anywhere = False

    def skip_frames(self) -> None:
        """Frames were passed over, so the person may be anywhere in the next one, and must be recognised afresh."""
        self.mark_missed()
        self._motion, self._edges, self.missed = np.zeros(2), (), 1
        self._may_be_anywhere = True

    def mark_missed(self) -> None:
        """The person was not there. Nothing is remembered of such a frame, so a stranger cannot creep in."""
        self.missed, self._picture = self.missed + 1, None
        for part in self._parts.values():
            part.last = Mask()


def _attached(device: Mask, body: Mask) -> bool:
    """A prosthesis is close to its body, and is not that body."""
    gap = max(device.left - body.box[2], body.left - device.box[2], device.top - body.box[3], body.top - device.box[3])
    return gap < 0.25 * max(body.bitmap.shape) and device.iou(body) < 0.7
