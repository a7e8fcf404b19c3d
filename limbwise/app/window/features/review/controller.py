"""Hand in a batch of labels, and step through the sample of someone else's batch to check it."""

from PySide6.QtCore import QObject, Signal

from limbwise.app.window.features.review.agreement_dialog import AgreementDialog
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.project_state import NO_FRAMES
from limbwise.app.window.state.selection import Tool
from limbwise.app.window.widgets.chooser import Chooser
from limbwise.store.tables.review import AgreementCount, BatchStatus, ReviewBatch, ReviewCheck


class ReviewController(QObject):
    """Holds the batch being reviewed, and records the reviewer's verdicts.

    Attributes:
        batches: All the project's batches.
        batch: The one being reviewed, if any.
        checks: Its sampled labels.
        index: The position in `checks` of the label on screen.
        mask_share: The fraction of a batch's masks to sample when its review starts.
        comment: What the reviewer has typed about the label on screen.
    """

    changed = Signal()
    comment_needed = Signal()

    def __init__(self, app: AppContext) -> None:
        super().__init__()
        self._app = app
        self.batches: list[ReviewBatch] = []
        self.batch: ReviewBatch | None = None
        self.checks: list[ReviewCheck] = []
        self.index = 0
        self.mask_fraction = 1.0
        self.comment = ""
        app.state.lists_changed.connect(self._reload)

    @property
    def check(self) -> ReviewCheck | None:
        """The label being checked."""
        return self.checks[self.index] if self.index < len(self.checks) else None

    def describe_batch(self, batch: ReviewBatch) -> str:
        video_name = next((video.name for video in self._app.state.videos if video.id == batch.video), "")
        return f"{batch.annotator}: {video_name}, {batch.frames[0]} to {batch.frames[-1]}"

    def hand_in(self) -> None:
        """Submit the annotator's labels in the selected range, or else in the whole video."""
        app = self._app
        if video := app.state.video:
            frames = app.selection.span or range(video.frame_count)
            with app.state.edit(NO_FRAMES) as project:
                project.review.submit(video.id, frames, app.state.annotator)
                app.messages.show("Handed in. A second person can now review it, here or in a hand-out.")

    def ask_for_batch(self) -> None:
        options = {batch: (self.describe_batch(batch), batch.status.capitalize()) for batch in self.batches}
        Chooser(self._app.window, "Review a batch", options, self.open).open()

    def open(self, batch: ReviewBatch) -> None:
        """Go to a batch's first unchecked label or, if it is finished, to the first that was corrected."""
        app = self._app
        with app.messages.reporting_errors():
            with app.state.edit_or_raise(NO_FRAMES) as project:
                if batch.status is BatchStatus.WAITING:
                    project.review.start(batch, app.state.annotator, self.mask_fraction)
                self.batch = batch
            corrected = [index for index, check in enumerate(self.checks) if check.agreed is False]
            candidates = self._list_unchecked() or corrected or [0]
            self.show_check(candidates[0])

    def show_check(self, index: int) -> None:
        """Go to the frame of a sampled label, and select it."""
        app = self._app
        self.index = index
        if (check := self.check) and self.batch:
            if not app.state.is_open(self.batch.video):
                app.state.show_video(self.batch.video, check.frame)
            app.selection.go_to(check.track, check.frame, None if check.is_mask else check.name)
            if check.is_mask:
                app.selection.use_tool(Tool.MASK, check.name)
            self.comment = check.comment or ""
        self.changed.emit()

    def step(self, step: int) -> None:
        self.show_check((self.index + step) % max(len(self.checks), 1))

    def agree(self) -> None:
        self._record_verdict(agreed=True)

    def disagree(self) -> None:
        """Record a correction, or ask for the comment that it needs."""
        if self.comment.strip():
            self._record_verdict(agreed=False)
        else:
            self.comment_needed.emit()

    def show_agreement(self) -> None:
        if project := self._app.state.project:
            AgreementDialog(self._app.window, project.review).open()

    def _record_verdict(self, *, agreed: bool) -> None:
        app = self._app
        batch = self.batch
        check = self.check
        if not (app.state.project and batch and check):
            return
        with app.messages.reporting_errors():
            with app.state.edit_or_raise(NO_FRAMES) as project:
                status = project.review.record_verdict(batch, check, app.state.annotator, agreed, self.comment)
            if status is BatchStatus.IN_REVIEW:
                unchecked = self._list_unchecked()
                self.show_check(next((index for index in unchecked if index > self.index), unchecked[0]))
            else:
                self._announce_outcome(batch, status)

    def _announce_outcome(self, batch: ReviewBatch, status: BatchStatus) -> None:
        points = AgreementCount.from_checks(check for check in self.checks if not check.is_mask)
        masks = AgreementCount.from_checks(check for check in self.checks if check.is_mask)
        outcome = "has passed" if status is BatchStatus.PASSED else f"goes back to {batch.annotator}"
        self._app.selection.use_tool(Tool.POINTS)
        self._app.messages.show(f"The batch {outcome}. Agreed on keypoints: {points}. On masks: {masks}.")

    def _list_unchecked(self) -> list[int]:
        return [index for index, check in enumerate(self.checks) if check.agreed is None]

    def _reload(self) -> None:
        project = self._app.state.project
        batches = project.review.batches() if project else []
        current = next((batch for batch in batches if self.batch and batch.uuid == self.batch.uuid), None)
        checks = project.review.checks(current) if project and current else []
        if (batches, current, checks) != (self.batches, self.batch, self.checks):
            self.batches = batches
            self.batch = current
            self.checks = checks
            self.changed.emit()
