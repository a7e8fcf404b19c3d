"""Plug the labelling of photographs into the window."""

from functools import partial

from limbwise.app.window.features.photographs.controller import PhotographsController
from limbwise.app.window.features.photographs.walk import PictureWalk
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.guide import GuideStage
from limbwise.app.window.shell.menus import Section
from limbwise.app.window.shell.workspaces import Workspace
from limbwise.app.window.widgets.action_button import ActionButton


class PhotographsFeature:
    """Adds a switch below the picture, which shows while a folder of pictures is open, and the guide's steps."""

    def __init__(self, app: AppContext) -> None:
        self._app = app
        self.controller = PhotographsController(app)
        self.walk = PictureWalk(app)
        switch = app.actions.add(
            "photographs",
            "These pictures are unrelated photographs",
            self.controller.toggle,
            enabled=self.controller.is_folder,
            checked=lambda: app.state.is_photographs,
            short="Photographs",
            tip="On: the pictures are unrelated, and nothing is tracked between them. Off: they are a video's frames",
        )
        add = partial(app.actions.add, enabled=lambda: app.state.is_photographs)
        app.menus.add(
            Section.VIDEOS,
            switch,
            add("next_in_photographs", "Next person to check in the photographs", partial(self.walk.go, 1)),
            add("previous_in_photographs", "Previous person to check in the photographs", partial(self.walk.go, -1)),
        )
        app.guide.add_stage(GuideStage.FIND_IN_PHOTOGRAPHS, self.walk.find_search_step)
        app.guide.add_stage(GuideStage.CHECK_PHOTOGRAPH, self.walk.find_checking_step)
        self._button = ActionButton(switch, "small")
        app.slots.playback.append(self._button)
        app.state.lists_changed.connect(self._refresh)
        app.workspaces.changed.connect(self._refresh)

    def _refresh(self) -> None:
        self._button.setVisible(self.controller.is_folder() and self._app.workspaces.current is Workspace.LABEL)
        text = "Find everyone" if self._app.state.is_photographs else "Track everyone"
        self._app.actions["track_all"].setIconText(text)
