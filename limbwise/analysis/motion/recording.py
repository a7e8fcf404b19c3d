"""One person's walk, from a video or a laboratory, before anything is measured."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from limbwise.annotation.anatomy import Anatomy
from limbwise.annotation.paths import Event, Paths
from limbwise.annotation.skeleton import Limb


@dataclass(frozen=True)
class Checked:
    """How many of the limbs' and trunk's points there are of each origin."""

    placed: int
    accepted: int
    proposed: int
    doubtful: int
    """Of those proposed."""


@dataclass(frozen=True)
class Recording:
    person: str
    visit: str
    anatomy: Anatomy
    worn: Mapping[Limb, bool | None]
    spatial: Paths
    """From a video, each pose is measured from its own pelvis."""
    flat: Paths | None = None
    """Only a video has these."""
    figure: Paths | None = None
    """As `spatial`, with the lifter's guesses at hidden joints."""
    placed: Sequence[Event] = ()
    removed: Sequence[Event] = ()
    height: float | None = None
    is_height_shared: bool = False
    """Whether a report may state the height, which is one of the person's fields."""
    metres_a_pixel: float | None = None
    checked: Checked | None = None
    remarks: list[str] = field(default_factory=list)
