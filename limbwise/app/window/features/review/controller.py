"""Hand in a batch, and go through another's sample of labels."""

from PySide6.QtCore import QObject, Signal

from limbwise.app.window.features.review.agreement_dialog import AgreementDialog
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.project_state import NO_FRAMES
from limbwise.app.window.state.selection import Tool
from limbwise.app.window.widgets.chooser import Chooser
from limbwise.store.tables.review import AgreementCount, BatchStatus, ReviewBatch, ReviewCheck


class ReviewController(QObject):
    changed = Signal()
    comment_wanted = Signal()

    def __init__(self, app: AppContext) -> None:
        super().__init__()
        self._app = app
        self.batches: list[ReviewBatch] = []
        self.batch: ReviewBatch | None = None
        self.checks: list[ReviewCheck] = []
        self.index = 0
        self.mask_share = 1.0
        self.comment = ""
        app.state.lists_changed.connect(self._read)

    @property
    def check(self) -> ReviewCheck | None:
        return self.checks[self.index] if self.index < len(self.checks) else None

    def title(self, batch: ReviewBatch) -> str:
        video = next((video.name for video in self._app.state.videos if video.id == batch.video), "")
        return f"{batch.annotator}: {video}, {batch.frames[0]} to {batch.frames[-1]}"

    def hand_in(self) -> None:
        app = self._app
        if app.state.video:
            with app.state.edit(NO_FRAMES) as project:
                project.review.submit(
                    app.state.video.id, app.selection.span or range(app.state.video.frame_count), app.state.annotator
                )
                app.messages.show("Handed in. A second person can now review it, here or in a hand-out.")

    def ask_for_batch(self) -> None:
        options = {batch: (self.title(batch), batch.status.capitalize()) for batch in self.batches}
        Chooser(self._app.window, "Review a batch", options, self.open).open()

    def open(self, batch: ReviewBatch) -> None:
        """Go to its first unchecked label or, in one that is finished, to the first that was corrected."""
        app = self._app
        with app.messages.reporting_errors():
            with app.state.edit_or_raise(NO_FRAMES) as project:
                if batch.status is BatchStatus.WAITING:
                    project.review.start(batch, app.state.annotator, self.mask_share)
                self.batch = batch
            verdicts = [check.agreed for check in self.checks]
            self.show(next((verdicts.index(one) for one in (None, False) if one in verdicts), 0))

    def show(self, index: int) -> None:
        app, self.index = self._app, index
        if (check := self.check) and self.batch:
            if not app.state.video or app.state.video.id != self.batch.video:
                app.state.show_video(self.batch.video, check.frame)
            app.selection.go_to(check.track, check.frame, None if check.is_mask else check.name)
            if check.is_mask:
                app.selection.use_tool(Tool.MASK, check.name)
            self.comment = check.comment or ""
        self.changed.emit()

    def step(self, step: int) -> None:
        self.show((self.index + step) % max(len(self.checks), 1))

    def agree(self) -> None:
        self._judge(True)

    def disagree(self) -> None:
        self._judge(False) if self.comment.strip() else self.comment_wanted.emit()

    def show_agreement(self) -> None:
        if self._app.state.project:
            AgreementDialog(self._app.window, self._app.state.project.review).open()

    def _judge(self, agreed: bool) -> None:
        app = self._app
        if not (app.state.project and self.batch and self.check):
            return
        with app.messages.reporting_errors():
            with app.state.edit_or_raise(NO_FRAMES) as project:
                status = project.review.record_verdict(
                    self.batch, self.check, app.state.annotator, agreed, self.comment
                )
            if status is BatchStatus.IN_REVIEW:
                waiting = [index for index, check in enumerate(self.checks) if check.agreed is None]
                self.show(next((index for index in waiting if index > self.index), waiting[0]))
            else:
                points, masks = (
                    AgreementCount.from_checks(c for c in self.checks if c.is_mask is kind) for kind in (False, True)
                )
                outcome = "has passed" if status is BatchStatus.PASSED else f"goes back to {self.batch.annotator}"
                app.selection.use_tool(Tool.POINTS)
                app.messages.show(f"The batch {outcome}. Agreed on keypoints: {points}. On masks: {masks}.")

    def _read(self) -> None:
        project = self._app.state.project
        batches = project.review.batches() if project else []
        batch = next((one for one in batches if self.batch and one.uuid == self.batch.uuid), None)
        checks = project.review.checks(batch) if project and batch else []
        if (batches, batch, checks) != (self.batches, self.batch, self.checks):
            self.batches, self.batch, self.checks = batches, batch, checks
            self.changed.emit()
