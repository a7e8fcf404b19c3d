"""Follow one track's masks in one direction, starting afresh at each frame that a person labelled or prompted."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass

from limbwise.app.jobs.inference.keypoint_batcher import KeypointBatcher
from limbwise.app.jobs.inference.proposer import (
    Framing,
    MaskedPerson,
    build_outline,
    list_stated_prostheses,
    masks_by_part,
)
from limbwise.app.jobs.inference.video_context import VideoContext
from limbwise.app.jobs.runtime.results import FrameProposals, TrackAbsent
from limbwise.app.jobs.tracking.frame_ranges import group_into_runs
from limbwise.app.jobs.tracking.pace import Pace
from limbwise.arrays import Image
from limbwise.core.labels import BODY, MaskProposal
from limbwise.core.mask import Mask
from limbwise.core.pose import Pose
from limbwise.core.skeleton import Limb
from limbwise.models.sam.encoder import ImageEncoder
from limbwise.models.sam.tracker import MaskTracker, PartMask, TrackResult
from limbwise.store.tables.proposals import Proposals

MAX_OVERLAP = 0.3
"""True masks barely overlap. Two that share more than this of the smaller cannot both be right."""

_PATIENCE_SECONDS = 3
"""How long someone unseen is looked for. After that, only their next anchor takes the track up again."""


@dataclass(frozen=True)
class _Visit:
    """What a frame's proposals need, besides the masks that are predicted there."""

    frame: int
    picture: Image
    given_masks: Mapping[str, Mask]
    others: Sequence[Mask]
    known_to_wear: Sequence[Limb]


class TrackState:
    """One track while it is followed in one direction.

    For each `next_frame`, call `predict`, settle any overlap of its `prediction` with other tracks, and run `commit`.
    Frames that SAM does not see wait for the next key frame, and get their proposals with it. If by then the person
    or a prosthesis has come, gone or jumped, `next_frame` goes back, and SAM sees each of them.

    Args:
        frames: The frames to visit, in order. They may have gaps. The person has a mask in the first.
        step: 1 for forwards and -1 for backwards.
    """

    def __init__(
        self, context: VideoContext, encoder: ImageEncoder, pace: Pace, track: int, frames: list[int], *, step: int
    ) -> None:
        self._context = context
        self._poses = context.project.poses
        self._encoder = encoder
        self._pace = pace
        self._frames = frames
        self._places = {frame: place for place, frame in enumerate(frames)}
        self._step = step
        self._anchors = {part: set(self._poses.anchors(track, part)) for part in (BODY, *Limb)}
        self._framing = Framing()
        self._known_to_wear: list[Limb] = []
        self._prostheses: list[Limb] = []
        """Those that are worn in the current frame, and can be tracked."""
        self._key_prostheses: list[Limb] = []
        self._key_parts: set[str] = set()
        """The parts that had a mask in the last key frame."""
        self._key_gap = 1
        """How many frames after that one the next is due."""
        self._is_key = True
        self._waiting: list[_Visit] = []
        self._frames_to_redo = 0
        self.track = context.project.people.track(track)
        self.tracker: MaskTracker | None = None
        """None while the person is lost."""
        self.next_frame: int | None = frames[0]
        self.given_masks: dict[str, Mask] = {}
        """The current frame's masks that were labelled or prompted, and so are not predicted."""
        self.prediction: TrackResult | None = None
        self.superseded = False
        """Whether another track of the same person carries them on from here."""
        self.is_contested = False
        """Whether another track claims the same pixels in the current frame. SAM then sees the next too."""

    @property
    def masks(self) -> dict[str, Mask]:
        """The current frame's mask of each part."""
        predicted = self.prediction.parts if self.prediction else {}
        return {name: part.mask for name, part in predicted.items()} | self.given_masks

    @property
    def body_mask(self) -> Mask:
        return self.masks.get(BODY, Mask())

    @property
    def rests_on_flow(self) -> bool:
        """Whether SAM has skipped the current frame, or those just before it."""
        return bool(self._waiting) or not self._is_key

    def is_key_due(self, frame: int, last: int | None) -> bool:
        """Return whether SAM is to see the next frame, whatever flow finds. No frame may wait beyond `last`."""
        following = frame + self._step
        index = self._context.source.index
        return (
            len(self._waiting) + 1 >= self._key_gap
            or self._frames_to_redo > 0
            or frame == last
            or following not in self._places
            or index.size(following) != index.size(frame)
            or any(following in anchors for anchors in self._anchors.values())
        )

    def predict(self, frame: int, picture: Image, last: int | None) -> None:
        """Read the frame's given masks, and predict those of the other parts. `last` is that of `is_key_due`."""
        self.track = self._context.project.people.track(self.track.id)  # The user may have changed the anatomy.
        pose = self._poses.for_track(self.track, frame)
        self.given_masks = self._find_given_masks(pose)
        self._known_to_wear = list_stated_prostheses(pose)
        self.prediction = None
        self._is_key = True
        self.is_contested = False
        if self.given_masks and self._waiting:  # The user has just made them.
            return
        if self.given_masks.get(BODY):
            positions = self.given_masks if self.tracker else masks_by_part(pose)
            self.tracker = self.tracker or self._init_from_anchors(frame)
            self.tracker.add_anchor(picture, {BODY: self.given_masks[BODY]}, pose.mask)
            self.tracker.reset_position(positions)
        elif BODY in self.given_masks or self.tracker is None:  # An empty body mask says that the person is not here.
            return
        self._prostheses = [limb for limb in Limb if pose.worn[limb] and self.tracker.has_part(limb)]
        if not (self.given_masks or self.is_key_due(frame, last) or self._prostheses != self._key_prostheses):
            self.prediction = None if self.tracker.missed else self.tracker.carry(picture)
            self._is_key = not (self.prediction or self.tracker.missed)
        prostheses = [limb for limb in self._prostheses if limb not in self.given_masks]
        if self._is_key and (prostheses or BODY not in self.given_masks):
            self.prediction = self.tracker.predict(picture, prostheses)

    def commit(
        self, frame: int, picture: Image, others: Sequence[Mask], batcher: KeypointBatcher, *, is_wanted: bool
    ) -> Generator[None, None, list[int]]:
        """Remember the frame, queue the proposals that are now final, and choose the next frame.

        A frame that is not wanted only shows who is to be followed, and gets no proposals. It yields between the runs
        of SAM that it may need, and returns the frames that it has queued.
        """
        parts = {name for name, mask in self.masks.items() if mask}
        has_jumped = self.tracker and self.body_mask and not self.tracker.continues(self.body_mask)
        if self.rests_on_flow and (self.given_masks or parts != self._key_parts or has_jumped):
            self.rewind(frame)
            return []
        self._frames_to_redo = max(self._frames_to_redo - 1, 0)
        self._update_tracker(picture)
        visit = _Visit(frame, picture, self.given_masks, others, self._known_to_wear)
        if not self._is_key:
            self._waiting.append(visit)
            self._key_gap = min(self._key_gap, self._pace.limit_gap(self.body_mask, others))
            self.next_frame = frame + self._step
            return []
        finished = yield from self._settle(picture)
        if is_wanted:
            finished.append((visit, self.prediction.parts if self.prediction else {}))
        batcher.add_run([self._build_update(*one) for one in finished], self._pace.keypoint_gap, self._pace.still_gap)
        self._start_span(frame, picture, parts, others, batcher)
        return [visit.frame for visit, _ in finished]

    def rewind(self, frame: int) -> None:
        """In place of `commit`: go back, and have SAM see every frame from the last key frame up to this one."""
        assert self.tracker
        self.tracker.rewind()
        self.superseded = False
        self.next_frame = self._waiting[0].frame if self._waiting else frame
        self._frames_to_redo = len(self._waiting) + 1
        self._waiting = []

    def _settle(self, picture: Image) -> Generator[None, None, list[tuple[_Visit, Mapping[str, PartMask]]]]:
        """Return the waiting frames with their final masks, but for any that the user has outlined meanwhile."""
        waiting = self._waiting
        self._waiting = []
        settled: Sequence[Mapping[str, PartMask]] = [{}] * len(waiting)
        if waiting and self.tracker and self._key_parts:
            settled = yield from self.tracker.settle(picture, len(waiting), self._pace.finest_gap)
        return [
            (visit, _leave_to_others(parts, visit.others))
            for visit, parts in zip(waiting, settled, strict=True)
            if not self._poses.read_record(self.track.id, visit.frame, proposals=False).mask_labels
        ]

    def _start_span(
        self, frame: int, picture: Image, parts: set[str], others: Sequence[Mask], batcher: KeypointBatcher
    ) -> None:
        """Choose the frame that follows a key frame, and when the next key frame is due."""
        place = self._places[frame] + 1
        patience = self._context.seconds_to_frames(_PATIENCE_SECONDS)
        if self.tracker is None or self.superseded or self.tracker.missed >= patience:
            self._wait_for_anchor(frame, self._frames[place:], batcher)
            return
        self.next_frame = self._frames[place] if place < len(self._frames) else None
        self._key_gap = 1
        if self.next_frame is None:
            return
        index = self._context.source.index
        may_skip = parts == self.tracker.parts_in_view and not self.is_contested
        if self.next_frame != frame + self._step:
            self.tracker.skip_frames()
        elif may_skip and index.size(self.next_frame) == index.size(frame):
            self._key_gap = self._pace.choose_gap(self.body_mask, others, picture, has_device=bool(self._prostheses))
        self._key_parts = parts
        self._key_prostheses = self._prostheses
        self.tracker.start_span(picture)

    def _find_given_masks(self, pose: Pose) -> dict[str, Mask]:
        labelled = self._poses.read_record(self.track.id, pose.frame, proposals=False).mask_labels
        is_first = pose.frame == self._frames[0]
        return {
            part: mask
            for part, mask in masks_by_part(pose).items()
            if part in labelled or pose.frame in self._anchors[part] or (part == BODY and is_first)
        }

    def _update_tracker(self, picture: Image) -> None:
        if self.tracker is None:
            return
        if not self.body_mask:
            self.tracker.mark_missed()
            return
        if self.prediction:
            self.tracker.commit(self.prediction)
        if prostheses := {part: mask for part, mask in self.given_masks.items() if part != BODY and mask}:
            self.tracker.add_anchor(picture, prostheses, Mask.union(self.masks.values()))

    def _build_update(self, visit: _Visit, predicted: Mapping[str, PartMask]) -> tuple[FrameProposals, MaskedPerson]:
        """Keep the stored proposals of the given parts, and make new ones for the predicted parts."""
        given = visit.given_masks
        stored = self._poses.read_record(self.track.id, visit.frame).mask_proposals if given else {}
        proposals = {part: proposal for part, proposal in stored.items() if part in given}
        for name, part in predicted.items():
            if name not in given:
                proposals[name] = MaskProposal(part.mask, round(part.score, 4), self._context.proposer.mask_model)
        person = MaskedPerson(
            visit.picture,
            build_outline({**{name: part.mask for name, part in predicted.items()}, **given}, visit.others),
            self.track.anatomy,
            self._framing,
            known_to_wear=visit.known_to_wear,
            tracked=[limb for limb in Limb if limb not in given],
            given_box=self._context.read_given_box(self.track.id, visit.frame) if BODY in given else None,
        )
        return FrameProposals(self.track.id, visit.frame, Proposals(proposals)), person

    def _wait_for_anchor(self, frame: int, remaining: list[int], batcher: KeypointBatcher) -> None:
        """Stop following the person until their next anchor, if they have one."""
        self.tracker = None
        self.superseded = False
        anchors = self._anchors[BODY]
        self.next_frame = next((later for later in remaining if later in anchors), None)
        # Without an anchor further on, whatever an earlier run left there was tracked from this side, and is stale.
        if not any((anchor - frame) * self._step > 0 for anchor in anchors):
            for run in group_into_runs(remaining):
                batcher.add_absence(TrackAbsent(self.track.id, run))

    def _init_from_anchors(self, frame: int) -> MaskTracker:
        """Return a tracker that has seen each part at its nearest anchor, wherever in the video that is."""
        tracker = MaskTracker(self._encoder)
        for part, anchors in self._anchors.items():
            for anchor in sorted(anchors, key=lambda anchor: abs(anchor - frame)):
                pose = self._poses.for_track(self.track, anchor)
                if mask := masks_by_part(pose).get(part):
                    if anchor != frame:
                        tracker.add_anchor(self._context.frames.get(anchor, step=0), {part: mask}, pose.mask)
                    break
        tracker.mark_missed()  # Where the parts were in those frames says nothing of this one.
        return tracker


def _leave_to_others(parts: Mapping[str, PartMask], others: Sequence[Mask]) -> Mapping[str, PartMask]:
    """Take from a frame's final masks anyone whom they overlap. If that is most of the body, it was them all along."""
    for other in others:
        if BODY in parts and parts[BODY].mask.overlap_fraction(other) > MAX_OVERLAP:
            kept = TrackResult(parts, None, ()).without(other)
            parts = kept.parts if kept else {}
    return parts
