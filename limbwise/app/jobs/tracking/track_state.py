"""One track followed in one direction, through the frames where people have said what is right."""

import itertools
from collections.abc import Iterable, Sequence

from limbwise.app.jobs.inference.keypoint_batcher import KeypointBatcher
from limbwise.app.jobs.inference.proposer import MaskedPerson, RotationState, build_outline
from limbwise.app.jobs.inference.video_context import VideoContext, masks_by_part
from limbwise.app.jobs.runtime.results import FrameProposals, TrackAbsent
from limbwise.arrays import Image
from limbwise.core.labels import BODY, MaskProposal
from limbwise.core.mask import Mask
from limbwise.core.skeleton import Limb
from limbwise.models.sam.encoder import ImageEncoder
from limbwise.models.sam.tracker import MaskTracker, TrackResult
from limbwise.store.tables.proposals import Proposals

_PATIENCE_SECONDS = 3
"""How long someone unseen is looked for. After that, only their next anchor takes the track up again."""


def unbroken_stretches(frames: Iterable[int]) -> list[range]:
    """Group frames into ascending runs of consecutive ones."""
    stretches = []
    for _, run in itertools.groupby(enumerate(sorted(frames)), lambda numbered: numbered[1] - numbered[0]):
        members = [frame for _, frame in run]
        stretches.append(range(members[0], members[-1] + 1))
    return stretches


class TrackState:
    """For each frame that is `due`: `look`, let others contest the `sighting`, then `settle`."""

    def __init__(self, scene: VideoContext, viewer: ImageEncoder, track: int, frames: list[int], step: int) -> None:
        """`frames` are in the order of `step`, which is 1 or -1, and may have gaps. The first one has a mask."""
        self._scene, self._viewer, self._frames, self._step = scene, viewer, frames, step
        self.track = scene.project.people.track(track)
        self._anchors = {part: set(scene.project.poses.anchors(track, part)) for part in (BODY, *Limb)}
        self.follower: MaskTracker | None = None
        self.due: int | None = frames[0]
        self.given: dict[str, Mask] = {}
        self.sighting: TrackResult | None = None
        self._bearing = RotationState()
        self.superseded = False
        """Another track, of the same person, has them from here on."""

    @property
    def masks(self) -> dict[str, Mask]:
        seen = {name: part.mask for name, part in self.sighting.parts.items()} if self.sighting else {}
        return seen | self.given

    def predict(self, frame: int, picture: Image) -> None:
        self.track = self._scene.project.people.track(self.track.id)
        pose = self._scene.project.poses.for_track(self.track, frame)
        labelled = self._scene.project.poses.read_record(self.track.id, frame, proposals=False).mask_labels
        self.given = {
            part: mask
            for part, mask in masks_by_part(pose).items()
            if part in labelled or frame in self._anchors[part] or (part == BODY and frame == self._frames[0])
        }
        self.sighting = None
        if self.given.get(BODY):
            standing = self.given if self.follower else masks_by_part(pose)
            self.follower = self.follower or self._init_from_anchors(frame)
            self.follower.add_anchor(picture, {BODY: self.given[BODY]}, pose.mask)
            self.follower.reset_position(picture, standing)
        elif BODY in self.given or self.follower is None:
            return
        devices = [limb for limb in Limb if pose.worn[limb] and limb not in self.given and self.follower.has_part(limb)]
        if devices or BODY not in self.given:
            self.sighting = self.follower.predict(picture, devices)

    def commit(
        self, frame: int, picture: Image, others: Sequence[Mask], posing: KeypointBatcher, is_wanted: bool
    ) -> None:
        """A frame that is not wanted only shows who is to be followed, and gets no proposals."""
        masks = self.masks
        if self.follower and masks.get(BODY):
            if self.sighting:
                self.follower.commit(self.sighting)
            if devices := {part: mask for part, mask in self.given.items() if part != BODY and mask}:
                self.follower.add_anchor(picture, devices, Mask.union(masks.values()))
        elif self.follower:
            self.follower.mark_missed()

        proposals = dict(self._scene.project.poses.read_record(self.track.id, frame).mask_proposals)
        proposals = {part: proposal for part, proposal in proposals.items() if part in self.given}
        for part, seen in self.sighting.parts.items() if self.sighting else ():
            if part not in self.given:
                proposals[part] = MaskProposal(seen.mask, round(seen.score, 4), self._scene.proposer.mask_model)
        person = MaskedPerson(picture, build_outline(masks, others), self.track.anatomy, self._bearing)
        if is_wanted:
            posing.add(FrameProposals(self.track.id, frame, Proposals(proposals)), person)

        rest = self._frames[self._frames.index(frame) + 1 :]
        if (
            self.follower
            and not self.superseded
            and self.follower.missed < self._scene.seconds_to_frames(_PATIENCE_SECONDS)
        ):
            self.due = rest[0] if rest else None
            if rest and rest[0] != frame + self._step:
                self.follower.skip_frames()
            return
        self.follower, self.superseded = None, False
        self.due = min((anchor for anchor in self._anchors[BODY] if anchor in rest), key=rest.index, default=None)
        # What an earlier run left further on came from this side, unless there is an anchor beyond it.
        if rest and not any((anchor - frame) * self._step > 0 for anchor in self._anchors[BODY]):
            for stretch in unbroken_stretches(rest):
                posing.add(TrackAbsent(self.track.id, stretch))

    def _init_from_anchors(self, frame: int) -> MaskTracker:
        """Return a follower that has seen each part at its nearest anchor, wherever in the video that is."""
        follower = MaskTracker(self._viewer)
        for part, anchors in self._anchors.items():
            for anchor in sorted(anchors, key=lambda anchor: abs(anchor - frame)):
                pose = self._scene.project.poses.for_track(self.track, anchor)
                if mask := masks_by_part(pose).get(part):
                    if anchor != frame:
                        follower.add_anchor(self._scene.frames.get(anchor, step=0), {part: mask}, pose.mask)
                    break
        follower.mark_missed()  # Where the parts were in those frames says nothing of this one.
        return follower
