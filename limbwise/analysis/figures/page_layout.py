"""A figure laid out in inches, so that its type has its stated size in print."""

import io
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from limbwise.analysis.figures import fonts
from limbwise.arrays import Image

POINTS, LINE = 7, 0.13
"""The smallest type, and the height of a line of it in inches."""
BLUE, ORANGE, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#666666"
_VIRAMA_CLASS = 9
_STYLE: Any = {
    "font.size": POINTS,
    "font.family": fonts.MAIN_FAMILY,
    "axes.titlesize": POINTS + 1,
    "axes.titlepad": 3,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "limbwise",
    "text.parse_math": False,
    "axes.linewidth": 0.5,
    "lines.linewidth": 1,
    "lines.markersize": 3,
    "legend.frameon": False,
    **{f"{axis}tick.major.{what}": size for axis in "xy" for what, size in (("size", 2), ("width", 0.5), ("pad", 1.5))},
}


@contextmanager
def print_style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE):
        yield


class PageLayout:
    """Places are from the top left. The height is known only at the end, when `finish` sets it."""

    def __init__(self, width: float) -> None:
        self.width, self.figure = width, Figure((width, 1), dpi=150)
        self._placed: list[tuple[Axes, tuple[float, float, float, float]]] = []

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        self._placed.append(
            (axes := self.figure.add_axes((0, 0, 1, 1), label=str(len(self._placed))), (left, top, width, height))
        )
        return axes

    def picture(self, picture: Image, left: float, top: float, width: float, height: float) -> Axes:
        axes = self.axes(left, top, width, height)
        axes.imshow(picture, interpolation="none")
        axes.set_axis_off()
        return axes

    def text(self, words: str, left: float, top: float, **style: Any) -> None:
        axes = self.axes(left, top, 0.01, 0.01)
        axes.set_axis_off()
        axes.text(0, 1, words, **{"va": "top", **style})

    def colour_bar(
        self, at: Sequence[float], colour_map: str, norm: Normalize, title: str, ticks: dict[float, str]
    ) -> None:
        """`at` has its left, top and width. With its words, it takes three lines."""
        axes = self.axes(at[0], at[1], at[2], 0.07)
        self.figure.colorbar(ScalarMappable(norm, colour_map), axes, orientation="horizontal")
        axes.set_xticks(list(ticks), list(ticks.values()))
        axes.minorticks_off()
        axes.set_xlabel(title, labelpad=1)

    def finish(self, height: float) -> Figure:
        self.figure.set_size_inches(self.width, height)
        for axes, (left, top, across, down) in self._placed:
            axes.set_position((left / self.width, 1 - (top + down) / height, across / self.width, down / height))
        fonts.assign_fonts(self.figure)
        return self.figure


def truncate_to_width(words: str, inches: float) -> str:
    """Return users' text as it can be drawn, cut to about this width in the smallest type."""
    words = fonts.make_drawable(words)
    most = max(int(inches / 0.06), 4)
    widths = list(accumulate(map(_count_columns, words)))
    if not widths or widths[-1] <= most:
        return words
    end = bisect_right(widths, most - 1)
    while end and _are_joined(words[end - 1], words[end]):
        end -= 1
    return f"{words[:end]}…"


def _are_joined(first: str, second: str) -> bool:
    """A vowel sign or accent stays with its letter, and so does a consonant after a virama."""
    return unicodedata.category(second).startswith("M") or unicodedata.combining(first) == _VIRAMA_CLASS


def _count_columns(letter: str) -> int:
    """Return a character's width in Latin letters."""
    if unicodedata.category(letter) == "Mn":
        return 0
    return 2 if unicodedata.east_asian_width(letter) in ("W", "F") else 1


def encode_figure(figure: Figure, file_format: str, dpi: int = 400) -> bytes:
    """Return a PDF, SVG or PNG. It holds no date, so the same figure gives the same bytes."""
    metadata = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(file_format)
    with print_style():
        figure.savefig(file := io.BytesIO(), format=file_format, dpi=dpi, metadata=metadata)
    return fonts.embed_fonts(file.getvalue().decode(), figure).encode() if file_format == "svg" else file.getvalue()


def rasterise_figure(figure: Figure, width: int) -> Image:
    figure.set_dpi(width / figure.get_figwidth())
    with print_style():
        (canvas := FigureCanvasAgg(figure)).draw()  # type: ignore[no-untyped-call]
    return np.array(canvas.buffer_rgba())[..., :3]  # type: ignore[no-untyped-call]
