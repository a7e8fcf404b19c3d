"""Give tracked masks their keypoints, many people and, on a GPU, many frames at a time."""

from dataclasses import replace

from limbwise.app.jobs.inference.proposer import MaskedPerson, Proposer
from limbwise.app.jobs.runtime.results import FrameProposals, Job, TrackAbsent


class KeypointBatcher:
    """Holds results back, in order, until a batch is worth running."""

    def __init__(self, proposer: Proposer) -> None:
        self._proposer = proposer
        self._waiting: list[tuple[FrameProposals | TrackAbsent, MaskedPerson | None]] = []

    def add(self, result: FrameProposals | TrackAbsent, person: MaskedPerson | None = None) -> None:
        self._waiting.append((result, person))

    def flush(self, everything: bool = False) -> Job[None]:
        if not everything and len(self._waiting) < self._proposer.estimator.batcher.min_batch_size:
            return
        waiting, self._waiting = self._waiting, []
        poses = iter(self._proposer.propose_points([person for _, person in waiting if person]))
        for result, _ in waiting:
            if isinstance(result, FrameProposals):
                result = replace(result, proposals=replace(result.proposals, points=next(poses)))
            yield result
