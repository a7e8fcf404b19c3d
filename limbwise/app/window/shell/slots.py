"""The places in the shared bars that features fill. The shell builds the bars once all features are registered."""

from collections.abc import Callable, Collection
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from limbwise.app.window.state.selection import Tool


class Slots:
    """Within a slot, things come in the order in which features are registered."""

    def __init__(self) -> None:
        # The toolbar, from left to right.
        self.toolbar_file: list[QWidget] = []
        self.toolbar_tools: list[QWidget] = []
        self.toolbar_models: list[QWidget] = []
        self.toolbar_panels: list[QWidget] = []

        # The toolbar's Export menu, from top to bottom.
        self.export_labels: list[QAction] = []
        self.export_figures: list[QAction] = []
        self.export_dataset: list[QAction] = []

        self.tool_options: dict[QAction, Collection[Tool]] = {}
        """Buttons above the canvas, each shown while one of its tools is in use."""

        # The bar below the canvas, from left to right.
        self.playback: list[QWidget] = []
        self.range_edits: list[QWidget] = []
        self.range_controls: list[QWidget] = []
        self.zoom: list[QWidget] = []
        self.below_timeline: list[QWidget] = []

        self.inspector: list[QWidget] = []
        """The sections of the panel for the selected person. The last takes any spare height."""

        # The buttons of the empty window, from left to right.
        self.welcome_open: list[QWidget] = []
        self.welcome_sample: list[QWidget] = []

        self.openers: dict[str | None, Callable[[Path], object]] = {}
        """What opens a dropped file, by its suffix in lower case. That under None takes all other files."""
        self.on_close: list[Callable[[], object]] = []
        """Called when the window closes, while the project is still open."""
