"""What every feature is given: the window's state, and the places to plug into."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QMainWindow

from limbwise.app.window.canvas.canvas import Canvas
from limbwise.app.window.shell.actions import Actions
from limbwise.app.window.shell.guide import Guide
from limbwise.app.window.shell.menus import Menus
from limbwise.app.window.shell.slots import Slots
from limbwise.app.window.shell.workspaces import Workspaces
from limbwise.app.window.state.inference import Inference
from limbwise.app.window.state.last_folder import LastFolder
from limbwise.app.window.state.messages import Messages
from limbwise.app.window.state.player import Player
from limbwise.app.window.state.project_opener import ProjectOpener
from limbwise.app.window.state.project_state import ProjectState
from limbwise.app.window.state.selection import Selection
from limbwise.app.window.state.view_saver import ViewSaver
from limbwise.app.window.state.workers import Workers
from limbwise.app.window.timeline.timeline import Timeline

Feature = TypeVar("Feature")


class AppContext:
    """One for each window. Features share nothing else, so they need not import each other."""

    def __init__(self, window: QMainWindow, settings: QSettings) -> None:
        self.window = window
        self.settings = settings

        self.messages = Messages()
        self.player = Player()
        self.state = ProjectState(self.player, self.messages)
        self.selection = Selection(self.state, self.player)
        self.workers = Workers(self.messages)
        self.inference = Inference(self.state, self.player, self.workers.models, self.messages)
        self.opener = ProjectOpener(self.state, self.workers, self.messages, settings)
        self.last_folder = LastFolder(settings)
        self._view_saver = ViewSaver(self.state, self.selection, self.player, self.messages)

        self.actions = Actions(window, settings)
        self.menus = Menus()
        self.slots = Slots()
        self.workspaces = Workspaces()
        self.guide = Guide(self.workspaces)
        self.canvas = Canvas(self.state, self.selection, self.player)
        self.timeline = Timeline(self.state, self.selection, self.player)

        self._features: list[object] = []

    def register(self, make_feature: Callable[["AppContext"], object]) -> None:
        self._features.append(make_feature(self))

    def feature(self, kind: type[Feature]) -> Feature:
        """Return the feature of this class, which must have been registered already."""
        for feature in self._features:
            if isinstance(feature, kind):
                return feature
        raise LookupError(f"{kind.__name__} is not registered yet.")

    # The usual conditions for an action to be enabled.

    def has_project(self) -> bool:
        return self.state.project is not None

    def has_video(self) -> bool:
        return self.state.video is not None

    def has_frames(self) -> bool:
        """Say whether a video is open and its file can be read."""
        return self.player.source is not None

    def has_pose(self) -> bool:
        return self.selection.pose is not None

    def has_tracked_pose(self) -> bool:
        """Say whether the selected pose belongs to a track that can be followed, unlike a loose one."""
        return self.selection.pose is not None and not self.selection.pose.track.loose

    def has_range(self) -> bool:
        return bool(self.selection.span)
