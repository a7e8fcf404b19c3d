"""What a job is, and what it yields and returns. These pass between processes, and bring no model with them."""

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import TypeVar

from limbwise.analysis.attention.attention import Attention
from limbwise.analysis.attention.positions import Positions
from limbwise.analysis.tables import Table
from limbwise.annotation.labels import MaskProposal, PointProposal, Prompt
from limbwise.annotation.store.proposals import Proposals
from limbwise.progress import Progress


@dataclass(frozen=True)
class Attended:
    attentions: list[Attention]
    positions: list[Positions | None]


@dataclass(frozen=True)
class Counted:
    tables: list[Table]
    plot: bytes


Spreads = dict[tuple[int, str], PointProposal | None]
"""By frame and name. None gives the point back to the model."""


@dataclass(frozen=True)
class Found:
    """Someone new. `key` is the UUID that their track is to have."""

    key: str
    frame: int
    prompt: Prompt
    proposals: Proposals


@dataclass(frozen=True)
class Proposed:
    track: int
    frame: int
    proposals: Proposals
    prompts: dict[str, Prompt] = field(default_factory=dict)


@dataclass(frozen=True)
class Gone:
    """The person is in none of these frames."""

    track: int
    frames: range


@dataclass(frozen=True)
class SamePerson:
    found: int
    known: int


@dataclass(frozen=True)
class Segmented:
    mask: MaskProposal
    points: dict[str, PointProposal]


Result = Found | Proposed | Gone | SamePerson
T = TypeVar("T")
Job = Generator[Progress | Result, None, T]
Task = Generator[Progress, None, T]
"""A job that has nothing for the project."""
