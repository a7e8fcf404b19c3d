"""Follow one track's masks in one direction, starting afresh at each frame that a person labelled or prompted."""

from collections.abc import Sequence

from limbwise.app.jobs.inference.keypoint_batcher import KeypointBatcher
from limbwise.app.jobs.inference.proposer import (
    MaskedPerson,
    RotationState,
    build_outline,
    list_stated_prostheses,
    masks_by_part,
)
from limbwise.app.jobs.inference.video_context import VideoContext
from limbwise.app.jobs.runtime.results import FrameProposals, TrackAbsent
from limbwise.app.jobs.tracking.frame_ranges import group_into_runs
from limbwise.arrays import Image
from limbwise.core.labels import BODY, MaskProposal
from limbwise.core.mask import Mask
from limbwise.core.pose import Pose
from limbwise.core.skeleton import Limb
from limbwise.models.sam.encoder import ImageEncoder
from limbwise.models.sam.tracker import MaskTracker, TrackResult
from limbwise.store.tables.proposals import Proposals

_PATIENCE_SECONDS = 3
"""How long someone unseen is looked for. After that, only their next anchor takes the track up again."""


class TrackState:
    """One track while it is followed in one direction.

    For each `next_frame`, call `predict`, settle any overlap of its `prediction` with other tracks, and call `commit`.

    Args:
        frames: The frames to visit, in order. They may have gaps. The person has a mask in the first.
        step: 1 for forwards and -1 for backwards.
    """

    def __init__(self, context: VideoContext, encoder: ImageEncoder, track: int, frames: list[int], step: int) -> None:
        self._context = context
        self._poses = context.project.poses
        self._encoder = encoder
        self._frames = frames
        self._step = step
        self._anchors = {part: set(self._poses.anchors(track, part)) for part in (BODY, *Limb)}
        self._rotation = RotationState()
        self._known_to_wear: list[Limb] = []
        self.track = context.project.people.track(track)
        self.tracker: MaskTracker | None = None
        """None while the person is lost."""
        self.next_frame: int | None = frames[0]
        self.given_masks: dict[str, Mask] = {}
        """The current frame's masks that were labelled or prompted, and so are not predicted."""
        self.prediction: TrackResult | None = None
        self.superseded = False
        """Whether another track of the same person carries them on from here."""

    @property
    def masks(self) -> dict[str, Mask]:
        """The current frame's mask of each part."""
        predicted = self.prediction.parts if self.prediction else {}
        return {name: part.mask for name, part in predicted.items()} | self.given_masks

    @property
    def body_mask(self) -> Mask:
        return self.masks.get(BODY, Mask())

    def predict(self, frame: int, picture: Image) -> None:
        """Read the frame's given masks, and predict those of the other parts."""
        self.track = self._context.project.people.track(self.track.id)  # The user may have changed the anatomy.
        pose = self._poses.for_track(self.track, frame)
        self.given_masks = self._find_given_masks(pose)
        self._known_to_wear = list_stated_prostheses(pose)
        self.prediction = None
        if self.given_masks.get(BODY):
            positions = self.given_masks if self.tracker else masks_by_part(pose)
            self.tracker = self.tracker or self._init_from_anchors(frame)
            self.tracker.add_anchor(picture, {BODY: self.given_masks[BODY]}, pose.mask)
            self.tracker.reset_position(picture, positions)
        elif BODY in self.given_masks or self.tracker is None:  # An empty body mask says that the person is not here.
            return
        prostheses = [
            limb for limb in Limb if pose.worn[limb] and limb not in self.given_masks and self.tracker.has_part(limb)
        ]
        if prostheses or BODY not in self.given_masks:
            self.prediction = self.tracker.predict(picture, prostheses)

    def commit(
        self, frame: int, picture: Image, others: Sequence[Mask], batcher: KeypointBatcher, *, is_wanted: bool
    ) -> None:
        """Remember the frame, queue its proposals, and choose the next frame.

        A frame that is not wanted only shows who is to be followed, and gets no proposals.
        """
        self._update_tracker(picture)
        if is_wanted:
            person = MaskedPerson(
                picture,
                build_outline(self.masks, others),
                self.track.anatomy,
                self._rotation,
                known_to_wear=self._known_to_wear,
                tracked=[limb for limb in Limb if limb not in self.given_masks],
            )
            batcher.add(FrameProposals(self.track.id, frame, Proposals(self._mask_proposals(frame))), person)
        remaining = self._frames[self._frames.index(frame) + 1 :]
        patience = self._context.seconds_to_frames(_PATIENCE_SECONDS)
        if self.tracker is None or self.superseded or self.tracker.missed >= patience:
            self._wait_for_anchor(frame, remaining, batcher)
            return
        self.next_frame = remaining[0] if remaining else None
        if remaining and remaining[0] != frame + self._step:
            self.tracker.skip_frames()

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

    def _mask_proposals(self, frame: int) -> dict[str, MaskProposal]:
        """Return the stored proposals of the given parts, and new ones for the predicted parts."""
        stored = self._poses.read_record(self.track.id, frame).mask_proposals
        proposals = {part: proposal for part, proposal in stored.items() if part in self.given_masks}
        predicted = self.prediction.parts if self.prediction else {}
        for name, part in predicted.items():
            if name not in self.given_masks:
                proposals[name] = MaskProposal(part.mask, round(part.score, 4), self._context.proposer.mask_model)
        return proposals

    def _wait_for_anchor(self, frame: int, remaining: list[int], batcher: KeypointBatcher) -> None:
        """Stop following the person until their next anchor, if they have one."""
        self.tracker = None
        self.superseded = False
        anchors = self._anchors[BODY]
        self.next_frame = next((later for later in remaining if later in anchors), None)
        # Without an anchor further on, whatever an earlier run left there was tracked from this side, and is stale.
        if not any((anchor - frame) * self._step > 0 for anchor in anchors):
            for run in group_into_runs(remaining):
                batcher.add(TrackAbsent(self.track.id, run))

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
