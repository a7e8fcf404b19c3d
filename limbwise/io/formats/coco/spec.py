"""COCO keypoints as an entry for the registry of formats."""

from limbwise.io.format_spec import ExportSpec, FormatSpec, ImageUse
from limbwise.io.formats.coco.read import CocoReader
from limbwise.io.formats.coco.write import CocoFolderWriter, CocoWriter

FORMAT = FormatSpec(
    name="coco",
    title="COCO",
    export=ExportSpec(
        description="Keeps everything: points, masks, anatomy and prostheses.",
        file_writer=CocoWriter,
        suffix=".json",
        folder_writer=CocoFolderWriter,
        images=ImageUse.ON_REQUEST,
    ),
    reader=CocoReader,
)
