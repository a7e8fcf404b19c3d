"""Read DeepLabCut's CSV: the labelled pictures of CollectedData, and a model's results for a video.

Its header has a row each for the scorer, the individuals (if there may be several), the body parts and the coords.
"""

import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from limbwise.core.labels import PointLabel, PointProposal, PointState
from limbwise.io.named_videos import NamedVideo
from limbwise.io.reader import FormatReader, LabelFile
from limbwise.io.safe_read import MAX_TABLE_BYTES, InvalidDataError, ParseCursor, parse_errors, parse_number, read_text
from limbwise.store.edits.imported import NO_PROVENANCE, ImportedImage, ImportedPoints, ImportedPose, ImportedTrack

_HEADER_TITLE = re.compile(r'^[\s,;"]*scorer"?\s*[,;\t|]|\bbodyparts\b', re.IGNORECASE)
_COORDS_ROW = re.compile(r'^\s*"?coords"?[^\S\t\r\n]*([,;\t|])', re.IGNORECASE | re.MULTILINE)
_AFTER_VIDEO_NAME = re.compile(r"(DLC|DeepCut)_.*|_superanimal_.*")
_MISSING = ("", "nan", "na", "n/a", "#n/a", "null", "none")
_NOBODY = "single"
"""The individual under which a project lists the points that belong to no animal."""

_Columns = dict[str, dict[str, dict[str, int]]]
"""The column of each individual's each body part's x, y and likelihood."""


class DeepLabCutReader(FormatReader):
    """Points with a likelihood are proposals. Only in a video's results is an individual the same person throughout."""

    description = "DeepLabCut"
    suffixes = (".csv", ".tsv")
    companions = ("config.yaml",)

    def recognises(self, file: LabelFile) -> bool:
        """Look for the titles of the header's rows, wherever they are, so that a damaged header is named as such."""
        return _HEADER_TITLE.search(file.start) is not None

    def read(self, file: LabelFile) -> None:
        """Add one table's poses."""
        self.bundle.kind = "DeepLabCut"
        text = read_text(file.path, MAX_TABLE_BYTES)
        with parse_errors(file.path, "a DeepLabCut table") as cursor:
            if not (coords_row := _COORDS_ROW.search(file.start)):
                raise InvalidDataError("its header has no row that begins with 'coords'")
            rows = _iter_rows(text, coords_row[1], cursor)
            header = _read_header(rows)
            self.bundle.parts.append(list(self._read_rows(header, rows, file.path)))

    def _read_rows(
        self, header: Mapping[str, list[str]], rows: Iterator[list[str]], path: Path
    ) -> Iterator[ImportedPose]:
        columns = _index_columns(header)
        first_column = min(column for parts in columns.values() for one in parts.values() for column in one.values())
        model = _get_cell(header.get("scorer", []), first_column) or "DeepLabCut"
        if nobodys := columns.pop(_NOBODY, None):
            self.bundle.unread_fields |= nobodys.keys()
        self.bundle.keypoint_names = list(next(iter(columns.values()), ()))
        tracks = {individual: ImportedTrack(individual or "the only individual") for individual in columns}
        video: NamedVideo | None = None
        for row in rows:
            if len(row) > len(header["coords"]) and any(row[len(header["coords"]) :]):
                raise InvalidDataError("it has more cells than the header. Are its decimals written with commas?")
            name = "/".join(filter(None, row[:first_column]))
            if not name:
                raise InvalidDataError("it names no picture or frame")
            if frame := re.fullmatch(r"(\d{1,9})([.,]0*)?", name):
                video = video or self._name_video(path)
                image = video.frame(int(frame[1]))
            else:
                image = ImportedImage(name, path)
            for individual, parts in columns.items():
                if points := _read_points(row, parts, model):
                    yield ImportedPose(image, points, track=tracks[individual] if frame else None)

    def _name_video(self, path: Path) -> NamedVideo:
        video = NamedVideo(self.bundle, path, _AFTER_VIDEO_NAME.sub("", path.stem))
        tables = (file for file in self.files if file.suffix.lower() in self.suffixes)
        stems = {_AFTER_VIDEO_NAME.sub("", file.stem) for file in tables if _AFTER_VIDEO_NAME.search(file.stem)}
        video.is_one_of_several = len(stems) > 1
        return video


def _iter_rows(text: str, separator: str, cursor: ParseCursor) -> Iterator[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            cursor.place = f"line {reader.line_num}"
            if any(cells := [cell.strip() for cell in row]):
                yield cells
    except csv.Error as error:
        raise InvalidDataError(f"the next line is not CSV: {error}") from error


def _read_header(rows: Iterator[list[str]]) -> dict[str, list[str]]:
    """Return the rows down to the coords, by their first cell."""
    header = {}
    for row in rows:
        header[row[0].lower()] = row
        if "coords" in header and "bodyparts" in header:
            return header
    raise InvalidDataError("its header lacks the row of bodyparts or of coords")


def _index_columns(header: Mapping[str, list[str]]) -> _Columns:
    columns: _Columns = defaultdict(lambda: defaultdict(dict))
    individual = part = ""
    for column, cell in enumerate(header["coords"][1:], 1):
        coordinate = cell.lower()
        # A spreadsheet that merges equal cells keeps only the first.
        individual = _get_cell(header.get("individuals", []), column) or individual
        part = _get_cell(header["bodyparts"], column) or part
        if coordinate == "z":
            raise InvalidDataError("its points are in 3D. Import each camera's own table")
        if (
            coordinate in ("x", "y", "likelihood")
            and columns[individual][part].setdefault(coordinate, column) != column
        ):
            raise InvalidDataError(f"it has two columns for the {coordinate} of {part}")
    every_part = [(name, one) for parts in columns.values() for name, one in parts.items()]
    if not every_part:
        raise InvalidDataError("it has no columns of x and y")
    for name, one in every_part:
        if not {"x", "y"} <= one.keys():
            raise InvalidDataError(f"it lacks the x or the y of {name}")
    return columns


def _read_points(row: Sequence[str], parts: Mapping[str, Mapping[str, int]], model: str) -> ImportedPoints:
    points = ImportedPoints()
    for name, columns in parts.items():
        x, y = _parse_cell(row, columns["x"]), _parse_cell(row, columns["y"])
        if math.isnan(x) or math.isnan(y):
            continue
        if "likelihood" not in columns:
            points[name] = PointLabel(PointState.VISIBLE, (x, y), NO_PROVENANCE)
        elif not (score := _parse_cell(row, columns["likelihood"])) < 0:  # It is -1 for someone who was not found.
            points[name] = PointProposal((x, y), 0 if math.isnan(score) else min(score, 1), 1, model)
    return points


def _get_cell(row: Sequence[str], column: int) -> str:
    return row[column] if column < len(row) else ""


def _parse_cell(row: Sequence[str], column: int) -> float:
    """Return NaN for an empty cell. A comma is a decimal one, as spreadsheets save it in much of the world."""
    cell = _get_cell(row, column)
    if cell.lower() in _MISSING:
        return math.nan
    return parse_number(cell if "." in cell else cell.replace(",", "."))
