"""`ImportBundle`: what a reader makes of a file in any format, before it is written into a project."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from limbwise.core.labels import PointLabel, PointProposal, PointState
from limbwise.io.keypoint_names import NO_COUNTERPART, match_keypoint_name
from limbwise.io.safe_read import InvalidDataError, Scalar
from limbwise.store.edits.imported import NO_PROVENANCE, ImportedImage, ImportedPoints, ImportedPose, ImportedVideo
from limbwise.video.index import check_size

# COCO's values of v for a labelled point.
OCCLUDED = 1
VISIBLE = 2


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
    """The order in which such results will give their points."""
    unplaced_results: list[Any] | None = None
    """COCO results as they were read. They name images only by id, so they become poses once those are known."""
    unpacked: list[Path] = field(default_factory=list)
    """The folders that were made for this import."""
    skipped: Counter[str] = field(default_factory=Counter)
    """How many of each kind of thing were left out, by a plural phrase such as "crowds"."""
    notes: list[str] = field(default_factory=list)
    contradictions: list[str] = field(default_factory=list)

    @property
    def poses(self) -> Iterator[ImportedPose]:
        """The poses of all its parts."""
        return (pose for part in self.parts for pose in part)

    def unknown_names(self) -> list[str]:
        """Return the keypoint names that the user would have to map to ours."""
        names = dict.fromkeys(name for pose in self.poses for name in pose.points)
        return [name for name in names if not match_keypoint_name(name) and name not in NO_COUNTERPART]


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


def parse_triples(values: Sequence[float], names: Sequence[str]) -> list[Triple]:
    """Split a flat list of x, y and v into a triple for each name. An empty list gives none."""
    if values and len(values) != 3 * len(names):
        raise InvalidDataError(f"it has {len(values)} keypoint values, and its category calls for {3 * len(names)}")
    return list(map(Triple, names, values[::3], values[1::3], values[2::3]))


def triples_to_labels(triples: Iterable[Triple]) -> ImportedPoints:
    """Return the labelled points. One with v = 0 is not labelled, even where it has kept its coordinates."""
    return {
        name: PointLabel(PointState.OCCLUDED if v == OCCLUDED else PointState.VISIBLE, (x, y), NO_PROVENANCE)
        for name, x, y, v in triples
        if v > 0
    }


def triples_to_proposals(triples: Iterable[Triple], model: str) -> ImportedPoints:
    """Return a model's points, with v as their score."""
    return {name: PointProposal((x, y), min(max(v, 0), 1), 1, model) for name, x, y, v in triples if x or y or v}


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
