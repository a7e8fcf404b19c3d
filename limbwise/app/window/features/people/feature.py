"""Plug people's names, anatomies and tracks into the window."""

from limbwise.app.window.features.people.actions import PeopleActions
from limbwise.app.window.features.people.anatomy_controller import AnatomyController
from limbwise.app.window.features.people.controller import PeopleController
from limbwise.app.window.features.people.guide_steps import find_anatomy_step
from limbwise.app.window.features.people.panel import PersonPanel
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.guide import GuideStage


class PeopleFeature:
    """Adds the People menu's entries, and the inspector's name and anatomy."""

    def __init__(self, app: AppContext) -> None:
        self.controller = PeopleController(app)
        self.anatomy = AnatomyController(app)
        actions = PeopleActions(app, self.controller, self.anatomy)
        self.panel = PersonPanel(app, self.controller, self.anatomy, actions)
        app.guide.add_stage(GuideStage.ANATOMY, lambda: find_anatomy_step(app, self.anatomy))
        app.slots.inspector.append(self.panel)
        app.slots.on_close.append(self.panel.name.clearFocus)  # That saves a name that is still being typed.
