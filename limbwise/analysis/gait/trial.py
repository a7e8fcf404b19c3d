"""The input to gait analysis: one person's walk, from a video or from a laboratory's markers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from limbwise.core.anatomy import Anatomy
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import GaitEvent, Trajectories


@dataclass(frozen=True)
class PointOriginCounts:
    """How many of the limbs' and trunk's points a person placed or accepted, and how many are only proposed."""

    placed: int
    accepted: int
    proposed: int
    doubtful: int
    """How many of those proposed have a low score."""

    @property
    def total(self) -> int:
        """All the points."""
        return self.placed + self.accepted + self.proposed


@dataclass(frozen=True)
class GaitTrial:
    """A walk before anything is measured."""

    person: str
    visit: str
    anatomy: Anatomy
    worn: Mapping[Limb, bool | None]
    """For each limb, whether a prosthesis is worn."""
    paths_3d: Trajectories
    """In metres. From a video, each pose is measured from its own pelvis."""
    paths_2d: Trajectories | None = None
    """In the picture's pixels. Only a video has these."""
    display_paths: Trajectories | None = None
    """As `paths_3d`, with the lifter's guesses at hidden joints. They are drawn, and never measured."""
    placed_events: Sequence[GaitEvent] = ()
    """The events that a user added or moved."""
    removed_events: Sequence[GaitEvent] = ()
    """The events that a user deleted."""
    height: float | None = None
    """The person's, in metres."""
    is_height_shared: bool = False
    """Whether a report may state the height, which is one of the person's fields."""
    metres_per_pixel: float | None = None
    point_counts: PointOriginCounts | None = None
    remarks: list[str] = field(default_factory=list)
    """Warnings about the recording itself, which the report repeats."""
