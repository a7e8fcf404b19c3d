"""Plug hand-outs and merging into the window."""

from limbwise.app.window.features.merge.actions import add_merge_actions
from limbwise.app.window.features.merge.controller import MergeController
from limbwise.app.window.shell.context import AppContext


class MergeFeature:
    """Adds the actions for the annotator's name, hand-outs and merging."""

    def __init__(self, app: AppContext) -> None:
        self.controller = MergeController(app)
        add_merge_actions(app, self.controller)
