"""Track the masks of one person, and of each prosthesis that they wear, from frame to frame in constant memory."""

from collections import deque
from collections.abc import Collection, Generator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import torch

from limbwise.arrays import Box, Image
from limbwise.core.labels import BODY
from limbwise.core.mask import Mask
from limbwise.models.sam.appearance import Appearance, colour_histogram
from limbwise.models.sam.decoder import DecoderOutput
from limbwise.models.sam.encoder import ImageEncoder, Sight
from limbwise.models.sam.memory import MAX_RECENT_POINTERS, Memory
from limbwise.models.sam.position import Position
from limbwise.models.sam.region import Region
from limbwise.models.sam.span import Span

# The crop round the person. Margins are factors on the size of their box.
_MARGIN = 1.4
_RETRY_MARGIN_FACTOR = 1.3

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
    sam_output: DecoderOutput | None = None
    """None if the mask was carried by optical flow."""


@dataclass(frozen=True)
class TrackResult:
    """What a tracker takes to be its person in one frame. It changes nothing until it is committed."""

    parts: Mapping[str, PartMask]
    sight: Sight | None
    """None if the masks were carried by optical flow."""
    frame_edges: tuple[bool, ...]
    """Which of the frame's edges the body touches."""

    def without(self, taken: Mask) -> "TrackResult | None":
        """Give up pixels that are someone else's. If that is most of the body, it was them all along: return None."""
        kept = {}
        for name, part in self.parts.items():
            if (output := part.sam_output) and self.sight:
                region = self.sight.region
                is_taken = torch.from_numpy(region.cut_mask(taken, len(output.logits))).to(output.logits.device)
                output = replace(output, logits=output.logits.masked_fill(is_taken, _BACKGROUND_LOGIT))
                mask = region.logits_to_mask(output.logits)
            else:
                mask = part.mask.without(taken)
            if mask.area > part.mask.area / 2:
                kept[name] = replace(part, mask=mask, sam_output=output)
        return replace(self, parts=kept) if BODY in kept else None


class _Anchor:
    """A mask that is known to be right. It is encoded when first needed, which many never are."""

    def __init__(self, picture: Image, mask: Mask, person: Box, time: int) -> None:
        self._unencoded: tuple[Image, Mask, Box, int] | None = picture, mask, person, time
        self._memory: Memory

    def recall(self, encoder: ImageEncoder) -> Memory:
        if self._unencoded:
            picture, mask, person, time = self._unencoded
            sight = encoder.encode(picture, person, _MARGIN)
            bitmap = sight.region.cut_mask(mask, encoder.settings.input_side)
            self._memory = encoder.sam.encode_anchor(sight.embedding, bitmap, time)
            self._unencoded = None
        return self._memory


class _PartState:
    """What is remembered of a body or a prosthesis."""

    def __init__(self, picture: Image, mask: Mask, anchors: list[_Anchor]) -> None:
        self.anchors = anchors
        self.recent: deque[Memory] = deque(maxlen=MAX_RECENT_POINTERS)
        self.appearance = Appearance(picture, mask)
        self.last_score = 1.0

    def verify(self, picture: Image, mask: Mask, output: DecoderOutput, expected: Mask) -> PartMask | None:
        """Return SAM's mask if it can be believed to be this part. `expected` is where that was last known to be."""
        if output.object_logit <= 0 or mask.area < _MIN_MASK_PIXELS:
            return None
        similarity = self.appearance.similarity(colour_histogram(picture, mask))
        continues = mask.overlap_fraction(expected) >= _MIN_CONTINUING_OVERLAP and (
            similarity >= _MIN_CONTINUING_SIMILARITY or output.object_logit >= _CERTAIN_OBJECT_LOGIT
        )
        is_reidentified = (
            similarity >= _MIN_REIDENTIFIED_SIMILARITY
            and output.object_logit >= _MIN_REIDENTIFIED_OBJECT_LOGIT
            and output.predicted_iou >= _MIN_REIDENTIFIED_IOU
        )
        return PartMask(mask, output.predicted_iou, output) if continues or is_reidentified else None


class MaskTracker:
    """Tracks one person. SAM sees only key frames, and optical flow carries the masks through those between.

    For each frame, call `carry` or `predict`, and then `commit` or `mark_missed`. A frame that was predicted is a key
    frame: `settle` then gives the final masks of those that were carried before it, or `rewind` goes back to them.
    """

    def __init__(self, encoder: ImageEncoder) -> None:
        self._encoder = encoder
        self._parts: dict[str, _PartState] = {}
        self._time = 0
        """How many frames SAM has been asked about."""
        self._position = Position()
        self._key_position = self._position
        self._key_picture: Image | None = None
        self._span: Span | None = None
        """The frames since the last key frame, if any were carried."""

    @property
    def missed(self) -> int:
        """For how many frames in a row the person has not been seen."""
        return self._position.missed

    @property
    def parts_in_view(self) -> set[str]:
        """The parts that it would carry into the next frame."""
        return set(self._position.masks)

    def has_part(self, part: str) -> bool:
        """Return whether the body or a prosthesis has an anchor, and so can be tracked."""
        return part in self._parts

    def colour_similarity(self, picture: Image, mask: Mask) -> float:
        """Return how like the person's body the colours under a mask are, from 0 to 1."""
        return self._parts[BODY].appearance.similarity(colour_histogram(picture, mask))

    def continues(self, body: Mask) -> bool:
        """Return whether a mask lies where the person was in the frame before."""
        return body.overlap_fraction(self._position.masks.get(BODY, Mask())) >= _MIN_CONTINUING_OVERLAP

    def add_anchor(self, picture: Image, masks: Mapping[str, Mask], person: Mask) -> None:
        """Learn parts from masks that are right, in any frame. Each part keeps its first anchor and its latest.

        `person` is the whole person's mask in that frame.
        """
        for name, mask in masks.items():
            first = self._parts[name].anchors[:1] if name in self._parts else []
            self._parts[name] = _PartState(picture, mask, [*first, _Anchor(picture, mask, person.box, self._time)])
        self._position = replace(self._position, masks={**self._position.masks, **masks})

    def reset_position(self, masks: Mapping[str, Mask]) -> None:
        """Say where these parts now are. The others are taken to be where they were last seen."""
        known = {**self._position.masks, **masks}
        person = Mask.union(known.values())
        self._position = Position({name: mask for name, mask in known.items() if name in self._parts}, person.box)

    def start_span(self, picture: Image) -> None:
        """Make the frame that was last committed or missed the key frame from which masks are carried on."""
        self._key_position = self._position
        self._key_picture = picture
        self._span = None

    def rewind(self) -> None:
        """Forget the frames since the last key frame, so that they can be done again."""
        self._position = self._key_position
        self._span = None

    def next_region(self, picture: Image) -> Region:
        """Return the region that `predict` will show SAM first in the next frame."""
        return self._encoder.region(picture, self._position.expected_box, _MARGIN * self._position.doubt)

    def carry(self, picture: Image) -> TrackResult | None:
        """Carry the key frame's masks into the next frame, for now. Return None if flow cannot be trusted with that."""
        if self._span is None:
            assert self._key_picture is not None
            masks = self._position.masks
            region = Region.around(self._position.expected_box, _MARGIN, self._key_picture)
            self._span = Span(self._key_picture, region.centre_on(Mask.union(masks.values()).box, picture), masks)
        self._span.add(picture, self._position.expected_box)
        carried = self._span.carry_forwards()
        if not carried:
            return None
        parts = {name: PartMask(mask, self._parts[name].last_score) for name, mask in carried.items()}
        return TrackResult(parts, None, Region.whole(picture).touched_edges(carried[BODY]))

    def predict(self, picture: Image, parts: Collection[str]) -> TrackResult | None:
        """Look for the body and these prostheses in the next frame, all in one crop."""
        self._time += 1
        body, sight = self._search_for_body(picture)
        if body is None:
            return None
        frame_edges = Region.whole(picture).touched_edges(body.mask)
        left_at = self._position.frame_edges
        if self.missed and any(left_at) and not any(np.logical_and(frame_edges, left_at)):
            return None  # Whoever went out at an edge comes back in there.
        devices = self._find_devices(parts, body.mask, sight, self._position.masks)
        return TrackResult({BODY: body, **devices}, sight, frame_edges)

    def commit(self, result: TrackResult) -> None:
        """Take a result to be right, and remember it."""
        for name, part in result.parts.items():
            if part.sam_output and (sight := result.sight):
                state = self._parts[name]
                state.recent.appendleft(self._encoder.sam.encode_memory(sight.embedding, part.sam_output, self._time))
                state.appearance.update(colour_histogram(sight.picture, part.mask))
                state.last_score = part.score
        self._position = self._position.move_to(_strip_scores(result.parts), result.frame_edges)

    def mark_missed(self) -> None:
        """Say that the person was not there. Nothing is remembered of such a frame, so a stranger cannot creep in."""
        self._position = replace(self._position, masks={}, missed=self.missed + 1)

    def skip_frames(self) -> None:
        """Say that frames were passed over. The person may be anywhere in the next, and must be recognised afresh."""
        self._position = Position(box=self._position.box, missed=1, may_be_anywhere=True)

    def settle(self, picture: Image, count: int, finest: int) -> Generator[None, None, list[dict[str, PartMask]]]:
        """Return the masks of the `count` frames that were carried before the key frame that was just committed.

        Each is carried from both sides. Where that is not good enough, SAM looks at the middle frame, and each half is
        done in the same way, down to key frames that are `finest` apart. It yields each time before SAM looks.
        """
        span = self._span
        assert span
        if len(span.pictures) < count + 2:
            span.add(picture, Mask.union(self._position.masks.values()).box)
        before = self._key_position.masks
        return (yield from self._fill(span, range(1, count + 1), before, self._position.masks, finest))

    def _fill(
        self, span: Span, frames: range, before: Mapping[str, Mask], after: Mapping[str, Mask], finest: int
    ) -> Generator[None, None, list[dict[str, PartMask]]]:
        if not frames:
            return []
        middle = frames[len(frames) // 2]
        if before and before.keys() == after.keys():
            fused = span.interpolate(frames, before, after)
            expected = fused.masks[frames.index(middle)]
            is_good = fused.error <= self._encoder.settings.max_flow_error or len(frames) < finest
            if is_good and all(all(masks.values()) for masks in fused.masks):
                scores = {name: _FLOW_SCORE_FACTOR * self._parts[name].last_score for name in before}
                return [{name: PartMask(mask, scores[name]) for name, mask in masks.items()} for masks in fused.masks]
            expected = {name: mask or before[name] for name, mask in expected.items()}
        else:
            expected = {**after, **before}
        yield
        seen = self._look_between(span.pictures[middle], expected) if expected else {}
        earlier = yield from self._fill(span, range(frames.start, middle), before, _strip_scores(seen), finest)
        later = yield from self._fill(span, range(middle + 1, frames.stop), _strip_scores(seen), after, finest)
        return [*earlier, seen, *later]

    def _look_between(self, picture: Image, expected: Mapping[str, Mask]) -> dict[str, PartMask]:
        """Find the parts in a frame between two key frames. It is not remembered."""
        sight = self._encoder.encode(picture, Mask.union(expected.values()).box, _MARGIN)
        body = self._find_part(BODY, sight, expected)
        if body and sight.cuts_off(body.mask):
            sight = self._encoder.encode(picture, body.mask.box, _MARGIN * _RETRY_MARGIN_FACTOR)
            body = self._find_part(BODY, sight, expected)
        return {BODY: body, **self._find_devices(expected, body.mask, sight, expected)} if body else {}

    def _search_for_body(self, picture: Image) -> tuple[PartMask | None, Sight]:
        """Look where the person is expected, and again if they are elsewhere. Return the last crop too."""

        def search(box: Box, margin: float) -> tuple[PartMask | None, Sight]:
            sight = self._encoder.encode(picture, box, margin)
            return self._find_part(BODY, sight, self._position.masks), sight

        margin = _MARGIN * self._position.doubt
        body, sight = search(self._position.expected_box, margin)
        if body is None and self._position.may_be_anywhere:
            body, sight = search(Region.whole(picture).box, 1)
            if body:
                body, sight = search(body.mask.box, _MARGIN)
        if body and sight.cuts_off(body.mask):
            # They outran the crop. Remembering them cut off would teach SAM to leave that limb out for good.
            return search(body.mask.box, margin * _RETRY_MARGIN_FACTOR)
        return body, sight

    def _find_devices(
        self, parts: Collection[str], body: Mask, sight: Sight, expected: Mapping[str, Mask]
    ) -> dict[str, PartMask]:
        found = {name: self._find_part(name, sight, expected) for name in self._parts if name in parts and name != BODY}
        return {name: device for name, device in found.items() if device and _is_attached(device.mask, body)}

    def _find_part(self, name: str, sight: Sight, expected: Mapping[str, Mask]) -> PartMask | None:
        part = self._parts[name]
        anchors = [anchor.recall(self._encoder) for anchor in part.anchors]
        depth = self._encoder.settings.memory_depth
        output = self._encoder.sam.track(sight.embedding, anchors, list(part.recent), depth, self._time)[0]
        mask = sight.region.logits_to_mask(output.logits)
        return part.verify(sight.picture, mask, output, expected.get(name, Mask()))


def _strip_scores(parts: Mapping[str, PartMask]) -> dict[str, Mask]:
    return {name: part.mask for name, part in parts.items()}


def _is_attached(device: Mask, body: Mask) -> bool:
    """Return whether a prosthesis's mask is close to its body's, without being the body's."""
    gap = max(device.left - body.box[2], body.left - device.box[2], device.top - body.box[3], body.top - device.box[3])
    return gap < _MAX_DEVICE_GAP * max(body.bitmap.shape) and device.iou(body) < _MAX_DEVICE_BODY_IOU
