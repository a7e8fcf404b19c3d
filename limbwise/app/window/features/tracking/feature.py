"""Plug finding, outlining and tracking into the window."""

from limbwise.app.window.features.tracking.actions import TrackingActions
from limbwise.app.window.features.tracking.controller import TrackingController
from limbwise.app.window.features.tracking.guide_steps import TrackingSteps
from limbwise.app.window.features.tracking.preparer import Preparer
from limbwise.app.window.features.tracking.prompt_controller import PromptController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.guide import GuideStage
from limbwise.app.window.shell.workspaces import Workspace
from limbwise.app.window.widgets.action_button import ActionButton


class TrackingFeature:
    """Adds the tracking buttons, and makes the mask tools' clicks and boxes work."""

    def __init__(self, app: AppContext) -> None:
        self.controller = TrackingController(app)
        self.actions = TrackingActions(app, self.controller)
        app.slots.toolbar[Workspace.LABEL] += [
            ActionButton(self.actions.find, icon="find"),
            ActionButton(self.actions.track, icon="track"),
            ActionButton(self.actions.track_everyone, icon="track"),
        ]
        steps = TrackingSteps(app, self.controller)
        app.guide.add_stage(GuideStage.FIND, steps.find_search_step)
        app.guide.add_stage(GuideStage.TRACK, steps.find_tracking_step)

        self.preparer = Preparer(app)
        self.prompts = PromptController(app)
        app.canvas.gestures.prompt_clicked.connect(self.prompts.add_click)
        app.canvas.gestures.box_drawn.connect(self.prompts.set_box)
        app.canvas.add_layer(self.prompts.draw_prompts)
        app.workers.models.changed.connect(lambda: app.canvas.show_busy(is_busy=bool(self.prompts.pending)))
