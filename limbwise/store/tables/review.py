"""Batches of labels, and a second person's check of a sample of each, by InclusiveVidPose's protocol."""

import math
import random
import time
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from limbwise.core.labels import BODY
from limbwise.core.skeleton import INDEX, Limb
from limbwise.errors import LimbwiseError
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step, StepWriter
from limbwise.store.tables.people import People

POINT_SAMPLE_FRACTION = 0.05
MIN_AGREEMENT = 0.8


class BatchStatus(StrEnum):
    WAITING = "waiting"
    IN_REVIEW = "in review"
    PASSED = "passed"
    SENT_BACK = "sent back"
    HANDED_IN_AGAIN = "handed in again"


@dataclass(frozen=True)
class ReviewBatch:
    video: int
    uuid: str
    annotator: str
    frames: range
    time: float
    seed: int
    status: BatchStatus


@dataclass(frozen=True)
class ReviewCheck:
    track: int
    frame: int
    name: str
    """A keypoint's, or a part's."""
    agreed: bool | None
    reviewer: str | None
    comment: str | None

    @property
    def is_mask(self) -> bool:
        return self.name in (BODY, *Limb)


@dataclass(frozen=True)
class AgreementCount:
    agreed: int
    checked: int

    @staticmethod
    def from_checks(checks: Iterable[ReviewCheck]) -> "AgreementCount":
        verdicts = [check.agreed for check in checks if check.agreed is not None]
        return AgreementCount(sum(verdicts), len(verdicts))

    @property
    def passes(self) -> bool:
        return self.agreed >= MIN_AGREEMENT * self.checked - 1e-9

    def __str__(self) -> str:
        return f"{100 * self.agreed // self.checked}% of {self.checked}" if self.checked else "none checked"


def is_same_annotator(first: str, second: str) -> bool:
    return first.casefold().split() == second.casefold().split()


class Review:
    def __init__(self, database: Database, history: History, people: People) -> None:
        self._database, self._history, self._people = database, history, people

    def batches(self) -> list[ReviewBatch]:
        sql = "SELECT * FROM batch WHERE video NOT IN (SELECT video FROM removed_video) ORDER BY time"
        return [
            ReviewBatch(video, key, annotator, range(start, stop), when, seed, BatchStatus(status))
            for video, key, annotator, start, stop, when, seed, status in self._database.rows(sql)
        ]

    def checks(self, batch: ReviewBatch) -> list[ReviewCheck]:
        sql = "SELECT track, frame, name, agreed, reviewer, comment FROM review WHERE batch = ? ORDER BY 2, 1, 3"
        return [
            ReviewCheck(track, frame, name, None if agreed is None else bool(agreed), reviewer, comment)
            for track, frame, name, agreed, reviewer, comment in self._database.rows(sql, [batch.uuid])
        ]

    def submit(self, video: int, frames: range, annotator: str, seed: int | None = None) -> ReviewBatch:
        """Make a batch of the annotator's labels in these frames. It replaces those of theirs that were sent back."""
        seed = random.randrange(2**31) if seed is None else seed
        batch = ReviewBatch(video, str(uuid.uuid4()), annotator, frames, time.time(), seed, BatchStatus.WAITING)
        if not (self._labels(batch, "point_label") or self._labels(batch, "mask_label")):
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
                        _put(writer, old, BatchStatus.HANDED_IN_AGAIN)
            _put(writer, batch, batch.status)
        return batch

    def start(self, batch: ReviewBatch, reviewer: str, mask_share: float = 1) -> None:
        """Draw the sample. The batch's seed decides it, so it cannot be drawn again for an easier one."""
        _require_another(batch, reviewer)
        with self._history.edit(Step("Start a review", batch.video)) as writer:
            for table, share in (("point_label", POINT_SAMPLE_FRACTION), ("mask_label", mask_share)):
                labels = self._labels(batch, table)
                for track, frame, name in random.Random(batch.seed).sample(
                    labels, math.ceil(round(share * len(labels), 6))
                ):
                    writer.put("review", track, batch.uuid, frame, name, None, None, None)
            _put(writer, batch, BatchStatus.IN_REVIEW)
            if not self.checks(batch):
                raise LimbwiseError(f"None of {batch.annotator}'s labels are left there to check.")

    def record_verdict(
        self, batch: ReviewBatch, check: ReviewCheck, reviewer: str, agreed: bool, comment: str = ""
    ) -> BatchStatus:
        """Record a verdict. The last one passes the batch, or sends it back."""
        _require_another(batch, reviewer)
        if not (agreed or comment.strip()):
            raise LimbwiseError("Say in the comment what was wrong, so that the annotator can learn from it.")
        with self._history.edit(Step("Review a label", batch.video, check.frame, check.track)) as writer:
            writer.put("review", check.track, batch.uuid, check.frame, check.name, agreed, reviewer, comment.strip())
            checks, status = self.checks(batch), BatchStatus.IN_REVIEW
            if all(one.agreed is not None for one in checks):
                passes = all(
                    AgreementCount.from_checks(one for one in checks if one.is_mask is kind).passes
                    for kind in (False, True)
                )
                status = BatchStatus.PASSED if passes else BatchStatus.SENT_BACK
            _put(writer, batch, status)
        return status

    def agreement(self) -> tuple[dict[str, AgreementCount], dict[str, tuple[AgreementCount, AgreementCount]]]:
        """Return the agreement on each keypoint and part, and on each annotator's keypoints and masks."""
        checks = [(batch.annotator, check) for batch in self.batches() for check in self.checks(batch)]
        names, annotators = dict.fromkeys(c.name for _, c in checks), sorted({annotator for annotator, _ in checks})

        def of(annotator: str, masks: bool) -> AgreementCount:
            return AgreementCount.from_checks(
                check for who, check in checks if who == annotator and check.is_mask is masks
            )

        by_name = {
            name: AgreementCount.from_checks(check for _, check in checks if check.name == name) for name in names
        }
        return by_name, {annotator: (of(annotator, False), of(annotator, True)) for annotator in annotators}

    def _labels(self, batch: ReviewBatch, table: str) -> list[tuple[int, int, str]]:
        """Points that the person's anatomy has since ruled out cannot be looked at, and are left out."""
        column, labels = "part" if table == "mask_label" else "name", []
        sql = f"SELECT frame, {column} FROM {table} WHERE track = ? AND annotator = ? AND frame >= ? AND frame < ?"
        for track in sorted(self._people.tracks(batch.video), key=lambda track: track.uuid):
            rows = self._database.rows(
                f"{sql} ORDER BY 1, 2", [track.id, batch.annotator, batch.frames.start, batch.frames.stop]
            )
            labels += [
                (track.id, frame, name) for frame, name in rows if name not in INDEX or name in track.anatomy.present
            ]
        return labels


def _require_another(batch: ReviewBatch, reviewer: str) -> None:
    if is_same_annotator(batch.annotator, reviewer):
        raise LimbwiseError(f"These are {batch.annotator}'s own labels. A second person must review them.")


def _put(writer: StepWriter, batch: ReviewBatch, status: BatchStatus) -> None:
    frames = batch.frames
    writer.put(
        "batch", batch.video, batch.uuid, batch.annotator, frames.start, frames.stop, batch.time, batch.seed, status
    )
