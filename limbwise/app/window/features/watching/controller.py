"""The speed of playback, and looping."""

from limbwise.app.window.shell.context import AppContext

SPEEDS = {1.0: "Full speed", 0.5: "Half speed", 0.25: "Quarter speed", 0.1: "A tenth of the speed"}
"""From the fastest to the slowest."""


def format_speed(speed: float) -> str:
    return f"{speed:g}×"


class PlaybackController:
    """While looping is on, playback goes round the selected range, or else the whole video."""

    def __init__(self, app: AppContext) -> None:
        self._app = app
        self.is_looping = False
        app.selection.changed.connect(self._set_loop)

    def step_speed(self, step: int) -> None:
        """Play one step slower for 1, and one step faster for -1."""
        speeds = list(SPEEDS)
        position = speeds.index(self._app.player.speed) + step
        self._app.player.set_speed(speeds[min(max(position, 0), len(speeds) - 1)])

    def toggle_looping(self) -> None:
        self.is_looping = not self.is_looping
        self._set_loop()

    def _set_loop(self) -> None:
        app = self._app
        app.player.loop = (app.selection.span or range(app.player.count)) if self.is_looping else None
