"""What people and models say about a frame. A label and a proposal are different types, and never mix."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from limbwise.arrays import Box
from limbwise.core.mask import Mask

BODY = "body"
"""The part that every person has. A prosthesis's part is named by its limb."""

LOW_SCORE = 0.3
"""A proposal scored below this is drawn as a guess."""

LIKELY = 0.5
"""A model is believed where it gives a probability above this."""

MAX_PEAKS = 3
"""How many candidate positions a network gives for each keypoint, at most."""

STATED = 1.0
"""The score of a peak whose side is settled, by a swap or by an outline. No model's reaches it."""

SAM_PREFIX = "sam2"
"""Begins the `model` of a mask that was prompted or tracked."""

LIMB_MASK_PREFIX = "limb mask of "
"""Comes before the name of a keypoint model, as the `model` of a prosthesis's mask that it proposed."""


class PointState(StrEnum):
    """The five states of a keypoint in one frame. `definitions.py` says what each means."""

    VISIBLE = "visible"
    OCCLUDED = "occluded"
    OUTSIDE = "outside"
    UNLABELLED = "unlabelled"
    ABSENT = "absent"

    @property
    def has_place(self) -> bool:
        return self in (PointState.VISIBLE, PointState.OCCLUDED)


class Origin(StrEnum):
    """How a label was made."""

    PLACED = "placed"
    ACCEPTED = "accepted"
    ACCEPTED_IN_BULK = "accepted_in_bulk"
    IMPORTED = "imported"


Point2D = tuple[float, float]
"""x and y in pixels, with 0, 0 at the centre of the top left pixel."""


@dataclass(frozen=True, slots=True)
class Provenance:
    """Who made a label, when (in seconds since 1970), and how."""

    annotator: str
    time: float
    origin: Origin

    @staticmethod
    def now(annotator: str, origin: Origin) -> "Provenance":
        return Provenance(annotator, time.time(), origin)


@dataclass(frozen=True, slots=True)
class PointLabel:
    """What a person says of one point. One that is outside keeps its last place, so that it can come back there."""

    state: PointState
    place: Point2D | None
    provenance: Provenance


class Peak(NamedTuple):
    """One of the places where a model saw a joint in one frame."""

    x: float
    y: float
    score: float


@dataclass(frozen=True, slots=True)
class PointProposal:
    """What a model says of one point."""

    place: Point2D
    score: float
    """How sure the model is of the place, from 0 to 1."""
    presence: float
    """How sure it is that the person has this point, from 0 to 1."""
    model: str
    visibility: float | None = None
    """How sure it is that nothing hides the point, from 0 to 1, if the model can tell."""
    peaks: tuple[Peak, ...] = field(default=(), compare=False)
    """A joint's candidates, with the frame's own choice first. They stay as they are when the joint is moved."""

    @property
    def is_occluded(self) -> bool:
        return self.visibility is not None and self.visibility < LIKELY


def knows_prostheses(pose: Mapping[str, PointProposal]) -> bool:
    """Say whether a pose is from a model that has learned to see prostheses. Only those also tell visibility."""
    return 2 * sum(point.visibility is not None for point in pose.values()) > len(pose)


@dataclass(frozen=True)
class MaskLabel:
    """A mask that a person made or accepted. An empty one says that the part cannot be seen in this frame."""

    mask: Mask
    provenance: Provenance


@dataclass(frozen=True)
class MaskProposal:
    """A mask from a model, with the model's score for it."""

    mask: Mask
    score: float
    model: str

    @property
    def is_from_keypoint_model(self) -> bool:
        """Whether it came with the keypoints, rather than from an outline that someone began."""
        return self.model.startswith(LIMB_MASK_PREFIX)


@dataclass(frozen=True)
class Click:
    """A click that prompts a mask: on the part if it is `positive`, and otherwise beside it."""

    x: float
    y: float
    positive: bool = True


@dataclass(frozen=True)
class Prompt:
    """What SAM 2 is told about one part in one frame."""

    box: Box | None = None
    clicks: tuple[Click, ...] = ()
