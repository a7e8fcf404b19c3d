"""Plug the hiding and dismissing of bystanders into the window."""

from limbwise.app.window.features.bystanders.controller import dismiss_others
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.menus import Section
from limbwise.app.window.widgets.action_button import ActionButton


class BystandersFeature:
    """Adds both actions, and their buttons under the video while it has more than one person."""

    def __init__(self, app: AppContext) -> None:
        selection = app.selection

        def has_others() -> bool:
            return len(app.state.tracks) > 1 or len(app.state.poses) > 1

        hide = app.actions.add(
            "hide_bystanders",
            "Hide bystanders",
            selection.toggle_bystanders,
            enabled=lambda: has_others() or selection.hides_bystanders,
            checked=lambda: selection.hides_bystanders,
            short="Hide others",
            tip="Show only the selected person. N then leaves the others out",
        )
        dismiss = app.actions.add(
            "dismiss_bystanders",
            "Dismiss bystanders",
            lambda: dismiss_others(app),
            enabled=lambda: selection.track and len(app.state.tracks) > 1,
            short="Dismiss others",
            tip="Remove everyone but the selected person from this video, unless they have been worked on",
        )
        app.menus.add(Section.BYSTANDERS, hide, dismiss)

        buttons = [ActionButton(action, "small") for action in (hide, dismiss)]
        app.slots.zoom[:0] = buttons

        def show_buttons() -> None:
            for button in buttons:
                button.setVisible(has_others() or selection.hides_bystanders)

        selection.changed.connect(show_buttons)
