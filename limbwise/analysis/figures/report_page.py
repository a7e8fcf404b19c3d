"""An A4 page of the gait report, on which each heading, paragraph or table goes under the last. Sizes are in inches."""

import textwrap

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from limbwise import __version__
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
_LETTERS_PER_INCH_AT_ONE_POINT = 140
_HEADING_HEIGHT = 0.32
_TABLE_ROW_HEIGHT = 0.172
_TABLE_PADDING = 0.04
_WARNING_COLOUR = "#7a4500"


class ReportPage:
    """A page with its header and footer. `y` is where the next thing goes."""

    def __init__(self, person: str, number: int, page_count: int) -> None:
        self.layout = PageLayout(PAGE_WIDTH)
        add_text = self.layout.add_text
        add_text("Gait report", PAGE_MARGIN, _HEADER_TOP, size=_TITLE_TYPE, weight="bold")
        name = truncate_to_width(person, _NAME_WIDTH)
        add_text(name, PAGE_WIDTH - PAGE_MARGIN, _HEADER_TOP, size=_TITLE_TYPE, ha="right")
        self._add_rule(_HEADER_TOP + 0.3, "0.2", width=0.8)
        self._add_rule(_FOOTER_TOP, "0.8")
        add_text(DISCLAIMER, PAGE_MARGIN, _FOOTER_TOP + 0.06)
        add_text(f"Limbwise {__version__}, page {number} of {page_count}", PAGE_MARGIN, _FOOTER_TOP + 0.2, color=GREY)
        self.y = _HEADER_TOP + 0.42

    @property
    def room_left(self) -> float:
        """The height that is still free above the footer."""
        return _FOOTER_TOP - 0.1 - self.y

    def add_heading(self, text: str) -> None:
        """Add the heading of a section."""
        self.layout.add_text(text, PAGE_MARGIN, self.y + _BASELINE_DROP, size=_HEADING_TYPE, weight="bold")
        self.y += _HEADING_HEIGHT

    def add_note(self, text: str) -> None:
        """Add a paragraph in small grey type."""
        self._add_paragraph(text, colour=GREY, size=SMALL_TYPE)

    def add_warning(self, text: str) -> None:
        """Add a paragraph with a warning sign."""
        self._add_paragraph(f"⚠ {text}", colour=_WARNING_COLOUR, hanging_indent="    ")

    def add_entry(self, title: str, text: str, title_width: float) -> None:
        """Add a paragraph with a bold title to its left."""
        self.layout.add_text(title, PAGE_MARGIN, self.y + _BASELINE_DROP, size=BODY_TYPE, weight="bold", va="baseline")
        self._add_paragraph(text, indent=title_width)

    def add_table(self, table: Table, first_column_width: float = 2) -> None:
        """Add a table across the page, and its note. All columns but the first are aligned right."""
        column_width = (TEXT_WIDTH - first_column_width) / (len(table.header) - 1)
        for index, (name, *cells) in enumerate(table.texts):
            is_header = index == 0
            baseline = self.y + 0.12
            style = {"size": BODY_TYPE, "va": "baseline", "weight": "bold" if is_header else "normal"}
            self.layout.add_text(name, PAGE_MARGIN, baseline, **style)
            for column, cell in enumerate(cells, 1):
                right = PAGE_MARGIN + first_column_width + column * column_width - _TABLE_PADDING
                self.layout.add_text(cell, right, baseline, ha="right", **style)
            self.y += _TABLE_ROW_HEIGHT
            self._add_rule(self.y, "0.3" if is_header else "0.88")
        self.y += _TABLE_PADDING
        self.add_note(table.note)

    def finish(self) -> Figure:
        """Return the page as a figure."""
        return self.layout.finish(PAGE_HEIGHT)

    def _add_paragraph(
        self, text: str, *, colour: str = "k", size: int = BODY_TYPE, indent: float = 0, hanging_indent: str = ""
    ) -> None:
        letters = int((TEXT_WIDTH - indent) * _LETTERS_PER_INCH_AT_ONE_POINT / size)
        for line in textwrap.wrap(text, letters, subsequent_indent=hanging_indent):
            baseline = self.y + _BASELINE_DROP
            self.layout.add_text(line, PAGE_MARGIN + indent, baseline, size=size, color=colour, va="baseline")
            self.y += _LINE_PITCH_PER_POINT * size

    def _add_rule(self, y: float, colour: str, width: float = 0.5) -> None:
        inset = PAGE_MARGIN / PAGE_WIDTH
        height = 1 - y / PAGE_HEIGHT
        self.layout.figure.add_artist(Line2D([inset, 1 - inset], [height, height], color=colour, linewidth=width))
