"""The places in the shared bars that features fill. The shell builds the bars once all features are registered."""

from collections.abc import Callable, Collection
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from limbwise.app.window.shell.workspaces import Workspace
from limbwise.app.window.state.selection import Tool


class Slots:
    """Within a slot, things come in the order in which features are registered."""

    def __init__(self) -> None:
        self.toolbar: dict[Workspace, list[QWidget]] = {workspace: [] for workspace in Workspace}
        """Each workspace's own buttons, in the middle of the toolbar."""
        self.toolbar_file: list[QWidget] = []
        """The buttons on the right of the toolbar, in every workspace."""

        # The toolbar's Export menu, from top to bottom.
        self.export_labels: list[QAction] = []
        self.export_figures: list[QAction] = []
        self.export_dataset: list[QAction] = []

        self.tool_options: dict[QAction, Collection[Tool]] = {}
        """Buttons above the canvas, each shown while one of its tools is in use."""

        # The buttons above the canvas while a range is selected, from left to right.
        self.range_edits: list[QWidget] = []
        self.range_controls: list[QWidget] = []

        self.beside_video: list[QWidget] = []
        """Widgets that share the canvas's width equally with it. Each is hidden until it is used."""

        # The bar below the canvas, from left to right.
        self.playback: list[QWidget] = []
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
