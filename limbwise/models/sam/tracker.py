"""Track the masks of one person, and of each prosthesis that they wear, from frame to frame in constant memory."""

from collections import deque
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import torch

from limbwise.arrays import Box, Floats, Image
from limbwise.core.labels import BODY
from limbwise.core.mask import Mask
from limbwise.models.sam.appearance import Appearance, colour_histogram
from limbwise.models.sam.decoder import DecoderOutput, Embedding
from limbwise.models.sam.encoder import ImageEncoder
from limbwise.models.sam.flow import propagate_masks
from limbwise.models.sam.memory import MAX_RECENT_POINTERS, Memory
from limbwise.models.sam.region import Region

# The crop round the person. Margins are factors on the size of their box.
_MARGIN = 1.4
_RETRY_MARGIN_FACTOR = 1.3
_MARGIN_GROWTH_PER_MISS = 1.15
_MAX_MARGIN_GROWTH = 2.2
_BOX_SHRINK_RATE = 0.15

# A mask continues the track if it overlaps the last one, and either has similar colours or SAM is certain of it.
_MIN_CONTINUING_OVERLAP = 0.3
_MIN_CONTINUING_SIMILARITY = 0.5
_CERTAIN_OBJECT_LOGIT = 5

# Any other mask must pass all three of these to be taken for the same person.
_MIN_REIDENTIFIED_SIMILARITY = 0.7
_MIN_REIDENTIFIED_OBJECT_LOGIT = 2
_MIN_REIDENTIFIED_IOU = 0.5

_MIN_MASK_PIXELS = 16
_FLOW_SCORE_FACTOR = 0.93
_BACKGROUND_LOGIT = -10
_MAX_DEVICE_GAP = 0.25
"""Between a prosthesis's box and its body's, as a fraction of the body's longer side."""
_MAX_DEVICE_BODY_IOU = 0.7


@dataclass(frozen=True)
class PartMask:
    """The mask of a body or a prosthesis in one frame."""

    mask: Mask
    score: float
    histogram: Floats
    sam_output: DecoderOutput | None = None
    """None if the mask was propagated by optical flow."""


@dataclass(frozen=True)
class TrackResult:
    """What a tracker takes to be its person in one frame. It changes nothing until it is committed."""

    parts: Mapping[str, PartMask]
    region: Region
    picture: Image
    embedding: Embedding | None
    """None if the masks were propagated by optical flow."""
    frame_edges: tuple[bool, ...]
    """Which of the frame's edges the body touches."""

    def without(self, taken: Mask) -> "TrackResult | None":
        """Give up pixels that are someone else's. If that is most of the body, it was them all along: return None."""
        kept = {}
        for name, part in self.parts.items():
            if output := part.sam_output:
                is_taken = torch.from_numpy(self.region.cut_mask(taken, len(output.logits))).to(output.logits.device)
                output = replace(output, logits=output.logits.masked_fill(is_taken, _BACKGROUND_LOGIT))
                mask = self.region.logits_to_mask(output.logits)
            else:
                mask = part.mask.without(taken)
            if mask.area > part.mask.area / 2:
                kept[name] = replace(part, mask=mask, sam_output=output)
        return replace(self, parts=kept) if BODY in kept else None


class _PartState:
    """What is remembered of a body or a prosthesis."""

    def __init__(self, picture: Image, mask: Mask, anchors: list[Memory]) -> None:
        self.anchors = anchors
        self.recent: deque[Memory] = deque(maxlen=MAX_RECENT_POINTERS)
        self.appearance = Appearance(picture, mask)
        self.last_mask = mask
        self.last_score = 1.0

    def verify(self, picture: Image, mask: Mask, output: DecoderOutput) -> PartMask | None:
        """Return SAM's mask if it can be believed to be this part."""
        if output.object_logit <= 0 or mask.area < _MIN_MASK_PIXELS:
            return None
        histogram = colour_histogram(picture, mask)
        similarity = self.appearance.similarity(histogram)
        continues = mask.overlap_fraction(self.last_mask) >= _MIN_CONTINUING_OVERLAP and (
            similarity >= _MIN_CONTINUING_SIMILARITY or output.object_logit >= _CERTAIN_OBJECT_LOGIT
        )
        is_reidentified = (
            similarity >= _MIN_REIDENTIFIED_SIMILARITY
            and output.object_logit >= _MIN_REIDENTIFIED_OBJECT_LOGIT
            and output.predicted_iou >= _MIN_REIDENTIFIED_IOU
        )
        return PartMask(mask, output.predicted_iou, histogram, output) if continues or is_reidentified else None


class MaskTracker:
    """Tracks one person. For each frame, call `predict`, and then `commit` or `mark_missed`."""

    def __init__(self, encoder: ImageEncoder) -> None:
        self.missed = 0
        """For how many frames in a row the person has not been seen."""
        self._encoder = encoder
        self._parts: dict[str, _PartState] = {}
        self._time = 0
        self._box: Floats = np.zeros(4)
        self._velocity: Floats = np.zeros(2)
        self._frame_edges: tuple[bool, ...] = ()
        self._may_be_anywhere = False
        self._last_picture: Image | None = None
        """The last frame, if optical flow may go on from it."""
        self._flow_frames = 0

    def has_part(self, part: str) -> bool:
        """Return whether the body or a prosthesis has an anchor, and so can be tracked."""
        return part in self._parts

    def colour_similarity(self, picture: Image, mask: Mask) -> float:
        """Return how like the person's body the colours under a mask are, from 0 to 1."""
        return self._parts[BODY].appearance.similarity(colour_histogram(picture, mask))

    def add_anchor(self, picture: Image, masks: Mapping[str, Mask], person: Mask) -> None:
        """Learn parts from masks that are right, in any frame. Each part keeps its first anchor and its latest.

        `person` is the whole person's mask in that frame.
        """
        region, embedding = self._encoder.encode(picture, person.box, _MARGIN)
        for name, mask in masks.items():
            bitmap = region.cut_mask(mask, self._encoder.settings.input_side)
            first = self._parts[name].anchors[:1] if name in self._parts else []
            latest = self._encoder.sam.encode_anchor(embedding, bitmap, self._time)
            self._parts[name] = _PartState(picture, mask, [*first, latest])

    def reset_position(self, picture: Image, masks: Mapping[str, Mask]) -> None:
        """Say where these parts now are. The others are taken to be where they were last seen."""
        self._forget_motion()
        self.missed = 0
        self._may_be_anywhere = False
        self._last_picture = picture if self._parts.keys() <= masks.keys() else None
        self._flow_frames = 0
        for name, part in self._parts.items():
            part.last_mask = masks.get(name, part.last_mask)
        whole = Mask.union([*masks.values(), *(part.last_mask for part in self._parts.values())])
        self._box = np.array(whole.box, float)

    def next_region(self, picture: Image) -> Region | None:
        """Return the region that SAM will be shown first in the next frame, or None if flow may make that needless."""
        return None if self._may_use_flow else self._encoder.region(picture, *self._expected_box_and_margin())

    def predict(self, picture: Image, parts: Collection[str]) -> TrackResult | None:
        """Look for the body and these prostheses in the next frame, all in one crop."""
        self._time += 1
        if self._may_use_flow and (result := self._predict_by_flow(picture, parts)):
            return result
        body, region, embedding = self._search_for_body(picture)
        if body is None:
            return None
        frame_edges = Region.whole(picture).touched_edges(body.mask)
        if self.missed and any(self._frame_edges) and not any(np.logical_and(frame_edges, self._frame_edges)):
            return None  # Whoever went out at an edge comes back in there.
        found = {BODY: body}
        for name in (self._parts.keys() & set(parts)) - {BODY}:
            device = self._find_part(name, picture, region, embedding)
            if device and _is_attached(device.mask, body.mask):
                found[name] = device
        return TrackResult(found, region, picture, embedding, frame_edges)

    def commit(self, result: TrackResult) -> None:
        """Take a result to be right, and remember it."""
        for name, state in self._parts.items():
            part = result.parts.get(name)
            state.last_mask = part.mask if part else Mask()
            state.last_score = part.score if part else 0
            if part and part.sam_output and result.embedding:
                state.recent.appendleft(self._encoder.sam.encode_memory(result.embedding, part.sam_output, self._time))
                state.appearance.update(part.histogram)
        self._update_box(np.array(Mask.union(part.mask for part in result.parts.values()).box, float))
        self._last_picture = result.picture
        self._flow_frames = 0 if result.embedding else self._flow_frames + 1
        self._frame_edges = result.frame_edges
        self._may_be_anywhere = False
        self.missed = 0

    def mark_missed(self) -> None:
        """Say that the person was not there. Nothing is remembered of such a frame, so a stranger cannot creep in."""
        self.missed += 1
        self._last_picture = None
        for part in self._parts.values():
            part.last_mask = Mask()

    def skip_frames(self) -> None:
        """Say that frames were passed over. The person may be anywhere in the next, and must be recognised afresh."""
        self.mark_missed()
        self._forget_motion()
        self.missed = 1
        self._may_be_anywhere = True

    @property
    def _may_use_flow(self) -> bool:
        return self._last_picture is not None and self._flow_frames < self._encoder.settings.max_flow_frames

    def _forget_motion(self) -> None:
        self._velocity = np.zeros(2)
        self._frame_edges = ()

    def _expected_box_and_margin(self) -> tuple[Box, float]:
        left, top, right, bottom = self._box + np.tile(self._velocity, 2)
        return (left, top, right, bottom), _MARGIN * min(_MARGIN_GROWTH_PER_MISS**self.missed, _MAX_MARGIN_GROWTH)

    def _update_box(self, box: Floats) -> None:
        """Move to a new box. It grows at once and shrinks slowly, which keeps a half-hidden person whole."""
        size = box[2:] - box[:2]
        old_size = self._box[2:] - self._box[:2]
        size = np.maximum(size, (1 - _BOX_SHRINK_RATE) * old_size + _BOX_SHRINK_RATE * size)
        centre = (box[:2] + box[2:]) / 2
        old_centre = (self._box[:2] + self._box[2:]) / 2
        velocity = np.zeros(2) if self._may_be_anywhere else (centre - old_centre) / (1 + self.missed)
        self._velocity = (self._velocity + velocity) / 2
        self._box = np.concatenate([centre - size / 2, centre + size / 2])

    def _search_for_body(self, picture: Image) -> tuple[PartMask | None, Region, Embedding]:
        """Look where the person is expected, and again if they are elsewhere. Return the last crop too."""

        def look(box: Box, margin: float) -> tuple[PartMask | None, Region, Embedding]:
            region, embedding = self._encoder.encode(picture, box, margin)
            return self._find_part(BODY, picture, region, embedding), region, embedding

        whole = Region.whole(picture)
        box, margin = self._expected_box_and_margin()
        body, region, embedding = look(box, margin)
        if body is None and self._may_be_anywhere:
            body, region, embedding = look(whole.box, 1)
            if body:
                body, region, embedding = look(body.mask.box, _MARGIN)
        if body and np.greater(region.touched_edges(body.mask), whole.touched_edges(body.mask)).any():
            # They outran the crop. Remembering them cut off would teach SAM to leave that limb out for good.
            return look(body.mask.box, margin * _RETRY_MARGIN_FACTOR)
        return body, region, embedding

    def _find_part(self, name: str, picture: Image, region: Region, embedding: Embedding) -> PartMask | None:
        part = self._parts[name]
        depth = self._encoder.settings.memory_depth
        output = self._encoder.sam.track(embedding, part.anchors, list(part.recent), depth, self._time)[0]
        return part.verify(picture, region.logits_to_mask(output.logits), output)

    def _predict_by_flow(self, picture: Image, parts: Collection[str]) -> TrackResult | None:
        assert self._last_picture is not None
        last_masks = {
            name: part.last_mask for name, part in self._parts.items() if name in (BODY, *parts) and part.last_mask
        }
        left, top, right, bottom = self._box
        last_region = self._encoder.region(self._last_picture, (left, top, right, bottom), _MARGIN)
        region = self._encoder.region(picture, *self._expected_box_and_margin())
        masks = propagate_masks(self._last_picture, last_region, last_masks, picture, region)
        if not (masks and masks[BODY]):
            return None
        found = {
            name: PartMask(mask, _FLOW_SCORE_FACTOR * self._parts[name].last_score, colour_histogram(picture, mask))
            for name, mask in masks.items()
            if mask
        }
        return TrackResult(found, region, picture, None, Region.whole(picture).touched_edges(masks[BODY]))


def _is_attached(device: Mask, body: Mask) -> bool:
    """Return whether a prosthesis's mask is close to its body's, without being the body's."""
    gap = max(device.left - body.box[2], body.left - device.box[2], device.top - body.box[3], body.top - device.box[3])
    return gap < _MAX_DEVICE_GAP * max(body.bitmap.shape) and device.iou(body) < _MAX_DEVICE_BODY_IOU
