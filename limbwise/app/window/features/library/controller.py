"""Choose the default keypoint model from the user's library, and add models to it or remove them."""

from PySide6.QtCore import QObject, Signal

from limbwise.app.jobs.library.requests import AddModelRequest
from limbwise.app.library import project_models, user_models
from limbwise.app.library.user_models import LibraryModel
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.worker_client import JobHandle, WorkerClient
from limbwise.core.model_header import STARTER

_DEFAULT_MODEL_SETTING = "keypoint_model"


class LibraryController(QObject):
    """Models are read in a worker of its own. Its methods raise `LimbwiseError` for the dialog to show."""

    model_added = Signal(str, str)
    """The new model's name, and a line that describes it."""

    def __init__(self, app: AppContext) -> None:
        super().__init__()
        self._app = app
        self.worker = WorkerClient()
        self._set_default(str(app.settings.value(_DEFAULT_MODEL_SETTING) or STARTER))

    def is_in_use(self, model: LibraryModel) -> bool:
        return self._app.inference.settings.keypoints == _model_reference(model)

    def use(self, model: LibraryModel) -> None:
        """Make a model the default, and have the open project use it in place of its own."""
        self._app.settings.setValue(_DEFAULT_MODEL_SETTING, model.name)
        if project := self._app.state.project:
            with self._app.messages.reporting_errors():
                project_models.activate_model(project, None)
        self._set_default(model.name)

    def add(self, source: str) -> None:
        """Copy a model into the library, from a checkpoint, a folder or a hub name."""
        folder = user_models.new_model_folder(source, None)

        def announce(summary: str) -> None:
            self.model_added.emit(folder.name, summary)

        self.worker.submit(JobHandle("Reading the model", AddModelRequest(source, folder), on_done=announce))

    def remove(self, model: LibraryModel) -> None:
        was_default = self._app.inference.default_keypoint_model == str(model.folder)
        user_models.remove_model(model.name)
        if was_default:
            self._set_default(STARTER)

    def _set_default(self, name: str) -> None:
        """Fall back on the starter if the named model is no longer there."""
        references = {model.name: _model_reference(model) for model in user_models.list_models()}
        self._app.inference.set_default_keypoint_model(references.get(name, STARTER))


def _model_reference(model: LibraryModel) -> str:
    """Return how a job names this model."""
    return STARTER if model.name == STARTER else str(model.folder)
