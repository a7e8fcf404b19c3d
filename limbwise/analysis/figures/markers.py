"""Keypoint markers for matplotlib, in the shapes that `core.skeleton_style` gives them."""

from collections.abc import Sequence

from matplotlib.lines import Line2D

from limbwise.analysis.figures.page_layout import BLUE, GREY, ORANGE, PURPLE
from limbwise.core import colours
from limbwise.core.colours import Colour
from limbwise.core.skeleton_style import MarkerShape, style_point

KEY_MARKER_SIZE = 4
"""In points."""
_MARKER_CODES = {MarkerShape.CIRCLE: "o", MarkerShape.DIAMOND: "D", MarkerShape.SQUARE: "s"}
_ON_PAPER = {colours.LEFT: BLUE, colours.RIGHT: ORANGE, colours.MIDDLE: GREY, colours.END: PURPLE, colours.DEVICE: "k"}
"""The colours that stand out over a video are too pale for white paper."""


def to_hex(colour: Colour) -> str:
    """Return RGB bytes as "#rrggbb"."""
    return f"#{bytes(colour).hex()}"


def choose_paper_colour(keypoint: str) -> str:
    """Return a keypoint's colour on a white background."""
    return _ON_PAPER[style_point(keypoint).colour]


def make_marker(
    keypoint: str,
    point: Sequence[float] | None = None,
    *,
    fill: str,
    edge: str,
    edge_width: float,
    size: float = KEY_MARKER_SIZE,
    label: str = "",
) -> Line2D:
    """Return a keypoint's marker at `point`, or without one an entry for a legend. Sizes are in points."""
    x, y = ([], []) if point is None else ([point[0]], [point[1]])
    return Line2D(
        x,
        y,
        marker=_MARKER_CODES[style_point(keypoint).shape],
        linestyle="",
        markerfacecolor=fill,
        markeredgecolor=edge,
        markeredgewidth=edge_width,
        markersize=size,
        label=label,
    )
