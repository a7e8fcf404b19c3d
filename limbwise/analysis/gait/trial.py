"""One person's walk, from a video or a laboratory, before anything is measured."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from limbwise.core.anatomy import Anatomy
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import GaitEvent, Trajectories


@dataclass(frozen=True)
class PointOriginCounts:
    """How many of the limbs' and trunk's points there are of each origin."""

    placed: int
    accepted: int
    proposed: int
    doubtful: int
    """Of those proposed."""


@dataclass(frozen=True)
class GaitTrial:
    person: str
    visit: str
    anatomy: Anatomy
    worn: Mapping[Limb, bool | None]
    paths_3d: Trajectories
    """From a video, each pose is measured from its own pelvis."""
    paths_2d: Trajectories | None = None
    """Only a video has these."""
    figure: Trajectories | None = None
    """As `spatial`, with the lifter's guesses at hidden joints."""
    placed: Sequence[GaitEvent] = ()
    removed: Sequence[GaitEvent] = ()
    height: float | None = None
    is_height_shared: bool = False
    """Whether a report may state the height, which is one of the person's fields."""
    metres_per_pixel: float | None = None
    checked: PointOriginCounts | None = None
    remarks: list[str] = field(default_factory=list)
