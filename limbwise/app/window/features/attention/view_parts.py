"""Small widgets that several views of the Attention tab share."""

import cv2
import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLabel

from limbwise.analysis.attention import colour_scale
from limbwise.app.window.widgets.controls import label
from limbwise.app.window.widgets.plots import ColourBar

MAX_MODELS = 2
"""The model that proposed the pose, and one to compare it with."""
MATRIX_COLOUR_MAP = cv2.COLORMAP_VIRIDIS


def make_colour_bar(colour_map: int | None = None) -> ColourBar:
    """Make a bar for one of OpenCV's colour maps, or by default for that of the attention maps."""
    levels = np.linspace(0, 1, 256)
    if colour_map is None:
        return ColourBar(colour_scale.apply_colour_map(levels))
    return ColourBar(colour_scale.apply_colour_map(levels, colour_map))


def make_combo_box(accessible_name: str) -> QComboBox:
    """Make a box that a click does not give the focus, so that the arrow keys go on stepping through frames."""
    box = QComboBox()
    box.setAccessibleName(accessible_name)
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return box


def make_legend() -> QLabel:
    """Make a label for the rich text that `Plot.show_lines` returns."""
    return QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText)


def make_readout() -> QLabel:
    """Make a label for the value under the mouse. Its height is fixed, so that the plots above it keep still."""
    readout = label(style="muted", wrap=True)
    readout.setFixedHeight(2 * readout.fontMetrics().lineSpacing())
    return readout
