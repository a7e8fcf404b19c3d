"""SLEAP as an entry for the registry of formats."""

from limbwise.io.format_spec import ExportSpec, FormatSpec, ImageUse
from limbwise.io.formats.sleap.read import SleapReader
from limbwise.io.formats.sleap.write import SleapFolderWriter, SleapWriter

FORMAT = FormatSpec(
    name="sleap",
    title="SLEAP",
    other_names=("slp",),
    export=ExportSpec(
        description="Tracks, labels and predictions. The pictures can go inside it.",
        file_writer=SleapWriter,
        suffix=".slp",
        folder_writer=SleapFolderWriter,
        images=ImageUse.ON_REQUEST,
    ),
    reader=SleapReader,
)
