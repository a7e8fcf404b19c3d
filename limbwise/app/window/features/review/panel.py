"""The Batches page: the batches that were handed in, and the sampled labels of the one being checked."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSpinBox, QWidget

from limbwise.app.window.features.review.actions import ReviewActions
from limbwise.app.window.features.review.controller import ReviewController
from limbwise.app.window.widgets.action_button import ActionButton
from limbwise.app.window.widgets.controls import Panel, TextField, label
from limbwise.app.window.widgets.layout import column, row
from limbwise.app.window.widgets.row_list import Row, RowList
from limbwise.core.skeleton import display_name
from limbwise.store.tables.review import BatchStatus, ReviewCheck

_ADVICE = "Labels are handed in as a batch. Pick one to check 5% of its keypoints. Agree, or correct it and say why."


class ReviewPanel(Panel):
    """Shows what the `ReviewController` holds."""

    def __init__(self, review: ReviewController, actions: ReviewActions) -> None:
        super().__init__("side")
        self._review = review

        self.batches = RowList("Batches")
        self.batches.picked.connect(lambda index: review.open(review.batches[index]))
        self.checks = RowList("Labels to check")
        self.checks.picked.connect(review.show_check)

        self.mask_percent = QSpinBox(
            minimum=0, maximum=100, value=100, singleStep=10, prefix="Check ", suffix="% of masks"
        )
        self.mask_percent.setAccessibleName("Share of masks to check")
        self.mask_percent.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.mask_percent.valueChanged.connect(self._set_mask_percent)

        self.comment = TextField("Comment")
        self.comment.setPlaceholderText("What was wrong")
        self.comment.textChanged.connect(self._set_comment)
        self.comment.returnPressed.connect(self._submit_comment)

        self._advice = label(_ADVICE, "muted", wrap=True)
        self._progress = label(style="heading")
        self._checking = QWidget()
        self._lay_out(actions)

        review.changed.connect(self._refresh)
        review.comment_needed.connect(self.comment.setFocus)
        self._refresh()

    def _lay_out(self, actions: ReviewActions) -> None:
        verdicts = row(ActionButton(actions.agree, "primary", wide=True), ActionButton(actions.disagree, wide=True))
        self._checking.setLayout(column(self._progress, self.checks, self.comment, verdicts))
        layout = column(
            ActionButton(actions.hand_in, wide=True),
            self._advice,
            self.batches,
            self.mask_percent,
            self._checking,
            ActionButton(actions.agreement, wide=True),
            margin=10,
        )
        layout.setStretchFactor(self.batches, 1)
        layout.setStretchFactor(self._checking, 3)
        self.setLayout(layout)

    def _set_mask_percent(self, percent: int) -> None:
        self._review.mask_fraction = percent / 100

    def _set_comment(self, text: str) -> None:
        self._review.comment = text

    def _submit_comment(self) -> None:
        self.comment.clearFocus()
        self._review.disagree()

    def _refresh(self) -> None:
        self._show_batches()
        self._show_checks()

    def _show_batches(self) -> None:
        review = self._review
        rows = []
        for index, batch in enumerate(review.batches):
            note_colour = "warning" if batch.status is BatchStatus.SENT_BACK else "muted"
            rows.append(Row(index, review.describe_batch(batch), batch.status.capitalize(), note_colour))
        current = review.batches.index(review.batch) if review.batch in review.batches else None
        self.batches.show_rows(rows, current)
        self.mask_percent.setVisible(any(batch.status is BatchStatus.WAITING for batch in review.batches))

    def _show_checks(self) -> None:
        checks = self._review.checks
        self.checks.show_rows([_make_row(index, check) for index, check in enumerate(checks)], self._review.index)
        checked = sum(check.agreed is not None for check in checks)
        self._progress.setText(f"{checked} of {len(checks)} checked")
        self.comment.setText(self._review.comment)
        self._checking.setVisible(bool(checks))
        self._advice.setVisible(not checks)


def _make_row(index: int, check: ReviewCheck) -> Row:
    subject = f"{display_name(check.name)} mask" if check.is_mask else display_name(check.name)
    title = f"{subject}, frame {check.frame}"
    if check.agreed is None:
        return Row(index, title, "To check")
    if check.agreed:
        return Row(index, title, "✓ Agreed")
    return Row(index, title, f"✗ {check.comment}", "warning")
