"""One person in one frame, as everything else sees them. This is the one place where anatomy is applied."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from limbwise.arrays import Box
from limbwise.core.anatomy import Anatomy, Worn
from limbwise.core.labels import BODY, MaskLabel, MaskProposal, Point2D, PointLabel, PointProposal, PointState
from limbwise.core.mask import Mask
from limbwise.core.skeleton import Limb


@dataclass(frozen=True)
class Person:
    id: int
    uuid: str
    name: str
    anatomy: Anatomy


@dataclass(frozen=True)
class Track:
    """One person in one video. A pose that came without a track has a `loose` one, of one frame."""

    id: int
    uuid: str
    video: int
    person: Person | None
    loose: bool

    @property
    def anatomy(self) -> Anatomy:
        return self.person.anatomy if self.person else Anatomy()

    @property
    def name(self) -> str:
        return self.person.name if self.person else "Unnamed"


@dataclass(frozen=True)
class Point:
    """The label where there is one, else the proposal, else nothing."""

    state: PointState = PointState.UNLABELLED
    place: Point2D | None = None
    source: PointLabel | PointProposal | None = None

    @property
    def is_label(self) -> bool:
        return isinstance(self.source, PointLabel)

    @property
    def score(self) -> float:
        return self.source.score if isinstance(self.source, PointProposal) else float(self.is_label)


@dataclass(frozen=True)
class Pose:
    track: Track
    frame: int
    worn: Worn
    points: Mapping[str, Point]
    """Every point that this body can have, placed or not. What it lacks is not here."""
    parts: Mapping[str, MaskLabel | MaskProposal]
    box: Box | None
    """The box round the mask, or the one that came with an imported pose."""
    kinds: Mapping[str, str] = field(default_factory=dict)
    """The kind of each limb's prosthesis, where someone has said."""
    area: float | None = None
    """The mask's, or the one that came with an imported box."""

    def state(self, name: str) -> PointState:
        return self.points[name].state if name in self.points else PointState.ABSENT

    @cached_property
    def mask(self) -> Mask:
        return Mask.union(part.mask for part in self.parts.values())

    @property
    def placed(self) -> dict[str, Point2D]:
        return {name: point.place for name, point in self.points.items() if point.state.has_place and point.place}

    @property
    def has_proposals(self) -> bool:
        sources = [*(point.source for point in self.points.values()), *self.parts.values()]
        return any(isinstance(source, PointProposal | MaskProposal) for source in sources)

    @property
    def is_empty(self) -> bool:
        return self.box is None and not self.placed


@dataclass(frozen=True)
class PoseRecord:
    """All that the store holds on a track in a frame, also what the anatomy rules out."""

    point_labels: Mapping[str, PointLabel]
    point_proposals: Mapping[str, PointProposal]
    mask_labels: Mapping[str, MaskLabel]
    mask_proposals: Mapping[str, MaskProposal]
    worn: Mapping[str, bool]
    box: Box | None
    kinds: Mapping[str, str] = field(default_factory=dict)
    area: float | None = None


def build_pose(track: Track, frame: int, size: tuple[int, int], stored: PoseRecord) -> Pose:
    """Put labels before proposals, and hide whatever the person's anatomy and prostheses rule out."""
    worn = {limb: stored.worn.get(limb) if track.anatomy.can_wear(limb) else False for limb in Limb}
    gone = BODY in stored.mask_labels and not stored.mask_labels[BODY].mask
    point_proposals, mask_proposals = ({}, {}) if gone else (stored.point_proposals, stored.mask_proposals)
    masks: dict[str, MaskLabel | MaskProposal] = {**mask_proposals, **stored.mask_labels}
    parts = {part: mask for part, mask in masks.items() if part == BODY or worn[Limb(part)]}
    sockets = {end: parts[limb].mask for limb in Limb if limb in parts for end in limb.ends}

    points = {}
    for name in track.anatomy.placeable_points(worn, stored.kinds):
        if label := stored.point_labels.get(name):
            points[name] = Point(label.state, label.place, label)
        elif proposal := point_proposals.get(name):
            hidden = name in sockets and sockets[name].contains(*proposal.place)
            state = (
                PointState.OCCLUDED
                if hidden
                else PointState.VISIBLE
                if is_in_frame(proposal.place, size)
                else PointState.OUTSIDE
            )
            points[name] = Point(state, proposal.place, proposal)
        else:
            points[name] = Point()
    whole = Mask.union(part.mask for part in parts.values())
    box, area = (whole.box, whole.area) if whole else (stored.box, stored.area)
    return Pose(track, frame, worn, points, parts, box, stored.kinds, area)


def bounding_box(places: Iterable[Point2D]) -> Box | None:
    xs, ys = tuple(zip(*places, strict=True)) or ((), ())
    return (min(xs), min(ys), max(xs) + 1, max(ys) + 1) if xs else None


def is_in_frame(place: Point2D, size: tuple[int, int]) -> bool:
    return all(-0.5 <= value <= limit - 0.5 for value, limit in zip(place, size, strict=True))
