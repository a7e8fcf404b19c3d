"""Start and watch fine-tuning, and choose among the project's models."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QComboBox, QSpinBox, QWidget

from limbwise.app.library.project_models import FineTunedModel
from limbwise.app.window.features.training.actions import TrainingActions
from limbwise.app.window.features.training.controller import TrainingController
from limbwise.app.window.features.training.curves import TrainingCurves
from limbwise.app.window.state.inference import Inference
from limbwise.app.window.widgets.action_button import ActionButton
from limbwise.app.window.widgets.controls import ElidedLabel, Panel, button, label
from limbwise.app.window.widgets.layout import STRETCH, column, row
from limbwise.app.window.widgets.table_view import TableView
from limbwise.progress import format_count


class TrainingPanel(Panel):
    def __init__(
        self, learning: TrainingController, inference: Inference, actions: TrainingActions, refresh: QAction
    ) -> None:
        super().__init__("side")
        self._learning = learning
        self._inference = inference
        self.state, self.held_out, self.verdict = label(wrap=True), ElidedLabel("muted"), label(wrap=True)
        self.auto, self.by_time = QCheckBox("Train after every"), QCheckBox("Learn everyone: test on other times")
        self.by_time.setToolTip("Otherwise whole people are held out for the test, and are not learned")
        self.every = _spin("Poses between runs", 10, 10_000, 50, " poses")
        self.minutes = _spin("Time limit", 1, 600, 5, " min")
        self.auto.clicked.connect(self._set_every)
        self.every.editingFinished.connect(self._set_every)
        self.minutes.editingFinished.connect(lambda: learning.set_option("minutes", self.minutes.value()))
        self.by_time.clicked.connect(lambda on: learning.set_option("by_time", on))
        self.models, self.comparison, self.curves = QComboBox(), TableView("Held-out error"), TrainingCurves()
        self.models.setAccessibleName("The project's models")
        self.models.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.models.currentIndexChanged.connect(self._show_model)
        self.use = button("Use it", lambda: learning.use(self._selected()))

        controls, results = QWidget(), QWidget()
        buttons = (
            ActionButton(actions.train, "primary"),
            ActionButton(actions.pause),
            ActionButton(actions.cancel),
        )
        options = row(self.auto, self.every, STRETCH), row(label("For at most"), self.minutes, STRETCH), self.by_time
        controls.setLayout(column(row(*buttons, STRETCH), self.state, STRETCH, *options, gap=4))
        controls.setFixedWidth(controls.sizeHint().width())
        choosing = row(self.models, self.use, ActionButton(refresh), gap=4)
        choosing.setStretchFactor(self.models, 1)
        results.setLayout(beside := column(choosing, self.verdict, self.comparison, gap=4))
        beside.addStretch()
        beside.setStretchFactor(self.comparison, 1)
        layout = row(controls, middle := column(self.curves, self.held_out, gap=0), results, margin=10, gap=16)
        layout.setStretchFactor(middle, 5)
        layout.setStretchFactor(results, 4)
        self.setLayout(layout)
        learning.changed.connect(self._show_run)
        learning.models_changed.connect(self._list)
        inference.settings_changed.connect(self._list)
        self._list()
        self._show_run()

    def _set_every(self) -> None:
        self._learning.set_option("every", self.every.value() * self.auto.isChecked())

    def _selected(self) -> FineTunedModel | None:
        return next((model for model in self._learning.models if model.name == self.models.currentData()), None)

    def _is_used(self, model: FineTunedModel | None) -> bool:
        return self._inference.settings.keypoints == (
            str(model.folder) if model else self._inference.default_keypoint_model
        )

    def _list(self) -> None:
        options = self._learning.options
        self.auto.setChecked(options["every"] > 0)
        self.every.setValue(options["every"] or self.every.value())
        self.minutes.setValue(options["minutes"])
        self.by_time.setChecked(bool(options["by_time"]))
        self.models.clear()
        for model in (*reversed(self._learning.models), None):
            name = model.name if model else Path(self._inference.default_keypoint_model).name
            self.models.addItem(f"{name}{'  ✓ in use' * self._is_used(model)}", model and model.name)

    def _show_model(self) -> None:
        model = self._selected()
        comparison = model.comparison if model else None
        self.use.setEnabled(not self._is_used(model))
        self.use.setText("Use it" if model else "Go back to it")
        self.verdict.setText(
            comparison.verdict if comparison else "This model has not seen the project's labels." * (not model)
        )
        self.comparison.setVisible(comparison is not None)
        self.comparison.show_table(comparison.table() if comparison else None)
        self._show_run()

    def _show_run(self) -> None:
        learning, job, curves = self._learning, self._learning.job, self._learning.curves
        if job and job.paused:
            state = "Paused."
        elif job and curves and job.progress is curves:
            minutes, seconds = divmod(round(curves.seconds_left), 60)
            state = f"Training: {curves.done:.0%}, about {minutes}:{seconds:02} left. You can go on labelling."
        elif job:
            state = f"{job.progress.stage if job.progress else job.title}…"
        elif learning.is_unfinished:
            state = "A run was cut short. Train goes on with it, and Cancel drops it."
        else:
            fresh = f" {format_count(learning.fresh, 'pose')} labelled since the last run." if learning.fresh else ""
            state = f"Train learns from all the project's labels. About 50 poses make a clear difference.{fresh}"
        self.state.setText(state)
        comparison = (model := self._selected()) and model.comparison
        held_out = curves.held_out if job and curves else comparison.held_out if comparison and not job else ""
        self.held_out.show_text(held_out and f"Held out: {held_out}")
        self.curves.show_run(curves)


def _spin(name: str, least: int, most: int, value: int, suffix: str) -> QSpinBox:
    spin = QSpinBox(minimum=least, maximum=most, value=value, suffix=suffix)
    spin.setAccessibleName(name)
    spin.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    return spin
