"""`ImportBundle`: what a reader makes of a file in any format, before it is written into a project."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from limbwise.arrays import Image
from limbwise.core.labels import Point2D, PointLabel, PointProposal, PointState
from limbwise.io.keypoint_layouts import KeypointLayout
from limbwise.io.keypoint_names import has_no_counterpart, match_imported_name
from limbwise.io.safe_read import InvalidDataError, Scalar, parse_number
from limbwise.store.edits.imported import NO_PROVENANCE, ImportedImage, ImportedPoints, ImportedPose, ImportedVideo
from limbwise.video.index import check_size

# COCO's values of v for a labelled point.
OCCLUDED = 1
VISIBLE = 2

ASK_FOR_VIDEO = "If the labels are of a video's frames, name it with --video."
"""Ends each message that naming the video would settle. The window then asks for it."""
ODD_POINTS = "points that are marked as labelled but have no position"
"""What `ImportBundle.skipped` counts them as."""
_MAX_FIELDS_LISTED = 30


@dataclass(frozen=True)
class PointOrder:
    """What the points are taken to be, in a file that only numbers them."""

    numbers: tuple[str, ...]
    """What the file calls them, in order."""
    layout: KeypointLayout | None
    """None if the user has yet to say."""
    reason: str
    """A clause that says what the layout rests on, or why there is none."""
    is_chosen: bool = False

    def describe(self) -> str:
        """Return a sentence for the user."""
        start = f"Its {len(self.numbers)} points have no names"
        if self.layout:
            return f"{start}, and are taken in the order of {self.layout.title}, {self.reason}."
        return f"{start}, and {self.reason}."


@dataclass(frozen=True)
class PosePreview:
    """One of a file's poses, to show to the user."""

    picture: Image | None
    """The part of its picture round it, if that could be read."""
    places: dict[str, Point2D]
    """In that part's pixels, by the file's own names."""


@dataclass
class ImportBundle:
    """All that was read from one file, folder or zip."""

    path: Path
    kind: str = ""
    """The format's name, for messages."""
    parts: list[list[ImportedPose]] = field(default_factory=list)
    """Each is from one set of labels, so that no two of its poses are of the same person in the same image."""
    videos: list[ImportedVideo] = field(default_factory=list)
    image_ids: dict[str, ImportedImage] = field(default_factory=dict)
    """The ids by which a model's results will name these images."""
    keypoint_names: list[str] = field(default_factory=list)
    """The file's names for a pose's points, in the order in which it and any results for it give them."""
    flip_indices: list[int] = field(default_factory=list)
    """For each of those, the position of the same point on the other side of the body, if the file says."""
    point_order: PointOrder | None = None
    previews: list[PosePreview] = field(default_factory=list)
    unplaced_results: list[Any] | None = None
    """COCO results as they were read. They name images only by id, so they become poses once those are known."""
    unpacked: list[Path] = field(default_factory=list)
    """The folders that were made for this import."""
    skipped: Counter[str] = field(default_factory=Counter)
    """How many of each kind of thing were left out, by a plural phrase such as "crowds"."""
    unread_fields: set[str] = field(default_factory=set)
    """The file's own names for what it holds and Limbwise has no place for."""
    notes: list[str] = field(default_factory=list)
    contradictions: list[str] = field(default_factory=list)

    @property
    def poses(self) -> Iterator[ImportedPose]:
        """The poses of all its parts."""
        return (pose for part in self.parts for pose in part)

    def unknown_names(self) -> list[str]:
        """Return the keypoint names that the user would have to map to ours."""
        names = dict.fromkeys(name for pose in self.poses for name in pose.points)
        order = self.point_order
        explained = order.numbers if order and order.layout else ()
        return [
            name for name in names if not (name in explained or match_imported_name(name) or has_no_counterpart(name))
        ]

    def describe_skipped(self) -> list[str]:
        """Return a sentence for each kind of thing that was left out."""
        lines = [f"Skipped {what}: {count:,}." for what, count in self.skipped.items() if count]
        if self.unread_fields:
            fields = sorted(self.unread_fields)
            more = f" and {len(fields) - _MAX_FIELDS_LISTED:,} more" if len(fields) > _MAX_FIELDS_LISTED else ""
            lines.append(f"Skipped these fields: {', '.join(fields[:_MAX_FIELDS_LISTED])}{more}.")
        return lines


class Triple(NamedTuple):
    """A keypoint as COCO has it. `v` is 0, 1 or 2 for a label, and a score for a prediction."""

    name: str
    x: float
    y: float
    v: float

    @property
    def is_given(self) -> bool:
        """Whether it is anything but 0, 0, 0."""
        return bool(self.x or self.y or self.v)


def parse_triples(values: Sequence[float | None], names: Sequence[str]) -> list[Triple]:
    """Split a flat list of x, y and v, or of only x and y, into a triple for each name. An empty list gives none."""
    if len(values) == 2 * len(names):
        return [make_triple(name, x, y, None) for name, x, y in zip(names, values[::2], values[1::2], strict=True)]
    if values and len(values) != 3 * len(names):
        raise InvalidDataError(f"it has {len(values)} keypoint values, and its category calls for {3 * len(names)}")
    return list(map(make_triple, names, values[::3], values[1::3], values[2::3]))


def make_triple(name: str, x: float | None, y: float | None, v: float | None) -> Triple:
    """A point whose position is null or NaN is unlabelled. One with no v is visible, unless at 0, 0 or negative."""
    if x is None or y is None or math.isnan(x) or math.isnan(y):
        return Triple(name, 0, 0, 0)
    if v is None or math.isnan(v):
        v = VISIBLE if min(x, y) >= 0 and max(x, y) > 0 else 0
        if not v:
            return Triple(name, 0, 0, 0)
    return Triple(name, parse_number(x), parse_number(y), parse_number(v))


def count_odd_points(values: Sequence[float | None], triples: Sequence[Triple]) -> int:
    """Return how many points have a v above 0 among the values, and have lost it for lack of a position."""
    if len(values) != 3 * len(triples):
        return 0
    return sum(1 for v, triple in zip(values[2::3], triples, strict=True) if v and v > 0 and not triple.v)


def triples_to_labels(triples: Iterable[Triple], *, is_binary: bool = False) -> ImportedPoints:
    """Return the labelled points. One with v = 0 is not labelled, even where it has kept its coordinates.

    `is_binary` is for a file whose v is never 2, and so only says whether a point is there.
    """
    occluded = None if is_binary else OCCLUDED
    return {
        name: PointLabel(PointState.OCCLUDED if v == occluded else PointState.VISIBLE, (x, y), NO_PROVENANCE)
        for name, x, y, v in triples
        if v > 0
    }


def triples_to_proposals(triples: Iterable[Triple], model: str) -> ImportedPoints:
    """Return a model's points, with v as their score."""
    return {name: PointProposal((x, y), min(max(v, 0), 1), 1, model) for name, x, y, v in triples if x or y or v}


def score_labels(triples: Iterable[Triple], score: float) -> list[Triple]:
    """Return the placed points with one score for all, for a model that scores only the whole pose."""
    return [triple._replace(v=score) for triple in triples if triple.v > 0]


def has_scores(triples: Iterable[Triple]) -> bool:
    """Say whether the third values are a model's scores, which are not whole numbers."""
    return any(triple.v % 1 for triple in triples)


def parse_size(width: float | None, height: float | None, path: Path) -> tuple[int, int] | None:
    """Return the size that the labels in `path` state for an image, or None if they leave it out or give 0."""
    size = int(width or 0), int(height or 0)
    check_size(path, *size)
    return size if min(size) > 0 else None


def normalise_id(value: Scalar) -> str:
    """Return one spelling for an id that tools write as 3, 3.0 or "3"."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).strip()
