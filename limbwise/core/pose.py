"""People, tracks and poses. `build_pose` is the one place where a person's anatomy is applied to what is stored."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from limbwise.arrays import Box
from limbwise.core.anatomy import Anatomy, Worn
from limbwise.core.labels import BODY, MaskLabel, MaskProposal, Point2D, PointLabel, PointProposal, PointState
from limbwise.core.mask import Mask
from limbwise.core.skeleton import Limb
from limbwise.core.suggestion import LimbSuggestion, LimbSuggestions, apply_levels

_HALF_PIXEL = 0.5


@dataclass(frozen=True)
class Person:
    """A pseudonym and an anatomy, which hold in every video."""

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
    suggestions: LimbSuggestions = field(default_factory=dict, compare=False)
    """What a model suggests of its limbs, less whatever would override the stated anatomy or hide a label."""

    @property
    def stated_anatomy(self) -> Anatomy:
        """The anatomy that was declared, or inferred from imported labels."""
        return self.person.anatomy if self.person else Anatomy()

    @cached_property
    def anatomy(self) -> Anatomy:
        """The anatomy that its poses have: the stated one, with any suggested levels."""
        return apply_levels(self.stated_anatomy, self.suggestions)

    @property
    def name(self) -> str:
        return self.person.name if self.person else "Unnamed"


@dataclass(frozen=True)
class Point:
    """One point of a pose. Its `source` is the label if there is one, or else the proposal, or else None."""

    state: PointState = PointState.UNLABELLED
    place: Point2D | None = None
    source: PointLabel | PointProposal | None = None

    @property
    def is_label(self) -> bool:
        return isinstance(self.source, PointLabel)

    @property
    def score(self) -> float:
        """A proposal's score, 1 for a label, and 0 for a point that is neither."""
        return self.source.score if isinstance(self.source, PointProposal) else float(self.is_label)


@dataclass(frozen=True)
class Pose:
    """One track in one frame, as the canvas, exports and training see it."""

    track: Track
    frame: int
    worn: Worn
    points: Mapping[str, Point]
    """Every point that this body can have, placed or not. What it lacks is not here."""
    parts: Mapping[str, MaskLabel | MaskProposal]
    """The masks of the body, under `BODY`, and of each prosthesis that is worn, under its limb."""
    box: Box | None
    """The box round the mask, or the one that came with an imported pose."""
    kinds: Mapping[str, str] = field(default_factory=dict)
    """The kind of each limb's prosthesis, where someone has said or a model suggests it."""
    area: float | None = None
    """In square pixels: the mask's area, or the one that came with an imported box."""
    suggestions: LimbSuggestions = field(default_factory=dict)
    """The part of its anatomy, `worn` and `kinds` that is only suggested."""

    @property
    def is_declared(self) -> bool:
        """Whether a person has declared its anatomy, and nothing about its prostheses is only suggested."""
        return self.track.anatomy.declared and not self.suggestions

    @property
    def stated_worn(self) -> Worn:
        """`worn`, with None for a prosthesis that is only suggested."""
        return {**self.worn, **{limb: None for limb, suggested in self.suggestions.items() if suggested.is_worn}}

    def state(self, name: str) -> PointState:
        return self.points[name].state if name in self.points else PointState.ABSENT

    @cached_property
    def mask(self) -> Mask:
        return Mask.union(part.mask for part in self.parts.values())

    @property
    def placed(self) -> dict[str, Point2D]:
        """Where each visible or occluded point is."""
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
    """All that the store holds of a track in one frame, including what the anatomy rules out."""

    point_labels: Mapping[str, PointLabel]
    point_proposals: Mapping[str, PointProposal]
    mask_labels: Mapping[str, MaskLabel]
    mask_proposals: Mapping[str, MaskProposal]
    worn: Mapping[str, bool]
    box: Box | None
    kinds: Mapping[str, str] = field(default_factory=dict)
    area: float | None = None


def build_pose(track: Track, frame: int, size: tuple[int, int], stored: PoseRecord) -> Pose:
    """Put labels before proposals, and hide whatever the person's anatomy and prostheses rule out.

    `size` is the frame's width and height.
    """
    worn = {limb: stored.worn.get(limb) if track.anatomy.can_wear(limb) else False for limb in Limb}
    suggestions = _narrow_suggestions(track, stored)
    worn |= {limb: True for limb, suggested in suggestions.items() if suggested.is_worn}
    kinds = dict(stored.kinds)
    kinds |= {limb: suggested.kind for limb, suggested in suggestions.items() if suggested.kind}
    is_marked_absent = BODY in stored.mask_labels and not stored.mask_labels[BODY].mask
    point_proposals = {} if is_marked_absent else stored.point_proposals
    mask_proposals = {} if is_marked_absent else stored.mask_proposals
    masks: dict[str, MaskLabel | MaskProposal] = {**mask_proposals, **stored.mask_labels}
    parts = {part: mask for part, mask in masks.items() if part == BODY or worn[Limb(part)]}
    sockets = {end: parts[limb].mask for limb in Limb if limb in parts for end in limb.ends}

    points = {}
    for name in track.anatomy.placeable_points(worn, kinds):
        if label := stored.point_labels.get(name):
            points[name] = Point(label.state, label.place, label)
        elif proposal := point_proposals.get(name):
            points[name] = Point(_proposed_state(proposal, size, sockets.get(name)), proposal.place, proposal)
        else:
            points[name] = Point()
    whole_mask = Mask.union(part.mask for part in parts.values())
    return Pose(
        track=track,
        frame=frame,
        worn=worn,
        points=points,
        parts=parts,
        box=whole_mask.box if whole_mask else stored.box,
        kinds=kinds,
        area=whole_mask.area if whole_mask else stored.area,
        suggestions=suggestions,
    )


def _narrow_suggestions(track: Track, stored: PoseRecord) -> LimbSuggestions:
    """Return the track's suggestions, less what someone has said of its prostheses in this frame."""
    narrowed = {}
    for limb, suggested in track.suggestions.items():
        needs_kind = stored.worn.get(limb, suggested.is_worn) and limb not in stored.kinds
        is_worn = suggested.is_worn and limb not in stored.worn
        if left := LimbSuggestion(suggested.level, is_worn, suggested.kind if needs_kind else None):
            narrowed[limb] = left
    return narrowed


def _proposed_state(proposal: PointProposal, size: tuple[int, int], socket: Mask | None) -> PointState:
    """A limb's end that lies on its own prosthesis is in the socket, and so occluded."""
    if not is_in_frame(proposal.place, size):
        return PointState.OUTSIDE
    is_in_socket = socket is not None and socket.contains(*proposal.place)
    return PointState.OCCLUDED if is_in_socket or proposal.is_occluded else PointState.VISIBLE


def bounding_box(places: Iterable[Point2D]) -> Box | None:
    """Return the box round these points' pixels, or None if there are no points."""
    points = list(places)
    if not points:
        return None
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs) + 1, max(ys) + 1


def is_in_frame(place: Point2D, size: tuple[int, int]) -> bool:
    """Say whether a point lies on a frame of this width and height."""
    x, y = place
    width, height = size
    return -_HALF_PIXEL <= x <= width - _HALF_PIXEL and -_HALF_PIXEL <= y <= height - _HALF_PIXEL
