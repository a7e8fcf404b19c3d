"""What people and models say about a frame. A label and a proposal are different types, and never mix."""

from dataclasses import dataclass
from enum import StrEnum

from limbwise.arrays import Box
from limbwise.core.mask import Mask

BODY = "body"
"""The part that every person has. A prosthesis's part is named by its limb."""

LOW_SCORE = 0.3
"""A proposal scored below this is drawn as a guess."""


class PointState(StrEnum):
    VISIBLE = "visible"
    OCCLUDED = "occluded"
    OUTSIDE = "outside"
    UNLABELLED = "unlabelled"
    ABSENT = "absent"

    @property
    def has_place(self) -> bool:
        return self in (PointState.VISIBLE, PointState.OCCLUDED)


class Origin(StrEnum):
    PLACED = "placed"
    ACCEPTED = "accepted"
    ACCEPTED_IN_BULK = "accepted_in_bulk"
    IMPORTED = "imported"


Point2D = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Provenance:
    """Who made a label, when (in seconds since 1970), and how."""

    annotator: str
    time: float
    origin: Origin


@dataclass(frozen=True, slots=True)
class PointLabel:
    """A point that is outside keeps its last place, if it had one, so that it can come back there."""

    state: PointState
    place: Point2D | None
    stamp: Provenance


@dataclass(frozen=True, slots=True)
class PointProposal:
    place: Point2D
    score: float
    presence: float
    model: str


@dataclass(frozen=True)
class MaskLabel:
    """An empty mask says that the part cannot be seen in this frame."""

    mask: Mask
    stamp: Provenance


@dataclass(frozen=True)
class MaskProposal:
    mask: Mask
    score: float
    model: str


@dataclass(frozen=True)
class Click:
    x: float
    y: float
    positive: bool = True


@dataclass(frozen=True)
class Prompt:
    """What SAM 2 is told about one part in one frame."""

    box: Box | None = None
    clicks: tuple[Click, ...] = ()
