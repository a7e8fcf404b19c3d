"""The path from a new video to a report. Features say what is left to do at each stage, and the first comes next."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum, auto

from PySide6.QtCore import QObject, Signal

from limbwise.app.window.shell.workspaces import Workspace, Workspaces


class GuideStage(IntEnum):
    """In the order in which they are offered."""

    FIND_IN_PHOTOGRAPHS = auto()
    FIND = auto()
    ANATOMY = auto()
    CHECK_PHOTOGRAPH = auto()
    TRACK = auto()
    CHECK = auto()
    REPORT = auto()


@dataclass(frozen=True)
class GuideStep:
    """The text of the next-step button, the hint beside it, and what a press does. Without `run`, the user waits."""

    text: str
    hint: str
    run: Callable[[], object] | None = None


StepFinder = Callable[[], GuideStep | None]
"""Returns what is left to do at one stage, if anything. It is asked at every frame, so it must be quick."""


class Guide(QObject):
    """It keeps no record of its own. The step follows from the project, so it stays right after an undo."""

    changed = Signal()
    """A feature emits this when its step changes for any reason but the selection, the workspace or a model's job."""

    def __init__(self, workspaces: Workspaces) -> None:
        super().__init__()
        self._workspaces = workspaces
        self._finders: dict[Workspace, dict[GuideStage, StepFinder]] = {workspace: {} for workspace in Workspace}

    def add_stage(self, stage: GuideStage, find_step: StepFinder, workspace: Workspace = Workspace.LABEL) -> None:
        self._finders[workspace][stage] = find_step

    def find_step(self) -> GuideStep | None:
        """Return the next step in the workspace in use."""
        finders = self._finders[self._workspaces.current]
        for stage in sorted(finders):
            if step := finders[stage]():
                return step
        return None

    def take_step(self) -> None:
        step = self.find_step()
        if step and step.run:
            step.run()
            self.changed.emit()
