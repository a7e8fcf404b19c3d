"""Plug the speed of playback, looping and the side-by-side view into the window."""

from limbwise.app.window.features.watching.actions import WatchingActions
from limbwise.app.window.features.watching.controller import PlaybackController, format_speed
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.workspaces import Workspace
from limbwise.app.window.widgets.action_button import ActionButton, MenuButton


class WatchingFeature:
    """Adds two buttons beside Play, which photographs have no use for, and one to the Motion workspace."""

    def __init__(self, app: AppContext) -> None:
        self._app = app
        self.playback = PlaybackController(app)
        actions = WatchingActions(app, self.playback)
        self._speed_button = MenuButton("Speed", actions.speeds)
        self._speed_button.setProperty("look", "small")
        self._loop_button = ActionButton(actions.loop, "flat", "loop")
        app.slots.playback += [self._speed_button, self._loop_button]
        app.slots.toolbar[Workspace.MOTION].append(ActionButton(actions.compare, icon="compare"))
        for action in actions.speeds:
            action.toggled.connect(self._show_speed)
        app.state.lists_changed.connect(self._show_buttons)
        self._show_speed()

    def _show_speed(self) -> None:
        self._speed_button.show_title(format_speed(self._app.player.speed))

    def _show_buttons(self) -> None:
        for button in (self._speed_button, self._loop_button):
            button.setVisible(not self._app.state.is_photographs)
