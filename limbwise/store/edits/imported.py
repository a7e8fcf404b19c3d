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
    subset: str = ""
    """Which part of a data set it is in, if the file says. Each part may have an image of the same name."""
    is_in_fractions: bool = False
    """Whether its file is missing, and its labels are fractions of its sides until a video gives it a size."""
    is_video_frame: bool = False
    """Whether it never was a file, so that only its video can stand for it."""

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
    group: str | None = None
    """A number that tells it from the others in its image, and may or may not follow the person to the next."""
    is_box_proposed: bool = False
    """Whether a model drew the box. It then helps to match the pose, and is not stored, since a box is a label."""
    suggestions: dict[Limb, LimbSuggestion] = field(default_factory=dict)
    """What a model only suggested. It is no part of `worn`, or of the person's anatomy."""
