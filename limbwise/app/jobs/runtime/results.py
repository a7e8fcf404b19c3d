"""What a job is, and what it yields and returns. These pass between processes, and bring no model with them."""

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import TypeVar

from limbwise.core.labels import Prompt
from limbwise.progress import Progress
from limbwise.store.tables.proposals import Proposals


@dataclass(frozen=True)
class TrackCreated:
    """Someone new. `key` is the UUID that their track is to have."""

    key: str
    frame: int
    prompt: Prompt
    proposals: Proposals


@dataclass(frozen=True)
class FrameProposals:
    track: int
    frame: int
    proposals: Proposals
    prompts: dict[str, Prompt] = field(default_factory=dict)


@dataclass(frozen=True)
class TrackAbsent:
    """The person is in none of these frames."""

    track: int
    frames: range


@dataclass(frozen=True)
class TracksMerged:
    found: int
    known: int


ProjectUpdate = TrackCreated | FrameProposals | TrackAbsent | TracksMerged
T = TypeVar("T")
Job = Generator[Progress | ProjectUpdate, None, T]
Task = Generator[Progress, None, T]
"""A job that has nothing for the project."""
