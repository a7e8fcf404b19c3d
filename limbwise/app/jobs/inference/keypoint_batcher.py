"""Give tracked masks their keypoints, many people and, on a GPU, many frames at a time."""

from dataclasses import replace

from limbwise.app.jobs.inference.proposer import MaskedPerson, Proposer
from limbwise.app.jobs.runtime.results import FrameProposals, Job, TrackAbsent
from limbwise.store.tables.proposals import Proposals


class KeypointBatcher:
    """Holds updates back, in order, until there are enough people to be worth running the keypoint model on."""

    def __init__(self, proposer: Proposer) -> None:
        self._proposer = proposer
        self._waiting: list[tuple[FrameProposals | TrackAbsent, MaskedPerson | None]] = []

    def add(self, update: FrameProposals | TrackAbsent, person: MaskedPerson | None = None) -> None:
        """Queue an update. `FrameProposals` must come with the person whose keypoints they are to get."""
        self._waiting.append((update, person))

    def flush_if_full(self) -> Job[None]:
        if len(self._waiting) >= self._proposer.estimator.batcher.min_batch_size:
            yield from self.flush()

    def flush(self) -> Job[None]:
        """Yield all waiting updates, with their keypoints and the limbs' masks that came with those."""
        waiting = self._waiting
        self._waiting = []
        poses = iter(self._proposer.propose_poses([person for _, person in waiting if person]))
        for update, _ in waiting:
            if isinstance(update, FrameProposals):
                pose = next(poses)
                yield replace(update, proposals=Proposals({**update.proposals.masks, **pose.masks}, pose.points))
            else:
                yield update
