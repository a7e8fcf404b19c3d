"""Tables of results, written as plain text, Markdown, LaTeX, CSV or JSON."""

import csv
import io
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabulate import tabulate

from limbwise.errors import LimbwiseError
from limbwise.io.formats.tidy_csv import escape_formula

Cell = str | int | float | None
"""None is a value that nothing counted towards. It is shown as a dash."""

_LATEX_ESCAPES = str.maketrans(
    {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "*": "{*}",
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    }
)
"""tabulate's own LaTeX leaves |, [ and * as they are. A row that begins with [ or * would then not compile."""


@dataclass(frozen=True)
class Table:
    """A titled table, with a note to go under it. `key` names it in JSON and CSV."""

    key: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    @property
    def texts(self) -> list[list[str]]:
        """The header and then the rows, with every cell formatted."""
        return [[format_cell(cell) for cell in row] for row in (self.header, *self.rows)]

    @property
    def is_text(self) -> list[bool]:
        """For each column, whether it holds text rather than numbers."""
        return [any(isinstance(row[column], str) for row in self.rows) for column in range(len(self.header))]

    @property
    def alignments(self) -> list[str]:
        """For each column: "left" for text, and "right" for numbers."""
        return ["left" if is_text else "right" for is_text in self.is_text]


def format_cell(cell: Cell) -> str:
    """Return a cell on one line. A float gets one decimal."""
    if cell is None:
        return "-"
    if isinstance(cell, str):
        return " ".join(cell.split())
    return f"{cell:,}" if isinstance(cell, int) else f"{cell:.1f}"


def format_text(tables: Sequence[Table]) -> str:
    """Return the tables in aligned columns, for a terminal."""
    blocks = []
    for table in tables:
        grid = tabulate(table.texts, tablefmt="plain", colalign=table.alignments, disable_numparse=True)
        lines = [table.title, grid]
        if table.note:
            lines.append(table.note)
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"


def format_markdown(tables: Sequence[Table]) -> str:
    """Return the tables in Markdown, each under a third-level heading."""
    blocks = []
    for table in tables:
        header, *rows = ([escape_markdown(cell) for cell in row] for row in table.texts)
        alignments = table.alignments if rows else None
        blocks.append(f"### {table.title}")
        blocks.append(tabulate(rows, header, tablefmt="pipe", colalign=alignments, disable_numparse=True))
        if table.note:
            blocks.append(table.note)
    return "\n\n".join(blocks) + "\n"


def escape_markdown(text: str) -> str:
    """Return text on one line, with nothing in it that Markdown or HTML would take for markup."""
    return re.sub(r"[\\`*_\[\]<>|&#~]", r"\\\g<0>", " ".join(text.split()))


def format_latex(tables: Sequence[Table]) -> str:
    """Return the tables as floats in the booktabs style, each with its title and note as the caption."""
    blocks = [r"% Needs \usepackage{booktabs}", *map(_format_latex_table, tables)]
    return "\n\n".join(blocks) + "\n"


def _format_latex_table(table: Table) -> str:
    header, *rows = (" & ".join(cell.translate(_LATEX_ESCAPES) for cell in row) + r" \\" for row in table.texts)
    columns = "".join(alignment[0] for alignment in table.alignments)
    caption = f"{table.title}. {table.note}".strip().translate(_LATEX_ESCAPES)
    lines = [
        r"\begin{table*}",
        r"\centering\small",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        header,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines)


def format_long_csv(tables: Sequence[Table]) -> str:
    """Return a row for each number, so that tables with different columns fit in one file."""
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["table", "row", "column", "value"])
    for table in tables:
        text_columns = [column for column, is_text in enumerate(table.is_text) if is_text]
        for row in table.rows:
            row_name = " / ".join(str(row[column]) for column in text_columns)
            for column, title in enumerate(table.header):
                if column not in text_columns:
                    writer.writerow([table.key, escape_formula(row_name), escape_formula(title), row[column]])
    return file.getvalue()


def to_json_data(tables: Sequence[Table]) -> dict[str, Any]:
    """Return the tables by key, with each row as a mapping from column titles to unrounded values."""
    return {
        table.key: {
            "title": table.title,
            "note": table.note,
            "rows": [dict(zip(table.header, row, strict=True)) for row in table.rows],
        }
        for table in tables
    }


def _format_json(tables: Sequence[Table]) -> str:
    return json.dumps(to_json_data(tables), indent=1) + "\n"


_FORMATTERS: dict[str, Callable[[Sequence[Table]], str]] = {
    ".json": _format_json,
    ".txt": format_text,
    ".md": format_markdown,
    ".csv": format_long_csv,
    ".tex": format_latex,
}


def choose_formatter(path: Path) -> Callable[[Sequence[Table]], str]:
    """Return the function that formats tables for a file with this suffix."""
    if path.suffix.lower() not in _FORMATTERS:
        raise LimbwiseError(f"{path}: its name must end in one of {', '.join(_FORMATTERS)}.")
    return _FORMATTERS[path.suffix.lower()]
