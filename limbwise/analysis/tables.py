"""Tables of figures, as text, Markdown, CSV, LaTeX and JSON."""

import csv
import io
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from limbwise.errors import LimbwiseError
from limbwise.io.formats.tidy_csv import escape_formula

Cell = str | int | float | None
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"} | {
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
}


@dataclass(frozen=True)
class Table:
    """None is a figure that nothing counted towards."""

    key: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    @property
    def texts(self) -> list[list[str]]:
        return [[format_cell(cell) for cell in row] for row in (self.header, *self.rows)]

    @property
    def is_text(self) -> list[bool]:
        """For each column."""
        return [any(isinstance(row[column], str) for row in self.rows) for column in range(len(self.header))]


def format_cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return " ".join(cell.split())
    return "-" if cell is None else f"{cell:,}" if isinstance(cell, int) else f"{cell:.1f}"


def format_text(tables: Sequence[Table]) -> str:
    blocks = []
    for table in tables:
        widths = [max(map(len, column)) for column in zip(*table.texts, strict=True)]
        pads = [str.ljust if is_text else str.rjust for is_text in table.is_text]
        lines = [
            "  ".join(pad(c, w) for c, pad, w in zip(row, pads, widths, strict=True)).rstrip() for row in table.texts
        ]
        blocks.append("\n".join([table.title, *lines, *[table.note] * bool(table.note)]))
    return "\n\n".join(blocks) + "\n"


def format_markdown(tables: Sequence[Table]) -> str:
    blocks = []
    for table in tables:
        header, *rows = (f"| {' | '.join(map(escape_markdown, row))} |" for row in table.texts)
        rule = f"|{'|'.join('-' if is_text else '-:' for is_text in table.is_text)}|"
        blocks += [f"### {table.title}", "\n".join([header, rule, *rows]), *[table.note] * bool(table.note)]
    return "\n\n".join(blocks) + "\n"


def escape_markdown(words: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&#~]", r"\\\g<0>", " ".join(words.split()))


def format_latex(tables: Sequence[Table]) -> str:
    def escaped(words: str) -> str:
        return words.translate(str.maketrans(_LATEX))

    blocks = ["% Needs \\usepackage{booktabs}"]
    for table in tables:
        header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in table.texts)
        columns = "".join("l" if is_text else "r" for is_text in table.is_text)
        caption = rf"\caption{{{escaped(f'{table.title}. {table.note}'.strip())}}}"
        body = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        blocks.append(
            "\n".join([r"\begin{table*}", r"\centering\small", caption, *body, r"\end{tabular}", r"\end{table*}"])
        )
    return "\n\n".join(blocks) + "\n"


def format_long_csv(tables: Sequence[Table]) -> str:
    """A row for each figure, so that all the tables make one."""
    writer = csv.writer(file := io.StringIO(), lineterminator="\n")
    writer.writerow(["table", "row", "column", "value"])
    for table in tables:
        named = table.is_text
        for row in table.rows:
            name = " / ".join(str(cell) for cell, is_text in zip(row, named, strict=True) if is_text)
            figures = [(title, c) for title, c, is_text in zip(table.header, row, named, strict=True) if not is_text]
            writer.writerows(
                [table.key, escape_formula(name), escape_formula(title), value] for title, value in figures
            )
    return file.getvalue()


def to_json_data(tables: Sequence[Table]) -> dict[str, Any]:
    return {
        table.key: {"title": table.title, "note": table.note}
        | {"rows": [dict(zip(table.header, row, strict=True)) for row in table.rows]}
        for table in tables
    }


def choose_formatter(path: Path) -> Callable[[Sequence[Table]], str]:
    if path.suffix.lower() not in _BY_SUFFIX:
        raise LimbwiseError(f"{path}: its name must end in one of {', '.join(_BY_SUFFIX)}.")
    return _BY_SUFFIX[path.suffix.lower()]


_BY_SUFFIX: dict[str, Callable[[Sequence[Table]], str]] = {
    ".json": lambda tables: json.dumps(to_json_data(tables), indent=1) + "\n",
    ".txt": format_text,
    ".md": format_markdown,
    ".csv": format_long_csv,
    ".tex": format_latex,
}
