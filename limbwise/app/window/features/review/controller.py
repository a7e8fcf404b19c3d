"""Hand in a batch, and go through another's sample of labels."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from limbwise.annotation.store.review import Batch, Check, Status, Tally
from limbwise.app.window.dialogs.agreement import Agreement
from limbwise.app.window.dialogs.chooser import Chooser
from limbwise.app.window.session import Session, Tool


class Reviewing(QObject):
    changed = Signal()
    comment_wanted = Signal()

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__()
        self._session, self._window = session, window
        self.batches: list[Batch] = []
        self.batch: Batch | None = None
        self.checks: list[Check] = []
        self.index = 0
        self.mask_share = 1.0
        self.comment = ""
        session.lists_changed.connect(self._read)

    @property
    def check(self) -> Check | None:
        return self.checks[self.index] if self.index < len(self.checks) else None

    def title(self, batch: Batch) -> str:
        video = next((video.name for video in self._session.videos if video.id == batch.video), "")
        return f"{batch.annotator}: {video}, {batch.frames[0]} to {batch.frames[-1]}"

    def hand_in(self) -> None:
        session = self._session
        if session.project and session.video:
            with session.attempt():
                session.project.review.hand_in(
                    session.video.id, session.span or range(session.video.frame_count), session.annotator
                )
                session.told.emit("Handed in. A second person can now review it, here or in a hand-out.", False)
            session.refresh(range(0))

    def ask_for_batch(self) -> None:
        options = {batch: (self.title(batch), batch.status.capitalize()) for batch in self.batches}
        Chooser(self._window, "Review a batch", options, self.open).open()

    def open(self, batch: Batch) -> None:
        """Go to its first unchecked label or, in one that is finished, to the first that was corrected."""
        session = self._session
        with session.attempt():
            if session.project and batch.status is Status.WAITING:
                session.project.review.start(batch, session.annotator, self.mask_share)
            self.batch = batch
            session.refresh(range(0))
            verdicts = [check.agreed for check in self.checks]
            self.show(next((verdicts.index(one) for one in (None, False) if one in verdicts), 0))

    def show(self, index: int) -> None:
        session, self.index = self._session, index
        if (check := self.check) and self.batch:
            if not session.video or session.video.id != self.batch.video:
                session.show_video(self.batch.video, check.frame)
            session.go_to(check.track, check.frame, None if check.is_mask else check.name)
            if check.is_mask:
                session.use_tool(Tool.MASK, check.name)
            self.comment = check.comment or ""
        self.changed.emit()

    def step(self, step: int) -> None:
        self.show((self.index + step) % max(len(self.checks), 1))

    def agree(self) -> None:
        self._judge(True)

    def disagree(self) -> None:
        self._judge(False) if self.comment.strip() else self.comment_wanted.emit()

    def show_agreement(self) -> None:
        if self._session.project:
            Agreement(self._window, self._session.project.review).open()

    def _judge(self, agreed: bool) -> None:
        session = self._session
        if not (session.project and self.batch and self.check):
            return
        with session.attempt():
            status = session.project.review.judge(self.batch, self.check, session.annotator, agreed, self.comment)
            session.refresh(range(0))
            if status is Status.IN_REVIEW:
                waiting = [index for index, check in enumerate(self.checks) if check.agreed is None]
                self.show(next((index for index in waiting if index > self.index), waiting[0]))
            else:
                points, masks = (Tally.of(c for c in self.checks if c.is_mask is kind) for kind in (False, True))
                outcome = "has passed" if status is Status.PASSED else f"goes back to {self.batch.annotator}"
                session.use_tool(Tool.POINTS)
                session.told.emit(f"The batch {outcome}. Agreed on keypoints: {points}. On masks: {masks}.", False)

    def _read(self) -> None:
        project = self._session.project
        batches = project.review.batches() if project else []
        batch = next((one for one in batches if self.batch and one.uuid == self.batch.uuid), None)
        checks = project.review.checks(batch) if project and batch else []
        if (batches, batch, checks) != (self.batches, self.batch, self.checks):
            self.batches, self.batch, self.checks = batches, batch, checks
            self.changed.emit()
