"""Read a roster: a table with a row for each person, and a column for each limb."""

import re
from dataclasses import dataclass
from pathlib import Path

from limbwise.core.anatomy import Level
from limbwise.core.roster import NAME_FIELD, RosterEntry, roster_key
from limbwise.core.skeleton import Limb, display_name, normalise_name
from limbwise.errors import LimbwiseError
from limbwise.io.formats import roster_terms
from limbwise.io.spreadsheet import SEPARATORS, SpreadsheetRow, read_tables

_PSEUDONYM_COLUMNS = (
    "pseudonym",
    "participantid",
    "personid",
    "subjectid",
    "studyid",
    "id",
    "participant",
    "person",
    NAME_FIELD,
)
"""The first of these that a roster has gives the pseudonym. A name may be a real one, so it comes last."""


@dataclass(frozen=True)
class _Header:
    """Which column holds what, by position."""

    titles: list[str]
    pseudonym: int
    limbs: dict[int, Limb]


def read_roster(path: Path) -> list[RosterEntry]:
    """Return an entry for each person. A column that is neither the pseudonym nor a limb is a field of theirs."""
    tables = read_tables(path, _is_header)
    if not tables:
        raise LimbwiseError(f"{path}: has no header row with 'pseudonym' and at least one of {', '.join(Limb)}.")
    entries: dict[str, RosterEntry] = {}
    for first, *rows in tables:
        header = _read_header(first.cells, path)
        for row in rows:
            if _is_header(row.cells):  # Lists that were pasted together each keep their own header.
                header = _read_header(row.cells, path)
                continue
            entry = _read_entry(row, header, path)
            if entries.setdefault(roster_key(entry.name), entry) != entry:
                raise LimbwiseError(f"{path}: {row.place} lists {entry.name} a second time, differently.")
    if not entries:
        raise LimbwiseError(f"{path}: lists nobody.")
    return list(entries.values())


def _is_header(cells: list[str]) -> bool:
    keys = set(map(normalise_name, cells))
    return bool(keys.intersection(_PSEUDONYM_COLUMNS) and keys.intersection(roster_terms.LIMB_COLUMNS))


def _read_header(titles: list[str], path: Path) -> _Header:
    keys = [normalise_name(title) for title in titles]
    meanings = [roster_terms.LIMB_COLUMNS.get(key, key) for key in keys]
    for column, meaning in enumerate(meanings):
        if meaning and meaning in meanings[:column]:
            earlier = titles[meanings.index(meaning)]
            raise LimbwiseError(f"{path}: has two columns for the same thing, {earlier!r} and {titles[column]!r}.")
    pseudonym = next(key for key in _PSEUDONYM_COLUMNS if key in keys)
    ids = [title for title in titles if "id" in roster_terms.split_words(title)]
    if pseudonym == NAME_FIELD and ids:
        raise LimbwiseError(
            f"{path}: the pseudonym could be in {titles[keys.index(pseudonym)]!r} or in {ids[0]!r}. "
            "Pseudonyms go into exports, so call the right column 'pseudonym'."
        )
    limbs = {column: meaning for column, meaning in enumerate(meanings) if isinstance(meaning, Limb)}
    return _Header(titles, keys.index(pseudonym), limbs)


def _read_entry(row: SpreadsheetRow, header: _Header, path: Path) -> RosterEntry:
    where = f"{path}: {row.place}"
    width = len(header.titles)
    if any(map(_holds_rows, row.cells)):
        raise LimbwiseError(f'{where} opens a quote (") that takes in the rows below it. Close it, or take it out.')
    cells = row.cells + [""] * (width - len(row.cells))
    name = cells[header.pseudonym]
    if not name:
        raise LimbwiseError(f"{where} has no name.")
    if any(cells[width:]) or len(row.cells) == 1:
        raise LimbwiseError(f"{where} does not have the header's columns.")
    levels = {limb: _read_level(cells[column], limb, where) for column, limb in header.limbs.items() if cells[column]}
    fields = {}
    for column, title in enumerate(header.titles):
        if column == header.pseudonym or column in header.limbs or not cells[column]:
            continue
        if roster_terms.states_unread_level(cells[column], title, levels):
            column_name = f"the column {title!r}" if title else f"column {column + 1}, which has no title,"
            raise LimbwiseError(
                f"{where}: {cells[column]!r} gives a level, but {column_name} is not understood as a limb. "
                f"Put each level under one of {', '.join(Limb)}."
            )
        if normalise_name(title):
            fields[roster_key(title)] = cells[column]
    if not levels:
        raise LimbwiseError(f"{where} says nothing of {name}'s limbs. Write 'intact', or take the row out.")
    return RosterEntry(name, levels, fields)


def _holds_rows(cell: str) -> bool:
    """Say whether a cell of several lines holds other people's rows, as it does between two stray quotes."""
    for line in cell.splitlines()[1:]:
        parts = re.split(f"[{SEPARATORS}]", line)
        if len(parts) > 1 and any(roster_terms.parse_level(part, limb) for part in parts for limb in Limb):
            return True
    return False


def _read_level(cell: str, limb: Limb, where: str) -> Level:
    if normalise_name(cell) == "none":
        raise LimbwiseError(f"{where}: {cell!r} could mean no limb or no difference. Write 'intact' or 'no limb'.")
    if level := roster_terms.parse_level(cell, limb):
        return level
    raise LimbwiseError(
        f"{where}: {cell!r} is no level of the {display_name(limb).lower()}. Write intact, below, above or 'no limb'."
    )
