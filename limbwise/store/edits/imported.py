"""The videos, images, people, tracks and poses of a file that is being imported, as `ImportWriter` takes them."""

from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from limbwise.arrays import Box
from limbwise.core.anatomy import Anatomy
from limbwise.core.labels import Origin, PointLabel, PointProposal, Provenance
from limbwise.core.skeleton import Limb
from limbwise.core.suggestion import LimbSuggestion
from limbwise.store.tables.prostheses import ProsthesisSpan
from limbwise.video.source import VideoSource

NO_PROVENANCE = Provenance("", 0, Origin.IMPORTED)
"""For a label whose file does not say who made it. The importer's name and the time take its place."""
UPRIGHT = 1
"""The EXIF orientation of an image that needs no turning."""

ImportedPoints = dict[str, PointLabel | PointProposal]


@dataclass(eq=False)
class ImportedVideo:
    """A video, or a folder of images, whose frames the labels are of."""

    source: VideoSource
    name: str
    uuid: str | None = None
    video_id: int | None = None
    """Its id in the project, once the project is known to have it."""
    wanted_id: int | None = None
    """Its id in the file, which it keeps if that is free."""
    fields: dict[str, str] = field(default_factory=dict)
    segments: list[range] = field(default_factory=list)


@dataclass(eq=False)
class ImportedImage:
    """An image that a file names. `ImageLocator` fills in its video and frame, if the file does not."""

    name: str
    listed_in: Path
    size: tuple[int, int] | None = None
    """Width and height in pixels, as its labels take them to be."""
    video: ImportedVideo | None = None
    frame: int | None = None
    orientation: int = UPRIGHT
    """The EXIF orientation that its labels have yet to be turned by."""
    embedded: bytes | None = None
    """The image's own file, if it came inside the file of labels."""

    def __post_init__(self) -> None:
        self.name = str(PurePosixPath(self.name.replace("\\", "/")))


@dataclass(eq=False)
class ImportedPerson:
    """A person in the file. Only our own exports give more than an anatomy."""

    uuid: str | None = None
    name: str = ""
    wanted_id: int | None = None
    anatomy: Anatomy | None = None
    confirmed_by: list[str] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)


@dataclass(eq=False)
class ImportedTrack:
    """A track in the file. `spans` and `absent_frames` count the frames of `video`."""

    title: str
    uuid: str | None = None
    wanted_id: int | None = None
    video: ImportedVideo | None = None
    spans: dict[Limb, list[ProsthesisSpan]] = field(default_factory=dict)
    absent_frames: dict[int, Provenance] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class ImportedPose:
    """One person in one image. Points have the file's own names, and are in pixels."""

    image: ImportedImage
    points: ImportedPoints
    box: Box | None = None
    area: float | None = None
    masks: dict[str, tuple[bytes, Provenance | tuple[float, str]]] = field(default_factory=dict)
    """For each part: a packed mask, with its provenance if it is a label, or else its score and model."""
    track: ImportedTrack | None = None
    uuid: str | None = None
    """Its own, if it is from one of our exports and in no track."""
    person: ImportedPerson | None = None
    worn: dict[Limb, tuple[bool, str | None]] = field(default_factory=dict)
    """For each limb where it is known: whether a prosthesis is worn, and of which kind."""
    suggestions: dict[Limb, LimbSuggestion] = field(default_factory=dict)
    """What a model only suggested. It is no part of `worn`, or of the person's anatomy."""
