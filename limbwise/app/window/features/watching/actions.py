"""The actions that slow playback down, loop it, and put two recordings side by side."""

from functools import partial

from limbwise.app.window.features.watching.comparison_dialog import ComparisonDialog
from limbwise.app.window.features.watching.controller import SPEEDS, PlaybackController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.menus import SEPARATOR, Section


class WatchingActions:
    """The entries of View > Watch."""

    def __init__(self, app: AppContext, playback: PlaybackController) -> None:
        self._app = app
        add = partial(app.actions.add, enabled=app.has_frames)

        def is_at(speed: float) -> bool:
            return app.player.speed == speed

        self.speeds = [
            add(f"speed_{100 * speed:.0f}", text, partial(app.player.set_speed, speed), checked=partial(is_at, speed))
            for speed, text in SPEEDS.items()
        ]
        self.loop = add(
            "loop",
            "Loop",
            playback.toggle_looping,
            checked=lambda: playback.is_looping,
            tip="Play the selected range, or else the whole video, over and over",
        )
        self.compare = add(
            "compare",
            "Two recordings side by side…",
            self._open_comparison,
            enabled=lambda: app.has_frames() and not app.state.is_photographs,
            short="Side by side",
            tip="Play two recordings together, such as before and after a socket change",
        )
        app.menus.add(
            Section.WATCHING,
            *self.speeds,
            add("slower", "Play slower", partial(playback.step_speed, 1)),
            add("faster", "Play faster", partial(playback.step_speed, -1)),
            SEPARATOR,
            self.loop,
            self.compare,
        )

    def _open_comparison(self) -> None:
        if project := self._app.state.project:
            self._app.player.pause()
            ComparisonDialog(self._app, project).open()
