"""Plug the opening of projects and videos into the window."""

from limbwise.app.window.features.projects.actions import ProjectActions
from limbwise.app.window.features.projects.controller import ProjectController
from limbwise.app.window.features.projects.copy_controller import CopyController
from limbwise.app.window.features.tracking.feature import TrackingFeature
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.widgets.action_button import ActionButton


class ProjectsFeature:
    """Adds the ways of opening and copying projects."""

    def __init__(self, app: AppContext) -> None:
        self.controller = ProjectController(app, app.feature(TrackingFeature).controller)
        self.copying = CopyController(app)
        actions = ProjectActions(app, self.controller, self.copying)
        app.slots.openers[None] = self.controller.open
        app.slots.toolbar_file.append(ActionButton(actions.open_video, "flat", "open"))
        app.slots.welcome_open += [
            ActionButton(actions.open_video, "primary", "open"),
            ActionButton(actions.open_folder, icon="open"),
            ActionButton(actions.open_images, icon="open"),
        ]
        app.slots.welcome_sample.append(ActionButton(actions.open_sample, icon="play"))
