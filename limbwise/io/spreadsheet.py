"""Read a table as a spreadsheet program saves it: an Excel workbook, or text with separators."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from limbwise.errors import LimbwiseError
from limbwise.io.safe_read import MAX_TEXT_BYTES, read_bytes, read_text

if TYPE_CHECKING:
    from openpyxl.worksheet.worksheet import Worksheet

SEPARATORS = ",;\t|"
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_UNREAD_SUFFIXES = (".xls", ".xlsb", ".ods", ".numbers")
_MAX_UNPACKED_BYTES = 20 << 20
_MAX_CELLS = 1_000_000


@dataclass(frozen=True)
class SpreadsheetRow:
    """One row's cells as text."""

    place: str
    """Where the row is, for a message, such as "line 3"."""
    cells: list[str]


def read_tables(path: Path, is_header: Callable[[list[str]], bool]) -> list[list[SpreadsheetRow]]:
    """Return the file's tables, each as its header and the filled rows below it. A workbook has one to a sheet."""
    if path.suffix.lower() in _UNREAD_SUFFIXES:
        raise LimbwiseError(f"{path}: {path.suffix} files are not read. Save it as .xlsx, or as 'CSV UTF-8'.")
    is_workbook = path.suffix.lower() in _WORKBOOK_SUFFIXES
    sheets = _read_workbook(path) if is_workbook else _read_separated_text(path, is_header)
    tables = []
    for rows in sheets:
        start = next((index for index, row in enumerate(rows) if is_header(row.cells)), None)
        if start is not None:
            tables.append([row for row in rows[start:] if any(row.cells)])
    return tables


def _read_separated_text(path: Path, is_header: Callable[[list[str]], bool]) -> list[list[SpreadsheetRow]]:
    """Return the rows under the separator that gives a header, as one sheet, or no sheet if none does."""
    text = read_text(path)
    for separator in SEPARATORS:
        rows = _split_rows(text, separator, path)
        if any(is_header(row.cells) for row in rows):
            if rows[-1].cells:
                raise LimbwiseError(f'{path}: {rows[-1].place} opens a quote (") that is never closed.')
            return [rows]
    return []


def _split_rows(text: str, separator: str, path: Path) -> list[SpreadsheetRow]:
    """An empty line is added. It comes back as a last row without cells, unless an open quote swallowed it."""
    reader = csv.reader(io.StringIO(f"{text}\n\n\n", newline=None), delimiter=separator, skipinitialspace=True)
    rows = []
    line = 1
    try:
        for cells in reader:
            rows.append(SpreadsheetRow(f"line {line}", [cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise LimbwiseError(f'{path}: line {line} is not CSV, or opens a quote (") never closed: {error}.') from error
    return rows


def _read_workbook(path: Path) -> list[list[SpreadsheetRow]]:
    import openpyxl  # It is slow to import, and every command imports this module.

    file = io.BytesIO(read_bytes(path, MAX_TEXT_BYTES))
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise ValueError(f"it would unpack to more than the limit of {_MAX_UNPACKED_BYTES >> 20} MiB")
        with warnings.catch_warnings(action="ignore"):  # It warns of styles and extensions, which do not matter here.
            workbook = openpyxl.load_workbook(file, data_only=True, keep_links=False)
    except Exception as error:  # openpyxl has no error type of its own for a damaged file.
        raise LimbwiseError(
            f"{path}: cannot be read as an Excel workbook: {error}. If it has a password, save a copy without one."
        ) from error
    return [_read_sheet(sheet, path) for sheet in workbook.worksheets if sheet.sheet_state == "visible"]


def _read_sheet(sheet: "Worksheet", path: Path) -> list[SpreadsheetRow]:
    if sheet.max_row * sheet.max_column > _MAX_CELLS:
        raise LimbwiseError(
            f"{path}: sheet {sheet.title!r} spans {sheet.dimensions}, past the limit of {_MAX_CELLS:,} cells. "
            "Copy the table to a new workbook."
        )
    grid = [[_format_cell(cell.value, cell.number_format) for cell in row] for row in sheet.iter_rows()]
    for merged in sheet.merged_cells.ranges:  # The file holds a merged cell's value in its first cell only.
        for row, column in merged.cells:
            grid[row - 1][column - 1] = grid[merged.min_row - 1][merged.min_col - 1]
    return [SpreadsheetRow(f"sheet {sheet.title!r}, row {number}", cells) for number, cells in enumerate(grid, 1)]


def _format_cell(value: object, number_format: str) -> str:
    """Return a cell as text. An id keeps the leading zeros that Excel shows, and a date is as 2026-03-31."""
    if value is None:
        return ""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, int) and re.fullmatch("0+", number_format):
        return str(value).zfill(len(number_format))
    return str(value).strip()
