"""Switch from one project to another, and remember which were used last."""

from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Signal

from limbwise import user
from limbwise.app.window.state.messages import Messages
from limbwise.app.window.state.project_state import ProjectState
from limbwise.app.window.state.workers import Workers
from limbwise.errors import DamagedProject, LimbwiseError
from limbwise.store.db.folder import is_project
from limbwise.store.db.location import SharedLocationError, describe_sharing
from limbwise.store.project import Project

_LAST_PROJECT = "last_project"
_OWN_PROJECT = "own_project"


class ProjectOpener(QObject):
    """Opens projects for editing. It reports failures itself, or by a signal where a feature can offer a remedy."""

    damage_found = Signal(object)
    """The `DamagedProject` error that kept a project from opening."""
    local_copy_needed = Signal(object)
    """The folder of a project that is shared or synced, and so cannot be edited where it is."""

    def __init__(self, state: ProjectState, workers: Workers, messages: Messages, settings: QSettings) -> None:
        super().__init__()
        self._state = state
        self._workers = workers
        self._messages = messages
        self._settings = settings
        self.projects_folder = user.data_folder() / "projects"
        self.sample_folder = self.projects_folder / "Sample"
        # It is read only once, so that another window cannot change where this one's videos go.
        remembered = self._recall(_OWN_PROJECT)
        is_usable = remembered and not describe_sharing(remembered)
        self._own_folder = remembered if remembered and is_usable else self.projects_folder / "My project"

    @property
    def destination(self) -> Path:
        """The project that new videos go into: the open one, unless that is the sample's."""
        project = self._state.project
        if project and project.folder != self.sample_folder.resolve():
            return project.folder
        return self._own_folder.resolve()

    def open(self, folder: Path) -> bool:
        """Open or create the project in a folder, and say whether that worked. If not, the open project stays."""
        folder = folder.resolve()
        current = self._state.project
        if current and current.folder == folder:
            if current.is_usable:
                return True
            self._switch_to(None)
        try:
            project = Project(folder, writable=True)
        except LimbwiseError as error:
            self._report(error, folder)
            return False
        self._switch_to(project)
        self._settings.setValue(_LAST_PROJECT, str(folder))
        is_hand_out = project.setting("copy") is not None
        if folder != self.sample_folder.resolve() and not is_hand_out:
            self._own_folder = folder
            self._settings.setValue(_OWN_PROJECT, str(folder))
        return True

    def open_last(self) -> None:
        if folder := self._recall(_LAST_PROJECT):
            self.open(folder)

    def _report(self, error: LimbwiseError, folder: Path) -> None:
        can_copy = is_project(folder) and not describe_sharing(self.sample_folder)
        if isinstance(error, SharedLocationError) and can_copy:
            self.local_copy_needed.emit(folder)
            return
        self._messages.show_error(str(error))
        if isinstance(error, DamagedProject):
            self.damage_found.emit(error)

    def _switch_to(self, project: Project | None) -> None:
        self._workers.models.cancel_all()
        self._state.use_project(project)

    def _recall(self, setting: str) -> Path | None:
        folder = self._settings.value(setting)
        return Path(str(folder)) if folder and is_project(Path(str(folder))) else None
