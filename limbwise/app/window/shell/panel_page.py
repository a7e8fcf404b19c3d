"""A tab's page whose panel is built when it is first needed, so that the window starts quickly."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from limbwise.app.window.widgets.layout import column


class PanelPage(QWidget):
    """An empty page until `build()` is called."""

    def __init__(self, make_panel: Callable[[], QWidget]) -> None:
        super().__init__()
        self._make_panel = make_panel
        self.panel: QWidget | None = None

    def build(self) -> QWidget:
        """Return the panel, building it if this is the first time."""
        if self.panel is None:
            self.panel = self._make_panel()
            self.setLayout(column(self.panel))
        return self.panel
