"""Batches of labels, and a second person's check of a sample of each, by InclusiveVidPose's protocol."""

import math
import random
import time
import uuid
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from limbwise.core.labels import BODY
from limbwise.core.skeleton import BENCHMARK_SKELETON, Limb
from limbwise.errors import LimbwiseError
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step, StepWriter
from limbwise.store.tables.people import People

POINT_SAMPLE_FRACTION = 0.05
MIN_AGREEMENT = 0.8
"""A batch passes if the reviewer agrees with this fraction of its sampled keypoints, and also of its masks."""
_SEED_LIMIT = 2**31
_ROUNDING_ERROR = 1e-9
_SAMPLE_SIZE_DECIMALS = 6
"""A sample's size is rounded to this many decimals before it is rounded up, so that 5% of 60 is 3 and not 4."""


class BatchStatus(StrEnum):
    """Where a batch is in its review. The values are stored, and shown to users."""

    WAITING = "waiting"
    IN_REVIEW = "in review"
    PASSED = "passed"
    SENT_BACK = "sent back"
    HANDED_IN_AGAIN = "handed in again"


@dataclass(frozen=True)
class ReviewBatch:
    """One annotator's labels in a range of frames, handed in for review."""

    video: int
    uuid: str
    annotator: str
    frames: range
    time: float
    seed: int
    status: BatchStatus


@dataclass(frozen=True)
class ReviewCheck:
    """One sampled label, with the reviewer's verdict once there is one."""

    track: int
    frame: int
    name: str
    """The name of a keypoint, or of the part whose mask is checked."""
    agreed: bool | None
    reviewer: str | None
    comment: str | None

    @property
    def is_mask(self) -> bool:
        return self.name in (BODY, *Limb)


@dataclass(frozen=True)
class AgreementCount:
    """How many labels were checked, and how many of those the reviewer agreed with."""

    agreed: int
    checked: int

    @staticmethod
    def from_checks(checks: Iterable[ReviewCheck]) -> "AgreementCount":
        verdicts = [check.agreed for check in checks if check.agreed is not None]
        return AgreementCount(sum(verdicts), len(verdicts))

    @property
    def passes(self) -> bool:
        return self.agreed >= MIN_AGREEMENT * self.checked - _ROUNDING_ERROR

    def __str__(self) -> str:
        return f"{100 * self.agreed // self.checked}% of {self.checked}" if self.checked else "none checked"


def is_same_annotator(first: str, second: str) -> bool:
    return first.casefold().split() == second.casefold().split()


class Review:
    """Reads and edits batches and their checks. Each edit is one step of the history."""

    def __init__(self, database: Database, history: History, people: People) -> None:
        self._database = database
        self._history = history
        self._people = people

    def batches(self) -> list[ReviewBatch]:
        sql = "SELECT * FROM batch WHERE video NOT IN (SELECT video FROM removed_video) ORDER BY time"
        return [
            ReviewBatch(video, key, annotator, range(start, stop), when, seed, BatchStatus(status))
            for video, key, annotator, start, stop, when, seed, status in self._database.rows(sql)
        ]

    def checks(self, batch: ReviewBatch) -> list[ReviewCheck]:
        sql = (
            "SELECT track, frame, name, agreed, reviewer, comment FROM review WHERE batch = ? "
            "ORDER BY frame, track, name"
        )
        return [
            ReviewCheck(track, frame, name, None if agreed is None else bool(agreed), reviewer, comment)
            for track, frame, name, agreed, reviewer, comment in self._database.rows(sql, [batch.uuid])
        ]

    def submit(self, video: int, frames: range, annotator: str, seed: int | None = None) -> ReviewBatch:
        """Make a batch of the annotator's labels in these frames. It replaces those of theirs that were sent back."""
        seed = random.randrange(_SEED_LIMIT) if seed is None else seed
        batch = ReviewBatch(video, str(uuid.uuid4()), annotator, frames, time.time(), seed, BatchStatus.WAITING)
        if not (self._list_labels(batch, "point_label") or self._list_labels(batch, "mask_label")):
            raise LimbwiseError(f"{annotator} has no labels there to hand in.")
        with self._history.edit(Step("Hand in a batch", video)) as writer:
            for old in self.batches():
                overlaps = old.frames.start < frames.stop and frames.start < old.frames.stop
                if (old.video, old.annotator) == (video, annotator) and overlaps:
                    if old.status in (BatchStatus.WAITING, BatchStatus.IN_REVIEW):
                        raise LimbwiseError(
                            f"{annotator} has already handed in frames {old.frames[0]} to {old.frames[-1]}."
                        )
                    if old.status is BatchStatus.SENT_BACK:
                        _put_batch(writer, old, BatchStatus.HANDED_IN_AGAIN)
            _put_batch(writer, batch, batch.status)
        return batch

    def start(self, batch: ReviewBatch, reviewer: str, mask_fraction: float = 1) -> None:
        """Draw the sample. The batch's seed decides it, so it cannot be drawn again for an easier one."""
        _check_reviewer(batch, reviewer)
        with self._history.edit(Step("Start a review", batch.video)) as writer:
            for table, fraction in (("point_label", POINT_SAMPLE_FRACTION), ("mask_label", mask_fraction)):
                labels = self._list_labels(batch, table)
                size = math.ceil(round(fraction * len(labels), _SAMPLE_SIZE_DECIMALS))
                for track, frame, name in random.Random(batch.seed).sample(labels, size):
                    writer.put("review", track, batch.uuid, frame, name, None, None, None)
            _put_batch(writer, batch, BatchStatus.IN_REVIEW)
            if not self.checks(batch):
                raise LimbwiseError(f"None of {batch.annotator}'s labels are left there to check.")

    def record_verdict(
        self, batch: ReviewBatch, check: ReviewCheck, reviewer: str, agreed: bool, comment: str = ""
    ) -> BatchStatus:
        """Record a verdict, and return the batch's status. The last verdict passes the batch, or sends it back."""
        _check_reviewer(batch, reviewer)
        if not (agreed or comment.strip()):
            raise LimbwiseError("Say in the comment what was wrong, so that the annotator can learn from it.")
        with self._history.edit(Step("Review a label", batch.video, check.frame, check.track)) as writer:
            writer.put("review", check.track, batch.uuid, check.frame, check.name, agreed, reviewer, comment.strip())
            status = _decide_status(self.checks(batch))
            _put_batch(writer, batch, status)
        return status

    def agreement(self) -> tuple[dict[str, AgreementCount], dict[str, tuple[AgreementCount, AgreementCount]]]:
        """Return the agreement on each keypoint and part, and on each annotator's keypoints and masks."""
        by_name = defaultdict(list)
        by_annotator = defaultdict(list)
        for batch in self.batches():
            for check in self.checks(batch):
                by_name[check.name].append(check)
                by_annotator[batch.annotator].append(check)
        return (
            {name: AgreementCount.from_checks(checks) for name, checks in by_name.items()},
            {annotator: _count_points_and_masks(by_annotator[annotator]) for annotator in sorted(by_annotator)},
        )

    def _list_labels(self, batch: ReviewBatch, table: str) -> list[tuple[int, int, str]]:
        """Return the track, frame and name of each of the batch's labels in a table, in the same order in any project.

        Keypoints that the person's anatomy has since ruled out cannot be looked at, and are left out.
        """
        column = "part" if table == "mask_label" else "name"
        sql = (
            f"SELECT frame, {column} FROM {table} WHERE track = ? AND annotator = ? AND frame >= ? AND frame < ? "
            f"ORDER BY frame, {column}"
        )
        labels = []
        for track in sorted(self._people.tracks(batch.video), key=lambda track: track.uuid):
            rows = self._database.rows(sql, [track.id, batch.annotator, batch.frames.start, batch.frames.stop])
            for frame, name in rows:
                if name in track.anatomy.present or name not in BENCHMARK_SKELETON:
                    labels.append((track.id, frame, name))
        return labels


def _count_points_and_masks(checks: list[ReviewCheck]) -> tuple[AgreementCount, AgreementCount]:
    points = AgreementCount.from_checks(check for check in checks if not check.is_mask)
    masks = AgreementCount.from_checks(check for check in checks if check.is_mask)
    return points, masks


def _decide_status(checks: list[ReviewCheck]) -> BatchStatus:
    if any(check.agreed is None for check in checks):
        return BatchStatus.IN_REVIEW
    points, masks = _count_points_and_masks(checks)
    return BatchStatus.PASSED if points.passes and masks.passes else BatchStatus.SENT_BACK


def _check_reviewer(batch: ReviewBatch, reviewer: str) -> None:
    if is_same_annotator(batch.annotator, reviewer):
        raise LimbwiseError(f"These are {batch.annotator}'s own labels. A second person must review them.")


def _put_batch(writer: StepWriter, batch: ReviewBatch, status: BatchStatus) -> None:
    details = batch.annotator, batch.frames.start, batch.frames.stop, batch.time, batch.seed
    writer.put("batch", batch.video, batch.uuid, *details, status)
