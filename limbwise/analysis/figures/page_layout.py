"""Lay a figure out in inches, so that its type has its stated size in print, and save it."""

import io
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import accumulate
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from limbwise.analysis.figures import fonts
from limbwise.arrays import Image

SMALL_TYPE = 7
"""In points. No type is smaller."""
HEADING_TYPE = SMALL_TYPE + 1
_HEADING_WIDENING = 1.15
"""How much wider a text is in the heading type."""
LINE = 0.13
"""The height of a line of the small type, in inches."""
MARGIN = 0.04
"""In inches."""

# From Okabe and Ito's palette, which people with colour blindness can tell apart.
BLUE = "#0072b2"
ORANGE = "#d55e00"
GREEN = "#009e73"

GREY = "#666666"
PURPLE = "#7a3fbf"

_LETTER_INCHES = 0.06
_MIN_LETTERS = 4
_COLOUR_BAR_INCHES = 0.07
_VIRAMA_CLASS = 9
_STYLE: Any = {
    "font.size": SMALL_TYPE,
    "font.family": fonts.MAIN_FAMILY,
    "axes.titlesize": HEADING_TYPE,
    "axes.titlepad": 3,
    "axes.linewidth": 0.5,
    "pdf.fonttype": 42,  # TrueType, since publishers refuse Type 3.
    "svg.fonttype": "none",  # Text stays text.
    "svg.hashsalt": "limbwise",  # The same figure gives the same bytes.
    "text.parse_math": False,  # A user's "$" is not a formula.
    "lines.linewidth": 1,
    "lines.markersize": 3,
    "legend.frameon": False,
    "xtick.major.size": 2,
    "xtick.major.width": 0.5,
    "xtick.major.pad": 1.5,
    "ytick.major.size": 2,
    "ytick.major.width": 0.5,
    "ytick.major.pad": 1.5,
}


@contextmanager
def print_style() -> Iterator[None]:
    """Set matplotlib's defaults for print. A figure must be both made and drawn within this."""
    with matplotlib.rc_context(_STYLE):
        yield


class Rect(NamedTuple):
    """A rectangle in inches, measured from the top left of the page."""

    left: float
    top: float
    width: float
    height: float


class PageLayout:
    """A figure that is filled from the top down. Its height is known only at the end, when `finish` sets it."""

    def __init__(self, width: float) -> None:
        self.width = width
        self.figure = Figure((width, 1), dpi=150)
        self._rects: dict[Axes, Rect] = {}

    def add_axes(self, rect: Rect) -> Axes:
        """Add empty axes."""
        axes = self.figure.add_axes((0, 0, 1, 1), label=str(len(self._rects)))
        self._rects[axes] = rect
        return axes

    def add_picture(self, picture: Image, rect: Rect) -> Axes:
        """Add a picture without axes lines. Return its axes, whose coordinates are its pixels."""
        axes = self.add_axes(rect)
        axes.imshow(picture, interpolation="none")
        axes.set_axis_off()
        return axes

    def add_text(self, text: str, left: float, top: float, **style: Any) -> None:
        """Add text, which hangs from this point unless `style` aligns it otherwise."""
        axes = self.add_axes(Rect(left, top, 0.01, 0.01))
        axes.set_axis_off()
        axes.text(0, 1, text, **{"va": "top", **style})

    def add_heading(self, text: str, left: float, top: float, room: float, **style: Any) -> None:
        """Add a user's text in the heading type, cut to about `room` inches."""
        self.add_text(truncate_to_width(text, room / _HEADING_WIDENING), left, top, size=HEADING_TYPE, **style)

    def add_colour_bar(
        self,
        left: float,
        top: float,
        width: float,
        *,
        colour_map: str,
        norm: Normalize,
        title: str,
        ticks: Mapping[float, str],
    ) -> None:
        """Add a horizontal colour bar. With its ticks and title, it takes three lines."""
        axes = self.add_axes(Rect(left, top, width, _COLOUR_BAR_INCHES))
        self.figure.colorbar(ScalarMappable(norm, colour_map), axes, orientation="horizontal")
        axes.set_xticks(list(ticks), list(ticks.values()))
        axes.minorticks_off()
        axes.set_xlabel(title, labelpad=1)

    def finish(self, height: float) -> Figure:
        """Give the figure its height in inches, put everything in its place, and return it."""
        self.figure.set_size_inches(self.width, height)
        for axes, rect in self._rects.items():
            bottom = 1 - (rect.top + rect.height) / height
            axes.set_position((rect.left / self.width, bottom, rect.width / self.width, rect.height / height))
        fonts.assign_fonts(self.figure)
        return self.figure


def set_panel_title(axes: Axes, title: str) -> None:
    """Put a title in the small type close above a panel."""
    axes.set_title(title, size=SMALL_TYPE, pad=2)


def truncate_to_width(text: str, inches: float) -> str:
    """Return a user's text as it can be drawn, cut to about this width in the small type."""
    text = fonts.make_drawable(text)
    max_letters = max(int(inches / _LETTER_INCHES), _MIN_LETTERS)
    widths = list(accumulate(map(_count_columns, text)))
    if not widths or widths[-1] <= max_letters:
        return text
    end = bisect_right(widths, max_letters - 1)
    while end and _are_joined(text[end - 1], text[end]):
        end -= 1
    return f"{text[:end]}…"


def _are_joined(first: str, second: str) -> bool:
    """A vowel sign or accent stays with its letter, and so does a consonant after a virama."""
    return unicodedata.category(second).startswith("M") or unicodedata.combining(first) == _VIRAMA_CLASS


def _count_columns(letter: str) -> int:
    """Return a character's width in Latin letters."""
    if unicodedata.category(letter) == "Mn":
        return 0
    return 2 if unicodedata.east_asian_width(letter) in ("W", "F") else 1


def encode_figure(figure: Figure, file_format: str, dpi: int = 400) -> bytes:
    """Return a "pdf", "svg" or "png" file. It holds no date, so the same figure gives the same bytes."""
    metadata = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(file_format)
    file = io.BytesIO()
    with print_style():
        figure.savefig(file, format=file_format, dpi=dpi, metadata=metadata)
    if file_format == "svg":
        return fonts.embed_fonts(file.getvalue().decode(), figure).encode()
    return file.getvalue()


def rasterise_figure(figure: Figure, width: int) -> Image:
    """Return the figure as a picture that is `width` pixels wide."""
    figure.set_dpi(width / figure.get_figwidth())
    canvas = FigureCanvasAgg(figure)
    with print_style():
        canvas.draw()  # type: ignore[no-untyped-call]
    return np.array(canvas.buffer_rgba())[..., :3]  # type: ignore[no-untyped-call]
