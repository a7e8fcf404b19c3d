"""Lengths as people write them, and the fields that give a video its scale."""

import re

from limbwise.errors import LimbwiseError

HEIGHT_FIELD = "height"
"""The person's field that holds their standing height."""
SCALE_FIELD = "mm a pixel"
"""The video's field that holds its scale."""
METRES_PER_UNIT = {"m": 1, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
"""Each unit in metres."""

_LENGTH = re.compile(r"(?P<number>\d{1,9}(?:[.,]\d+)?)\s*(?P<unit>m|cm|mm|in|ft)?")
_MAX_BARE_HEIGHT_IN_METRES = 3
_MIN_HEIGHT_METRES = 0.4
_MAX_HEIGHT_METRES = 2.6
_MAX_LENGTH_METRES = 1000


def parse_metres(text: str, *, is_height: bool = False) -> float:
    """Return a length in metres. A number without a unit is in metres or, for a height above 3, in centimetres."""
    metres = 0.0
    if match := _LENGTH.fullmatch(text.strip().lower()):
        number = float(match["number"].replace(",", "."))
        default_unit = "cm" if is_height and number > _MAX_BARE_HEIGHT_IN_METRES else "m"
        metres = number * METRES_PER_UNIT[match["unit"] or default_unit]
    is_plausible = _MIN_HEIGHT_METRES <= metres <= _MAX_HEIGHT_METRES if is_height else 0 < metres < _MAX_LENGTH_METRES
    if not is_plausible:
        noun = "height" if is_height else "length"
        raise LimbwiseError(f"{text!r} is no {noun}. Write such as 1.72 m, 172 cm or 68 in.")
    return metres
