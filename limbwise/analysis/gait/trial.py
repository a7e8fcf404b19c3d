"""The input to gait analysis: one person's walk, from a video or from a laboratory's markers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from limbwise.arrays import Bitmap, Floats
from limbwise.core.anatomy import Anatomy
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import GaitEvent, Side, Trajectories
from limbwise.core.visit_notes import VisitNotes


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
    """In metres and real seconds. From a video, each pose is measured from its own pelvis. A flat file's are 2D."""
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
    methods: Sequence[str] = ()
    """Sentences on how the joints were found."""
    slowdown: float = 1
    """The recording's seconds for each real second. The paths and events are in real seconds already."""
    is_rate_stated: bool = False
    """Whether a user gave the capture rate, which is then never doubted."""
    is_rate_assumed: bool = False
    """Whether the recording has no times of its own, as with a folder of pictures."""
    picture_size: tuple[int, int] | None = None
    background_shift: Floats | None = None
    """Samples x 3: how far the camera has moved the picture since the start, in the axes of `paths_2d`."""
    hidden: Mapping[str, Bitmap] = field(default_factory=dict)
    """For each point, the samples in which its place is only a guess."""
    proposed_feet: Sequence[Side] = ()
    """The sides whose heel and toe nobody has checked, in most samples."""
    followed_feet: Sequence[Side] = ()
    """The sides whose heel and toe come from following the whole foot through the pictures."""
    notes: VisitNotes = field(default_factory=VisitNotes)

    @property
    def is_video(self) -> bool:
        """Whether it was filmed, rather than recorded from markers."""
        return self.paths_2d is not None

    @property
    def is_mostly_proposed(self) -> bool:
        """Whether most of its points are a model's, which no person has checked."""
        return self.point_counts is not None and self.point_counts.proposed > self.point_counts.total / 2

    @property
    def lost_feet(self) -> list[Side]:
        """The sides whose heel and toe are too rough to measure, being neither checked nor followed."""
        return [side for side in self.proposed_feet if side not in self.followed_feet]

    def with_event_edits(self, placed: Sequence[GaitEvent], removed: Sequence[GaitEvent]) -> Self:
        """Return it with a user's edits, which are timed as the video plays."""
        placed, removed = (
            [replace(event, time=event.time / self.slowdown) for event in own] for own in (placed, removed)
        )
        return replace(self, placed_events=placed, removed_events=removed)
