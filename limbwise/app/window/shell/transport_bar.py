"""The strip below the canvas: the playback and zoom controls, and the timeline."""

from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.widgets.controls import Panel, label
from limbwise.app.window.widgets.layout import STRETCH, column, row


class TransportBar(Panel):
    """Lays out the playback and zoom slots above the timeline."""

    def __init__(self, app: AppContext) -> None:
        super().__init__("footer")
        self._player = app.player
        self._position = label()
        controls = row(*app.slots.playback, 8, self._position, STRETCH, *app.slots.zoom, gap=2)
        controls.setContentsMargins(4, 0, 4, 0)
        self.setLayout(column(controls, app.timeline, gap=0))
        app.player.moved.connect(self._show_position)

    def _show_position(self) -> None:
        player = self._player
        if not player.source:
            self._position.clear()
            return
        minutes, seconds = divmod(round(player.source.index.timestamp(player.wanted), 2), 60)
        self._position.setText(f"Frame {player.wanted:,} / {player.count - 1:,}     {minutes:.0f}:{seconds:05.2f}")
