"""The actions that name the annotator, hand videos out and merge projects back."""

from limbwise.app.window.features.merge.controller import MergeController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.menus import Section


def add_merge_actions(app: AppContext, merge: MergeController) -> None:
    add = app.actions.add
    app.menus.add(Section.ANNOTATOR, add("annotator", "Your name…", merge.ask_for_name))
    app.menus.add(
        Section.MERGE,
        add("hand_out", "Hand out videos as a project…", merge.ask_to_hand_out, enabled=app.has_video),
        add("merge", "Merge a project back…", merge.ask_to_merge, enabled=app.has_project),
    )
