"""The actions that start, pause and cancel training."""

from limbwise.app.window.features.training.controller import TrainingController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.menus import Section
from limbwise.app.window.shell.workspaces import PanelPage


class TrainingActions:
    """Holds the actions that the Training panel has buttons for."""

    def __init__(self, app: AppContext, training: TrainingController, page: PanelPage) -> None:
        add = app.actions.add

        def train() -> None:
            page.open()
            training.start()

        toggle_panel = add("training_panel", "Training panel", page.toggle, enabled=app.has_video)
        self.train = add(
            "train",
            "Train on this project's labels",
            train,
            enabled=lambda: app.has_video() and not training.job,
            short="Train",
        )
        self.pause = add(
            "pause_training",
            "Pause training",
            training.toggle_pause,
            enabled=lambda: training.job,
            checked=lambda: training.job and training.job.paused,
            short="Pause",
        )
        self.cancel = add(
            "cancel_training",
            "Cancel training",
            training.cancel,
            enabled=lambda: training.job or training.is_unfinished,
            short="Cancel",
        )
        app.menus.add(Section.TRAINING, toggle_panel, self.train, self.pause, self.cancel)
        training.worker.changed.connect(app.actions.update)
