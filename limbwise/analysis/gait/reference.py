"""The reference bands of a gait report: whole-bodied people's walks, measured by our own definitions."""

from functools import cache
from importlib import resources

import msgspec

FILE_NAME = "gait_reference.json"


class ReferenceCurve(msgspec.Struct, frozen=True):
    """An angle in degrees at each percent of the gait cycle: the mean and SD of the people's own means."""

    mean: list[float]
    sd: list[float]
    people: int


class ReferenceValue(msgspec.Struct, frozen=True):
    """The mean and SD of the people's own means of one measure."""

    mean: float
    sd: float
    people: int


class GaitReference(msgspec.Struct, frozen=True):
    """scripts/make_gait_reference.py writes it."""

    source: str
    """Whose walks these are, as a report must say."""
    angles: dict[str, ReferenceCurve]
    measures: dict[str, ReferenceValue]


@cache
def load_reference() -> GaitReference:
    return msgspec.json.decode(
        resources.files("limbwise").joinpath("resources", FILE_NAME).read_bytes(), type=GaitReference
    )
