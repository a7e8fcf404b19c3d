"""Markers as a laboratory's file holds them, whatever its format."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from limbwise.arrays import Floats
from limbwise.core.lengths import METRES_PER_UNIT
from limbwise.errors import LimbwiseError

MarkerChoice = Callable[[Sequence[str]], list[int]]
"""From all of a file's marker names to the positions of those that are worth reading."""

_UNIT_WORDS = {"meters": "m", "metres": "m", "millimeters": "mm", "millimetres": "mm"}
_MAX_COORDINATE = 1e6
"""Some systems mark a gap with a huge number."""


@dataclass(frozen=True)
class MarkerTable:
    """Some of a file's markers, in its own axes."""

    names: Sequence[str]
    """Of all its markers."""
    paths: Mapping[int, Floats]
    """By position in `names`: samples x 3 in metres, with NaN in gaps."""
    times: Floats
    unit: str
    """The one that the file states."""

    @classmethod
    def from_coordinates(
        cls, names: Sequence[str], positions: Sequence[int], xyz: Floats, times: Floats, unit: str
    ) -> Self:
        """Take samples x markers x 3 in the file's unit, for the markers at `positions`."""
        word = unit.strip().lower()
        unit = _UNIT_WORDS.get(word, word)
        if unit not in METRES_PER_UNIT:
            raise LimbwiseError(f"its Units are {word!r}. They must be mm, cm or m.")
        is_gap = ~np.isfinite(xyz).all(-1) | ~xyz.any(-1) | (abs(xyz) > _MAX_COORDINATE).any(-1)
        metres = np.where(np.expand_dims(is_gap, -1), np.nan, xyz) * METRES_PER_UNIT[unit]
        return cls(names, dict(zip(positions, metres.swapaxes(0, 1), strict=True)), times, unit)
