"""`FormatSpec`: all that the commands, jobs and dialogs need to know about a format of labels."""

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from limbwise.io.reader import FormatReader
from limbwise.io.writer import FormatWriter


class ImageUse(Enum):
    """What an export does with the frames' images."""

    NEVER = auto()
    ON_REQUEST = auto()
    BY_DEFAULT = auto()
    DRAWN_ON = auto()
    """They are always given to the writer, which makes something else of them."""


@dataclass(frozen=True, kw_only=True)
class ExportSpec:
    """How a format is written: as one file, as a folder, or as either."""

    description: str
    """A line for the export dialog."""
    file_writer: type[FormatWriter] | None = None
    suffix: str = ""
    """Of that one file."""
    folder_writer: type[FormatWriter] | None = None
    suffix_decides: bool = False
    """With both writers: whether the output's suffix chooses the file. If not, images or splits choose the folder."""
    images: ImageUse = ImageUse.NEVER
    splits_by_default: bool = False
    """Whether a folder is divided into train, val and test without being asked."""
    one_video_per_file: bool = False
    proposals_by_default: bool = False

    @property
    def can_save_images(self) -> bool:
        """Whether the user may choose to have image files."""
        return self.images in (ImageUse.ON_REQUEST, ImageUse.BY_DEFAULT)

    def is_folder(self, out: Path, *, images: bool, by_split: bool) -> bool:
        """Say whether an export to `out` is a folder, given what the user has asked for."""
        if not (self.file_writer and self.folder_writer):
            return self.folder_writer is not None
        if self.suffix_decides:
            return out.suffix.lower() != self.suffix
        return images or by_split

    def suggest_suffix(self, *, images: bool, by_split: bool, one_video: bool) -> str:
        """Return the suffix of the file that a dialog should ask for, or "" if it should ask for a folder."""
        needs_folder = self.splits_by_default or (self.one_video_per_file and not one_video)
        if self.folder_writer and needs_folder:
            return ""
        return "" if self.is_folder(Path(f"labels{self.suffix}"), images=images, by_split=by_split) else self.suffix


@dataclass(frozen=True, kw_only=True)
class ExportPlan:
    """What one export will be, once the user's choices and the format's defaults are put together."""

    writer: type[FormatWriter]
    is_folder: bool
    needs_images: bool
    has_proposals: bool
    is_divided: bool


@dataclass(frozen=True, kw_only=True)
class FormatSpec:
    """A format that is exported, imported or both. Each is listed once in `registry.py`."""

    name: str
    """As `--format` takes it."""
    title: str
    """As the window shows it."""
    other_names: tuple[str, ...] = ()
    """What else `--format` takes for it."""
    export: ExportSpec | None = None
    reader: type[FormatReader] | None = None
