"""Lengths as people write them, and the fields that give a video its scale."""

import re

from limbwise.errors import LimbwiseError

HEIGHT_FIELD, SCALE_FIELD = "height", "mm a pixel"
"""A person's field, and a video's."""
UNITS = {"m": 1, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}


def parse_metres(text: str, is_height: bool = False) -> float:
    """A bare number is metres, or for a height above 3, centimetres."""
    match = re.fullmatch(r"(\d{1,9}(?:[.,]\d+)?)\s*(m|cm|mm|in|ft)?", text.strip().lower())
    value = float(match[1].replace(",", ".")) if match else 0
    value *= UNITS[(match and match[2]) or ("cm" if is_height and value > 3 else "m")]
    if not (0.4 <= value <= 2.6 if is_height else 0 < value < 1000):
        raise LimbwiseError(
            f"{text!r} is no {'height' if is_height else 'length'}. Write such as 1.72 m, 172 cm or 68 in."
        )
    return value
