"""DeepLabCut as an entry for the registry of formats."""

from limbwise.io.format_spec import ExportSpec, FormatSpec, ImageUse
from limbwise.io.formats.deeplabcut.read import DeepLabCutReader
from limbwise.io.formats.deeplabcut.write import DeepLabCutWriter

FORMAT = FormatSpec(
    name="deeplabcut",
    title="DeepLabCut",
    other_names=("dlc",),
    export=ExportSpec(
        description="A project, with its labelled data as CSV.",
        folder_writer=DeepLabCutWriter,
        images=ImageUse.BY_DEFAULT,
    ),
    reader=DeepLabCutReader,
)
