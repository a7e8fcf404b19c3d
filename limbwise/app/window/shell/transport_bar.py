"""The strip below the canvas: playback controls, the selected range or else the legend, and the timeline."""

from PySide6.QtWidgets import QWidget

from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.widgets.controls import Panel, label
from limbwise.app.window.widgets.layout import STRETCH, column, row
from limbwise.core.skeleton import display_name

_LEGEND = "○ proposed     ● set     ◆ limb end     ■ device point     blue left, orange right"


class TransportBar(Panel):
    """Lays out the playback, range and zoom slots above the timeline."""

    def __init__(self, app: AppContext) -> None:
        super().__init__("footer")
        self._selection = app.selection
        self._player = app.player
        self._position = label()
        self._legend = label(_LEGEND, "muted")
        self._range_text = label()
        self._range_bar = QWidget()
        self._range_bar.setLayout(row(self._range_text, *app.slots.range_edits, *app.slots.range_controls, gap=4))
        controls = row(
            *app.slots.playback,
            8,
            self._position,
            STRETCH,
            self._legend,
            self._range_bar,
            16,
            *app.slots.zoom,
            margin=4,
            gap=2,
        )
        self.setLayout(column(controls, app.timeline, gap=0))
        app.player.moved.connect(self._show_position)
        app.selection.changed.connect(self._show_range)
        self._show_range()

    def _show_range(self) -> None:
        span = self._selection.span
        self._legend.setVisible(not span)
        self._range_bar.setVisible(bool(span))
        if span:
            text = f"Frames {span[0]:,} to {span[-1]:,}"
            if point := self._selection.point:
                text += f", {display_name(point).lower()}"
            self._range_text.setText(f"{text}:  ")

    def _show_position(self) -> None:
        player = self._player
        if not player.source:
            self._position.clear()
            return
        minutes, seconds = divmod(round(player.source.index.timestamp(player.wanted), 2), 60)
        self._position.setText(f"Frame {player.wanted:,} / {player.count - 1:,}     {minutes:.0f}:{seconds:05.2f}")
