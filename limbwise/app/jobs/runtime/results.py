"""The types of a job, and the updates to a project that one can yield. These pass between processes."""

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import TypeVar

from limbwise.core.labels import Prompt
from limbwise.progress import Progress
from limbwise.store.tables.proposals import Proposals, Spread


@dataclass(frozen=True)
class TrackCreated:
    """Someone new. `key` is the UUID that their track is to have."""

    key: str
    frame: int
    prompt: Prompt
    proposals: Proposals
    is_loose: bool = False
    """Whether they are in a photograph, so that their track has only this frame."""


@dataclass(frozen=True)
class FrameProposals:
    """New proposals for one track in one frame, which replace its earlier ones there."""

    track: int
    frame: int
    proposals: Proposals
    prompts: dict[str, Prompt] = field(default_factory=dict)


@dataclass(frozen=True)
class LabelsSpread:
    """Proposals that follow from a track's labels."""

    track: int
    spread: Spread


@dataclass(frozen=True)
class TrackAbsent:
    """The person is in none of these frames."""

    track: int
    frames: range


@dataclass(frozen=True)
class TracksMerged:
    """The track `found` is a duplicate of `known`, which takes its proposals."""

    found: int
    known: int


ProjectUpdate = TrackCreated | FrameProposals | LabelsSpread | TrackAbsent | TracksMerged
T = TypeVar("T")
Job = Generator[Progress | ProjectUpdate, None, T]
"""Long work that returns a T. Whoever runs it records each update before asking for the next."""
Task = Generator[Progress, None, T]
"""A job that yields only progress."""
