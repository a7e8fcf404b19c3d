"""What to export, and in which format."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QFileDialog, QFormLayout, QWidget

from limbwise.app.jobs.exchange.requests import ExportFormat, ExportRequest
from limbwise.app.window.widgets.controls import frame_step_box, label, ok_or_cancel
from limbwise.app.window.widgets.layout import column
from limbwise.app.window.widgets.saving import ask_for_file
from limbwise.io.exporting import faces

_FORMATS = {
    ExportFormat.COCO: ("COCO", "Keeps everything: points, masks, anatomy and prostheses."),
    ExportFormat.YOLO: ("YOLO-pose", "For Ultralytics, with data.yaml. Points and boxes only."),
    ExportFormat.MMPOSE: ("mmpose", "COCO by split, with the dataset file for 25 points."),
    ExportFormat.INCLUSIVEVIDPOSE: ("InclusiveVidPose", "A folder for each video, with pose_mask.json."),
    ExportFormat.POSETRACK: ("PoseTrack", "A file for each video. Limb ends go in a field of their own."),
    ExportFormat.LABELME: ("X-AnyLabeling or labelme", "A file beside each picture."),
    ExportFormat.CSV: ("Table (CSV)", "A row for each point, for a spreadsheet or statistics."),
    ExportFormat.MP4: ("Video with overlays (MP4)", "To show. It has no sound."),
}
_SPLITS = {
    "All together": None,
    "Divided into train, val and test": "",
    **{f"Only {s}": s for s in ("train", "val", "test")},
}


class ExportDialog(QDialog):
    def __init__(
        self, parent: QWidget, project: Path, video: str, start: Path, on_done: Callable[[ExportRequest], None]
    ) -> None:
        super().__init__(parent)
        self._project, self._video, self._start, self._on_done = project, video, start, on_done
        self.setWindowTitle("Export")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(520)
        self.format, self.videos, self.split, self._about = QComboBox(), QComboBox(), QComboBox(), label(style="muted")
        self.format.addItems([title for title, _ in _FORMATS.values()])
        self.videos.addItems(["All", "The open one"])
        self.split.addItems(list(_SPLITS))
        self.every = frame_step_box()
        self.proposals, self.images = QCheckBox("Also what is only proposed"), QCheckBox("With the pictures")
        self.blur, self._caveat, rows = QCheckBox("Blur faces"), label(style="warning", wrap=True), QFormLayout()
        fields = {
            "Format": self.format,
            "": self._about,
            "Videos": self.videos,
            "Splits": self.split,
            "Frames": self.every,
        }
        for name, field in fields.items():
            field.setAccessibleName(name)
            rows.addRow(name, field)
        for box in (self.proposals, self.images, self.blur):
            rows.addRow("", box)
            box.toggled.connect(self._show)
        self._caveat.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.format.currentIndexChanged.connect(self._suit_format)
        self.setLayout(column(rows, self._caveat, ok_or_cancel(self, "Export…"), margin=14))
        self._suit_format()

    def accept(self) -> None:
        request, stem = self._request(), Path(self._video).stem if self.videos.currentIndex() else self._project.name
        suffix = {ExportFormat.COCO: ".json", ExportFormat.CSV: ".csv", ExportFormat.MP4: ".mp4"}.get(
            request.format, ""
        )
        if replace(request, out=Path(f"a{suffix}")).is_folder or (
            request.format is ExportFormat.MP4 and not request.videos
        ):
            name = QFileDialog.getSaveFileName(
                self, "Name the new folder", str(self._start / f"{stem} {request.format}")
            )[0]
            out = Path(name) if name else None
        else:
            out = ask_for_file(
                self, "Export", str(self._start / f"{stem} labels{suffix}"), {self.format.currentText(): suffix}
            )
        if out:
            super().accept()
            self._on_done(replace(request, out=out))

    def _request(self) -> ExportRequest:
        split, videos = _SPLITS[self.split.currentText()], (self._video,) * self.videos.currentIndex()
        request = ExportRequest(
            self._project, Path("folder"), self.proposals.isChecked(), list(_FORMATS)[self.format.currentIndex()]
        )
        request = replace(
            request, images=self.images.isChecked(), blur_faces=self.blur.isEnabled() and self.blur.isChecked()
        )
        return replace(request, by_split=split == "", split=split or None, every=self.every.value(), videos=videos)

    def _suit_format(self) -> None:
        usual = ExportRequest(self._project, Path("folder"), False, self._request().format)
        self._about.setText(_FORMATS[usual.format][1])
        self.images.setChecked(usual.with_images)
        self.images.setEnabled(usual.format not in (ExportFormat.CSV, ExportFormat.MP4))
        self.split.setCurrentIndex(usual.is_divided)
        self.videos.setCurrentIndex(usual.format is ExportFormat.MP4)
        self._show()

    def _show(self) -> None:
        self.blur.setEnabled(self.images.isChecked() or self._request().format is ExportFormat.MP4)
        self._caveat.setText(faces.REMINDER if self._request().blur_faces else "")
