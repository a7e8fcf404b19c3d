"""Give tracked masks their keypoints, many people and frames at a time, and by flow in frames that the model skips."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

from limbwise.app.jobs.inference.proposer import MaskedPerson, Proposer, fit_pose
from limbwise.app.jobs.runtime.results import FrameProposals, Job, TrackAbsent
from limbwise.models.keypoints.carrying import ModelledFrame, carry_prediction
from limbwise.models.keypoints.estimator import PersonPrediction
from limbwise.models.keypoints.postprocess.rotation_search import predicted_rotation
from limbwise.store.tables.proposals import Proposals

_MIN_STILL_IOU = 0.92
"""Someone whose masks in two frames agree this well has hardly moved between them."""


@dataclass(eq=False)
class _Entry:
    """A waiting update, and the person whose keypoints it is to get."""

    update: FrameProposals
    person: MaskedPerson
    between: tuple["_Entry", "_Entry"] | None = None
    """If the model skips this frame, the ones on either side that it sees."""
    prediction: PersonPrediction | None = None

    @property
    def needs_model(self) -> bool:
        return bool(self.person.outline.body) and not (self.between or self.prediction)

    def looks_like(self, other: "_Entry") -> bool:
        return self.person.outline.whole.iou(other.person.outline.whole) >= _MIN_STILL_IOU

    def precedes(self, following: "_Entry") -> bool:
        """Return whether keypoints can be carried between this and another entry of its track."""
        is_adjacent = abs(self.update.frame - following.update.frame) == 1
        are_visible = bool(self.person.outline.body and following.person.outline.body)
        return is_adjacent and are_visible and self.person.picture.shape == following.person.picture.shape


class KeypointBatcher:
    """Holds updates back, in order, until there are enough people to be worth running the keypoint model on."""

    def __init__(self, proposer: Proposer) -> None:
        self._proposer = proposer
        self._waiting: deque[_Entry | TrackAbsent] = deque()
        self._latest: dict[int, _Entry] = {}
        """The end of each track's last run, from which the next may be carried on."""

    def add_run(self, run: Sequence[tuple[FrameProposals, MaskedPerson]], gap: int = 1, still_gap: int = 1) -> None:
        """Queue one track's frames, in the order of tracking.

        The model sees the last, and one in every `gap` or, while the person hardly moves, in every `still_gap`.
        """
        entries = [_Entry(update, person) for update, person in run]
        if not entries:
            return
        self._waiting += entries
        if still_gap > 1:
            track = entries[0].update.track
            _skip_frames(self._latest.get(track), entries, gap, still_gap)
            self._latest[track] = entries[-1]

    def add_absence(self, absence: TrackAbsent) -> None:
        self._waiting.append(absence)

    def flush_if_full(self) -> Job[None]:
        if len(self._waiting) >= self._proposer.estimator.batcher.min_batch_size:
            yield from self.flush()

    def flush(self) -> Job[None]:
        """Yield all waiting updates, with their keypoints and the limbs' masks that came with those."""
        while self._waiting:
            entry = self._waiting[0]
            if isinstance(entry, TrackAbsent):
                self._waiting.popleft()
                yield entry
                continue
            while any(needed.needs_model for needed in entry.between or [entry]):
                self._predict_next_batch()
            self._waiting.popleft()
            prediction = _carry(entry, *entry.between) if entry.between else entry.prediction
            pose = fit_pose(prediction, entry.person) if prediction else Proposals()
            yield replace(
                entry.update, proposals=Proposals({**entry.update.proposals.masks, **pose.masks}, pose.points)
            )

    def _predict_next_batch(self) -> None:
        """Someone who is not upright has one frame done at a time, since each says how to turn the next."""
        batch: list[_Entry] = []
        for entry in self._waiting:
            if isinstance(entry, _Entry) and entry.needs_model and len(batch) < self._proposer.estimator.batcher.size:
                framing = entry.person.framing
                if not (framing.degrees and any(framing is other.person.framing for other in batch)):
                    batch.append(entry)
        turned: dict[int, float] = {}
        for entry, prediction in zip(batch, self._proposer.predict_poses([one.person for one in batch]), strict=True):
            if entry.update.track in turned:
                entry.person.framing.degrees = turned[entry.update.track]
                continue
            entry.prediction = prediction
            if degrees := predicted_rotation(prediction.candidates):
                turned[entry.update.track] = degrees


def _skip_frames(seen: _Entry | None, entries: Sequence[_Entry], gap: int, still_gap: int) -> None:
    """Mark the entries that the model can skip. `seen` is the one before them, which it does not skip."""
    skipped: list[_Entry] = []
    for entry, following in zip(entries, [*entries[1:], None], strict=True):
        if seen and following and [seen, *skipped][-1].precedes(entry) and entry.precedes(following):
            distance = len(skipped) + 1
            if distance < gap or (distance < still_gap and seen.looks_like(following)):
                skipped.append(entry)
                continue
        for one in skipped:
            assert seen
            one.between = seen, entry
        seen = entry
        skipped = []


def _carry(entry: _Entry, *sides: _Entry) -> PersonPrediction:
    first, last = (
        ModelledFrame(side.update.frame, side.person.picture, side.person.outline.whole.box, side.prediction)
        for side in sides
        if side.prediction
    )
    return carry_prediction(first, last, entry.update.frame, entry.person.picture)
