"""The rows of YOLO-pose's text files, and how to tell what their values are when no `data.yaml` says."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from limbwise.io.bundle import OCCLUDED, VISIBLE
from limbwise.io.keypoint_layouts import list_layouts
from limbwise.io.safe_read import parse_number

BOX_VALUES = 4
PAIR = 2
TRIPLE = 3
MAX_TRAILING_VALUES = 2
"""A prediction's row may end with its score, its track's id, or both."""
_MISSING = ("nan", "-nan", "null", "none", "na")
_SAMPLE_SIZE = 200
_BOX_MARGIN = 0.15
_KNOWN_COUNT_BONUS = 0.01


class RowShape(NamedTuple):
    """How many points a row has after its box, and how many values each has."""

    point_count: int
    values_per_point: int

    @property
    def value_count(self) -> int:
        """The number of values in the box and the points."""
        return BOX_VALUES + self.point_count * self.values_per_point


def split_rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each line's number and cells, but for empty lines and comments."""
    for number, line in enumerate(text.splitlines(), 1):
        cells = re.findall(r"[^\s,;]+", line)
        if cells and not cells[0].startswith("#"):
            yield number, cells


def parse_cell(cell: str) -> float:
    """Return a cell's number, or NaN if it says that there is none."""
    return math.nan if cell.lower() in _MISSING else parse_number(cell)


def infer_row_shape(rows: Sequence[Sequence[float]]) -> RowShape:
    """Return the reading of the usual row that puts most points within their box. Rows are without their class."""
    lengths = Counter(len(row) for row in rows if len(row) >= BOX_VALUES + PAIR)
    if not lengths:
        return RowShape(0, TRIPLE)
    ((length, _),) = lengths.most_common(1)
    usual = [row for row in rows if len(row) == length]
    sample = np.array(usual[:: len(usual) // _SAMPLE_SIZE + 1])
    shapes = [
        RowShape(count, step)
        for step in (TRIPLE, PAIR)
        for trailing in range(MAX_TRAILING_VALUES + 1)
        for count, remainder in [divmod(length - BOX_VALUES - trailing, step)]
        if count and not remainder
    ]

    def rate(shape: RowShape) -> float:
        points = sample[:, BOX_VALUES : shape.value_count].reshape(len(sample), shape.point_count, -1)
        third_values = np.nan_to_num(points[..., 2:])
        if third_values.any() and np.isin(third_values, (0, OCCLUDED, VISIBLE)).all():
            return math.inf
        places = np.nan_to_num(points[..., :2])
        is_placed = (places > 0).any(axis=2)
        is_inside = (abs(places - sample[:, None, :2]) <= sample[:, None, 2:4] * (0.5 + _BOX_MARGIN)).all(axis=2)
        fraction_inside = float((is_inside & is_placed).sum() / max(is_placed.sum(), 1))
        return fraction_inside + _KNOWN_COUNT_BONUS * bool(list_layouts(shape.point_count))

    return max(shapes, key=rate)
