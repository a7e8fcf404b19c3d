"""What a file of any format holds, before it meets a project."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from limbwise.arrays import Box
from limbwise.core.anatomy import Anatomy
from limbwise.core.labels import Origin, PointLabel, PointProposal, PointState, Provenance
from limbwise.core.skeleton import Limb
from limbwise.io.keypoint_names import NO_COUNTERPART, match_keypoint_name
from limbwise.io.safe_read import parse_number
from limbwise.store.tables.prostheses import ProsthesisSpan
from limbwise.video.source import VideoSource

NO_PROVENANCE = Provenance("", 0, Origin.IMPORTED)
"""The importer's name and time take its place."""
ImportedPoints = dict[str, PointLabel | PointProposal]


@dataclass(eq=False)
class ImportedVideo:
    """A video that pictures are frames of. `video` is its id, if the project has it."""

    source: VideoSource
    name: str
    uuid: str | None = None
    video: int | None = None
    wanted_id: int | None = None
    fields: dict[str, str] = field(default_factory=dict)
    segments: list[range] = field(default_factory=list)


@dataclass(eq=False)
class ImportedImage:
    name: str
    listed_in: Path
    size: tuple[int, int] | None = None
    """As its labels take it to be."""
    clip: ImportedVideo | None = None
    frame: int | None = None
    turn: int = 1
    """The EXIF orientation that its labels have yet to be turned by."""
    embedded: bytes | None = None

    def __post_init__(self) -> None:
        self.name = str(PurePosixPath(self.name.replace("\\", "/")))


@dataclass(eq=False)
class ImportedPerson:
    uuid: str | None = None
    name: str = ""
    wanted_id: int | None = None
    anatomy: Anatomy | None = None
    confirmed_by: list[str] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)


@dataclass(eq=False)
class ImportedTrack:
    """A track in the file. `spans` and `gone` count the frames of `clip`."""

    title: str
    uuid: str | None = None
    wanted_id: int | None = None
    clip: ImportedVideo | None = None
    spans: dict[Limb, list[ProsthesisSpan]] = field(default_factory=dict)
    gone: dict[int, Provenance] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class ImportedPose:
    """One person in one picture. Points have the file's own names."""

    picture: ImportedImage
    points: ImportedPoints
    box: Box | None = None
    area: float | None = None
    masks: dict[str, tuple[bytes, Provenance | tuple[float, str]]] = field(default_factory=dict)
    """For each part: a packed mask, with its stamp, or its score and model."""
    track: ImportedTrack | None = None
    uuid: str | None = None
    """Its own, if it is ours and in no track."""
    person: ImportedPerson | None = None
    worn: dict[Limb, tuple[bool, str | None]] = field(default_factory=dict)


@dataclass
class ImportBundle:
    path: Path
    kind: str = ""
    parts: list[list[ImportedPose]] = field(default_factory=list)
    """Each is from one set of labels, so that no two of its figures are the same pose."""
    videos: list[ImportedVideo] = field(default_factory=list)
    image_ids: dict[str, ImportedImage] = field(default_factory=dict)
    """What a model's results will call these pictures."""
    keypoint_names: list[str] = field(default_factory=list)
    """The order in which they will give their points."""
    unpacked: list[Path] = field(default_factory=list)
    """Folders that were made for it."""
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    contradictions: list[str] = field(default_factory=list)

    @property
    def poses(self) -> Iterator[ImportedPose]:
        return (figure for part in self.parts for figure in part)

    def unknown_names(self) -> list[str]:
        names = dict.fromkeys(name for figure in self.poses for name in figure.points)
        return [name for name in names if not match_keypoint_name(name) and name not in NO_COUNTERPART]


def parse_triples(values: Sequence[Any], names: Sequence[str]) -> list[tuple[str, float, float, float]]:
    if values and len(values) != 3 * len(names):
        raise ValueError(f"it has {len(values)} keypoint values, and its category calls for {3 * len(names)}")
    numbers = list(map(parse_number, values))
    return [(name, x, y, v) for name, x, y, v in zip(names, numbers[::3], numbers[1::3], numbers[2::3], strict=False)]


def triples_to_labels(triples: Iterable[tuple[str, float, float, float]]) -> ImportedPoints:
    """A point with v = 0 is not labelled, even where it has kept its coordinates."""
    return {
        name: PointLabel(PointState.OCCLUDED if v == 1 else PointState.VISIBLE, (x, y), NO_PROVENANCE)
        for name, x, y, v in triples
        if v > 0
    }


def triples_to_proposals(triples: Iterable[tuple[str, float, float, float]], model: str) -> ImportedPoints:
    return {name: PointProposal((x, y), min(max(v, 0), 1), 1, model) for name, x, y, v in triples if x or y or v}


def normalise_id(value: Any) -> str:
    """Tools write one id as 3, 3.0 and "3"."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value).strip()
