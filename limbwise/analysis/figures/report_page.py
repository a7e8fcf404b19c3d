"""The A4 pages of a gait report, on which each paragraph or table goes under the last. Sizes are in inches."""

import textwrap
import unicodedata
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from limbwise import __version__
from limbwise.analysis.figures.fonts import make_drawable
from limbwise.analysis.figures.page_layout import GREY, SMALL_TYPE, PageLayout, truncate_to_width
from limbwise.analysis.gait.analysis import DISCLAIMER
from limbwise.analysis.tables import Table

PAGE_WIDTH = 8.27
PAGE_HEIGHT = 11.69
PAGE_MARGIN = 0.6
TEXT_WIDTH = PAGE_WIDTH - 2 * PAGE_MARGIN

# In points.
BODY_TYPE = 8
_HEADING_TYPE = 10
_TITLE_TYPE = 16

_HEADER_TOP = 0.5
_FOOTER_TOP = PAGE_HEIGHT - 0.62
_NAME_WIDTH = 2.2
"""As measured in the small type. In the title's type, the name takes about five inches."""
_BASELINE_DROP = 0.1
_LINE_PITCH_PER_POINT = 0.155 / 8.5
_UNBROKEN_LINES = 4
"""A paragraph of up to this many lines is kept on one page."""
_LETTERS_PER_INCH_AT_ONE_POINT = 134
_CAPITAL_WIDENING = 0.5
_HEADING_HEIGHT = 0.32
_TABLE_ROW_HEIGHT = 0.172
_TABLE_PADDING = 0.04
_WARNING_COLOUR = "#7a4500"


class ReportPages:
    """Pages with a header and a footer. `y` is where the next thing goes on the last one, which is `layout`."""

    def __init__(self, person: str) -> None:
        self._person = truncate_to_width(person, _NAME_WIDTH)
        self._layouts: list[PageLayout] = []
        self._start_page()

    @property
    def room_left(self) -> float:
        """The height that is still free above the footer."""
        return _FOOTER_TOP - 0.06 - self.y

    def make_room(self, height: float) -> None:
        """Go to a new page, unless this much is free."""
        if height > self.room_left:
            self._start_page()

    def add_heading(self, text: str, keep_with: float = _UNBROKEN_LINES * _LINE_PITCH_PER_POINT * BODY_TYPE) -> None:
        """Add the heading of a section, on a page that also has `keep_with` inches for what follows."""
        self.make_room(_HEADING_HEIGHT + keep_with)
        self._add_text(text, PAGE_MARGIN, self.y + _BASELINE_DROP, size=_HEADING_TYPE, weight="bold", va="top")
        self.y += _HEADING_HEIGHT

    def add_note(self, text: str) -> None:
        """Add a paragraph in small grey type."""
        self._add_paragraph(text, colour=GREY, size=SMALL_TYPE)

    def add_warning(self, text: str) -> None:
        """Add a paragraph with a warning sign."""
        self._add_paragraph(f"⚠ {text}", colour=_WARNING_COLOUR, hanging_indent="    ")

    def add_item(self, text: str) -> None:
        """Add a paragraph with a bullet."""
        self._add_paragraph(f"• {text}", hanging_indent="   ")

    def add_entry(self, title: str, text: str, title_width: float) -> None:
        """Add a user's text, with a bold title to its left."""
        self.make_room(_LINE_PITCH_PER_POINT * BODY_TYPE)
        self._add_text(title, PAGE_MARGIN, self.y + _BASELINE_DROP, size=BODY_TYPE, weight="bold")
        for paragraph in make_drawable(text).splitlines():
            self._add_paragraph(paragraph, indent=title_width)

    def add_table(self, table: Table, first_column_width: float = 2) -> None:
        """Add a table across the page, under its title and with its note. Columns after the first are aligned right."""
        self.add_heading(table.title, keep_with=(len(table.rows) + 2) * _TABLE_ROW_HEIGHT)
        column_width = (TEXT_WIDTH - first_column_width) / (len(table.header) - 1)
        for index, (name, *cells) in enumerate(table.texts):
            is_header = index == 0
            baseline = self.y + 0.12
            style = {"size": BODY_TYPE, "weight": "bold" if is_header else "normal"}
            self._add_text(name, PAGE_MARGIN, baseline, **style)
            for column, cell in enumerate(cells, 1):
                right = PAGE_MARGIN + first_column_width + column * column_width - _TABLE_PADDING
                self._add_text(cell, right, baseline, ha="right", **style)
            self.y += _TABLE_ROW_HEIGHT
            self._add_rule(self.y, "0.3" if is_header else "0.88")
        self.y += _TABLE_PADDING
        self.add_note(table.note)

    def finish(self) -> list[Figure]:
        """Number the pages, and return them as figures."""
        for number, layout in enumerate(self._layouts, 1):
            self.layout = layout
            footer = f"Limbwise {__version__}, page {number} of {len(self._layouts)}"
            self._add_text(footer, PAGE_MARGIN, _FOOTER_TOP + 0.2, color=GREY, va="top")
        return [layout.finish(PAGE_HEIGHT) for layout in self._layouts]

    def _start_page(self) -> None:
        self.layout = PageLayout(PAGE_WIDTH)
        self._layouts.append(self.layout)
        self._add_text("Gait report", PAGE_MARGIN, _HEADER_TOP, size=_TITLE_TYPE, weight="bold", va="top")
        self._add_text(self._person, PAGE_WIDTH - PAGE_MARGIN, _HEADER_TOP, size=_TITLE_TYPE, ha="right", va="top")
        self._add_rule(_HEADER_TOP + 0.3, "0.2", width=0.8)
        self._add_rule(_FOOTER_TOP, "0.8")
        self._add_text(DISCLAIMER, PAGE_MARGIN, _FOOTER_TOP + 0.06, va="top")
        self.y: float = _HEADER_TOP + 0.36

    def _add_paragraph(
        self, text: str, *, colour: str = "k", size: int = BODY_TYPE, indent: float = 0, hanging_indent: str = ""
    ) -> None:
        letters = int((TEXT_WIDTH - indent) * _LETTERS_PER_INCH_AT_ONE_POINT / size / _measure_widening(text))
        lines = textwrap.wrap(text, letters, subsequent_indent=hanging_indent)
        self.make_room(min(len(lines), _UNBROKEN_LINES) * _LINE_PITCH_PER_POINT * size)
        for line in lines:
            self.make_room(_LINE_PITCH_PER_POINT * size)
            self._add_text(line, PAGE_MARGIN + indent, self.y + _BASELINE_DROP, size=size, color=colour)
            self.y += _LINE_PITCH_PER_POINT * size

    def _add_text(self, text: str, left: float, baseline: float, **style: Any) -> None:
        self.layout.figure.text(left / PAGE_WIDTH, 1 - baseline / PAGE_HEIGHT, text, **style)

    def _add_rule(self, y: float, colour: str, width: float = 0.5) -> None:
        inset = PAGE_MARGIN / PAGE_WIDTH
        height = 1 - y / PAGE_HEIGHT
        self.layout.figure.add_artist(Line2D([inset, 1 - inset], [height, height], color=colour, linewidth=width))


def _measure_widening(text: str) -> float:
    """Return how much wider this text is than as many letters of plain English, for its capitals and wide scripts."""
    if any(unicodedata.east_asian_width(letter) in "WF" for letter in text):
        return 2
    return 1 + _CAPITAL_WIDENING * sum(map(str.isupper, text)) / max(len(text), 1)
