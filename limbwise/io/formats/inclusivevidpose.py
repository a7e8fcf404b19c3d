"""Write the layout of the InclusiveVidPose benchmark: for each video, COCO, `pose_mask.json` and the images.

It is read as a dialect of COCO.
"""

from pathlib import Path, PurePosixPath

from limbwise.io.format_spec import ExportSpec, FormatSpec, ImageUse
from limbwise.io.formats.coco.pose_masks import POSE_MASKS, format_pose_masks
from limbwise.io.formats.coco.write import CocoFile
from limbwise.io.writer import ExportFilter, ExportFrame, ExportSummary, FormatWriter
from limbwise.store.project import Project


class InclusiveVidPoseWriter(FormatWriter):
    """A folder for each video, as the benchmark's authors appear to keep theirs."""

    def __init__(self, project: Project, selection: ExportFilter, out: Path) -> None:
        super().__init__(project, selection, out)
        self._first_frame: ExportFrame | None = None
        """Of the video that is being written."""
        self._file: CocoFile

    def image_path(self, frame: ExportFrame) -> Path:
        """Return a path in the video's own `images` folder."""
        return self._video_folder(frame) / "images" / PurePosixPath(frame.name).name

    def add(self, frame: ExportFrame) -> None:
        """Add the frame to its video's file."""
        if self._first_frame is None or self._first_frame.video != frame.video:
            self._finish_video()
            self._first_frame = frame
            self._file = CocoFile(self, self._video_folder(frame) / "instances_default.json")
        self._file.add(frame, PurePosixPath(frame.name).name)

    def finish(self, summary: ExportSummary) -> None:
        """Finish the last video's files."""
        self._finish_video()

    def _finish_video(self) -> None:
        if self._first_frame:
            self._file.finish([self._first_frame.video])
            self.resources.close()
            masks = format_pose_masks(self._file.tracks.values())
            self.write(self._video_folder(self._first_frame) / POSE_MASKS, masks)

    def _video_folder(self, frame: ExportFrame) -> Path:
        return self.out / frame.split / frame.folder


FORMAT = FormatSpec(
    name="inclusivevidpose",
    title="InclusiveVidPose",
    export=ExportSpec(
        description="A folder for each video, with pose_mask.json.",
        folder_writer=InclusiveVidPoseWriter,
        images=ImageUse.BY_DEFAULT,
    ),
)
