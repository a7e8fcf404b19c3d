"""Plug playback, the range and the view into the window."""

from limbwise.app.window.features.navigation.actions import PlaybackActions, RangeActions, ViewActions
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.widgets.action_button import ActionButton


class NavigationFeature:
    """Adds the playback, range and zoom controls."""

    def __init__(self, app: AppContext) -> None:
        playback = PlaybackActions(app)
        play_button = ActionButton(playback.play, "flat", "play")
        app.player.moved.connect(lambda: play_button.show_icon("pause" if app.player.is_playing else "play"))
        app.slots.playback += [
            ActionButton(playback.previous, "flat", "previous"),
            play_button,
            ActionButton(playback.next, "flat", "next"),
        ]

        app.slots.range_controls.append(ActionButton(RangeActions(app).clear, "flat", "close"))

        view = ViewActions(app)
        app.slots.zoom += [
            ActionButton(view.follow, "small"),
            ActionButton(view.zoom_out, "flat", "zoom_out"),
            ActionButton(view.zoom_in, "flat", "zoom_in"),
            ActionButton(view.fit, "flat", "fit"),
        ]
