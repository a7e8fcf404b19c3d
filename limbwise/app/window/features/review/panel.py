"""The batches that were handed in, and the label that is being checked."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSpinBox, QWidget

from limbwise.app.window.features.review.actions import ReviewActions
from limbwise.app.window.features.review.controller import ReviewController
from limbwise.app.window.widgets.action_button import ActionButton
from limbwise.app.window.widgets.controls import Panel, TextField, label
from limbwise.app.window.widgets.layout import column, row
from limbwise.app.window.widgets.row_list import Row, RowList
from limbwise.core.skeleton import display_name
from limbwise.store.tables.review import BatchStatus


class ReviewPanel(Panel):
    def __init__(self, reviewing: ReviewController, actions: ReviewActions) -> None:
        super().__init__("side")
        self._reviewing = reviewing
        self.batches, self.checks = RowList("Batches"), RowList("Labels to check")
        self.batches.picked.connect(lambda index: reviewing.open(reviewing.batches[index]))
        self.checks.picked.connect(reviewing.show)
        self.share = QSpinBox(minimum=0, maximum=100, value=100, singleStep=10, prefix="Check ", suffix="% of masks")
        self.share.setAccessibleName("Share of masks to check")
        self.share.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.share.valueChanged.connect(lambda value: setattr(reviewing, "mask_share", value / 100))
        self.comment = TextField("Comment")
        self.comment.setPlaceholderText("What was wrong")
        self.comment.textChanged.connect(lambda text: setattr(reviewing, "comment", text))
        self.comment.returnPressed.connect(self._submit)
        self._progress, self._checking = label(style="heading"), QWidget()
        verdicts = row(ActionButton(actions.agree, "primary", wide=True), ActionButton(actions.disagree, wide=True))
        self._checking.setLayout(column(self._progress, self.checks, self.comment, verdicts))
        self._advice = label(
            "Pick a batch to check 5% of its keypoints. Agree, or correct it and say why.", "muted", wrap=True
        )
        layout = column(
            ActionButton(actions.hand_in, wide=True),
            self.batches,
            self._advice,
            self.share,
            self._checking,
            ActionButton(actions.agreement, wide=True),
            margin=10,
        )
        layout.setStretchFactor(self.batches, 1)
        layout.setStretchFactor(self._checking, 3)
        self.setLayout(layout)
        reviewing.changed.connect(self._show)
        reviewing.comment_wanted.connect(self.comment.setFocus)
        self._show()

    def _submit(self) -> None:
        self.comment.clearFocus()
        self._reviewing.disagree()

    def _show(self) -> None:
        reviewing = self._reviewing
        rows = [
            Row(
                index,
                reviewing.title(one),
                one.status.capitalize(),
                "warning" if one.status is BatchStatus.SENT_BACK else "muted",
            )
            for index, one in enumerate(reviewing.batches)
        ]
        self.batches.show_rows(
            rows, reviewing.batches.index(reviewing.batch) if reviewing.batch in reviewing.batches else None
        )
        rows = [
            Row(
                index,
                f"{display_name(one.name)}{' mask' * one.is_mask}, frame {one.frame}",
                {None: "To check", True: "✓ Agreed", False: f"✗ {one.comment}"}[one.agreed],
                "warning" if one.agreed is False else "muted",
            )
            for index, one in enumerate(reviewing.checks)
        ]
        self.checks.show_rows(rows, reviewing.index)
        self._progress.setText(f"{sum(one.agreed is not None for one in reviewing.checks)} of {len(rows)} checked")
        self.comment.setText(reviewing.comment)
        self._checking.setVisible(bool(rows))
        self._advice.setVisible(not rows)
        self.share.setVisible(any(one.status is BatchStatus.WAITING for one in reviewing.batches))
