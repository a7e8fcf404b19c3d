"""The Training panel: start and watch fine-tuning, and choose among the project's models."""

from dataclasses import replace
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
from limbwise.app.window.widgets.controls import Panel, button, label
from limbwise.app.window.widgets.layout import STRETCH, column, row
from limbwise.app.window.widgets.table_view import TableView
from limbwise.progress import format_count


class TrainingPanel(Panel):
    """From top to bottom: the controls, the run's curves, and the models with their comparisons."""

    def __init__(
        self, training: TrainingController, inference: Inference, actions: TrainingActions, refresh: QAction
    ) -> None:
        super().__init__("side")
        self._training = training
        self._inference = inference

        controls = self._build_controls(actions)
        self.curves = TrainingCurves()
        self.held_out = label(style="muted", wrap=True)
        middle = column(self.curves, self.held_out, gap=0)
        results = self._build_results(refresh)
        layout = column(controls, middle, results, margin=10, gap=10)
        layout.setStretchFactor(middle, 1)
        layout.setStretchFactor(results, 1)
        self.setLayout(layout)

        training.changed.connect(self._show_run)
        training.models_changed.connect(self._show_project)
        inference.settings_changed.connect(self._show_project)
        self._show_project()
        self._show_run()

    def _build_controls(self, actions: TrainingActions) -> QWidget:
        self.status = label(wrap=True)
        self.automatic = QCheckBox("Train after every")
        self.automatic.clicked.connect(self._save_interval)
        self.every = QSpinBox(minimum=10, maximum=10_000, value=50, suffix=" poses")
        self.every.editingFinished.connect(self._save_interval)
        self.minutes = QSpinBox(minimum=1, maximum=600, value=5, suffix=" min")
        self.minutes.editingFinished.connect(self._save_minutes)
        for box, name in ((self.every, "Poses between runs"), (self.minutes, "Time limit")):
            box.setAccessibleName(name)
            box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.by_time = QCheckBox("Learn everyone, and test on other moments of their videos")
        self.by_time.setToolTip("Otherwise whole people are held out for the test, and are not learned")
        self.by_time.clicked.connect(self._save_by_time)

        buttons = row(
            ActionButton(actions.train, "primary"), ActionButton(actions.pause), ActionButton(actions.cancel), STRETCH
        )
        limits = row(self.automatic, self.every, 12, label("For at most"), self.minutes, STRETCH)
        controls = QWidget()
        controls.setLayout(column(buttons, self.status, limits, self.by_time))
        return controls

    def _build_results(self, refresh: QAction) -> QWidget:
        self.models = QComboBox()
        self.models.setAccessibleName("The project's models")
        self.models.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.models.currentIndexChanged.connect(self._show_model)
        self.use = button("Use it", lambda: self._training.use_model(self._selected_model))
        self.verdict = label(wrap=True)
        self.comparison = TableView("Held-out error")

        chooser = row(label("Model"), self.models, self.use, ActionButton(refresh), gap=4)
        chooser.setStretchFactor(self.models, 1)
        layout = column(chooser, self.verdict, self.comparison, gap=4)
        layout.addStretch()
        layout.setStretchFactor(self.comparison, 1)
        results = QWidget()
        results.setLayout(layout)
        return results

    def _save_interval(self) -> None:
        every = self.every.value() if self.automatic.isChecked() else 0
        self._training.set_options(replace(self._training.options, every=every))

    def _save_minutes(self) -> None:
        self._training.set_options(replace(self._training.options, minutes=self.minutes.value()))

    def _save_by_time(self) -> None:
        self._training.set_options(replace(self._training.options, by_time=self.by_time.isChecked()))

    @property
    def _selected_model(self) -> FineTunedModel | None:
        """None stands for the model that all projects start with."""
        return next((model for model in self._training.models if model.name == self.models.currentData()), None)

    def _is_in_use(self, model: FineTunedModel | None) -> bool:
        name = str(model.folder) if model else self._inference.default_keypoint_model
        return self._inference.settings.keypoints == name

    def _show_project(self) -> None:
        """Show the project's options, and list its models with the newest first."""
        options = self._training.options
        self.automatic.setChecked(options.every > 0)
        self.every.setValue(options.every or self.every.value())
        self.minutes.setValue(options.minutes)
        self.by_time.setChecked(bool(options.by_time))
        self.models.clear()
        for model in (*reversed(self._training.models), None):
            name = model.name if model else Path(self._inference.default_keypoint_model).name
            self.models.addItem(f"{name}  ✓ in use" if self._is_in_use(model) else name, model and model.name)

    def _show_model(self) -> None:
        model = self._selected_model
        comparison = model.comparison if model else None
        self.use.setEnabled(not self._is_in_use(model))
        self.use.setText("Use it" if model or self._is_in_use(model) else "Go back to it")
        if comparison:
            self.verdict.setText(comparison.verdict)
        else:
            self.verdict.setText("" if model else "This model has not seen the project's labels.")
        self.comparison.setVisible(comparison is not None)
        self.comparison.show_table(comparison.table() if comparison else None)
        self._show_run()

    def _show_run(self) -> None:
        self.status.setText(self._describe_run())
        held_out = self._describe_held_out()
        self.held_out.setText(f"Held out: {held_out}" if held_out else "")
        self.curves.show_run(self._training.curves)

    def _describe_run(self) -> str:
        training = self._training
        job = training.job
        if job and job.paused:
            return "Paused."
        if job and training.curves and job.progress is training.curves:
            minutes, seconds = divmod(round(training.curves.seconds_left), 60)
            return f"Training: {training.curves.done:.0%}, about {minutes}:{seconds:02} left. You can go on labelling."
        if job:
            return f"{job.progress.stage if job.progress else job.title}…"
        if training.is_unfinished:
            return "A run was cut short. Train goes on with it, and Cancel drops it."
        text = "Train learns from all the project's labels. About 50 poses make a clear difference."
        if training.new_pose_count:
            text += f" {format_count(training.new_pose_count, 'pose')} labelled since the last run."
        return text

    def _describe_held_out(self) -> str:
        """Say which labels are held out: by the run that is going on, or else by the selected model's."""
        if self._training.job:
            return self._training.curves.held_out if self._training.curves else ""
        model = self._selected_model
        return model.comparison.held_out if model and model.comparison else ""
