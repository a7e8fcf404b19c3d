"""CVAT's XML as an entry for the registry of formats."""

from limbwise.io.format_spec import ExportSpec, FormatSpec, ImageUse
from limbwise.io.formats.cvat.read import CvatReader
from limbwise.io.formats.cvat.write import CvatWriter

FORMAT = FormatSpec(
    name="cvat",
    title="CVAT",
    export=ExportSpec(
        description="A folder for each video, with the labels to give its task.",
        folder_writer=CvatWriter,
        images=ImageUse.BY_DEFAULT,
    ),
    reader=CvatReader,
)
