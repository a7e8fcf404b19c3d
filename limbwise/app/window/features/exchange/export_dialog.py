"""The dialog that asks what to export, in which of the registry's formats, and where."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QFileDialog, QFormLayout, QWidget

from limbwise.app.jobs.exchange.requests import ExportRequest
from limbwise.app.window.widgets.controls import frame_step_box, label, ok_or_cancel
from limbwise.app.window.widgets.layout import column
from limbwise.app.window.widgets.saving import ask_for_file
from limbwise.io.exporting import faces
from limbwise.io.exporting.splits import SPLIT_FRACTIONS
from limbwise.io.format_spec import ExportSpec, FormatSpec, ImageUse
from limbwise.io.registry import list_export_formats

_ALL_VIDEOS = "All"
_OPEN_VIDEO = "The open one"
_TOGETHER = "All together"
_DIVIDED = "Divided into train, val and test"
_ONLY_SPLIT = {f"Only {split}": split for split in SPLIT_FRACTIONS}


class ExportDialog(QDialog):
    """Choosing a format sets the other choices to what is usual for it."""

    def __init__(
        self, parent: QWidget, project: Path, video: str, start: Path, on_done: Callable[[ExportRequest], None]
    ) -> None:
        """`video` is the open video's name, and `start` the folder in which to suggest the output."""
        super().__init__(parent)
        self._project = project
        self._video = video
        self._start = start
        self._on_done = on_done
        self._formats = list_export_formats()
        self.setWindowTitle("Export")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(520)

        self.format = QComboBox()
        self.format.addItems([spec.title for spec, _ in self._formats])
        self._about = label(style="muted")
        self.videos = QComboBox()
        self.videos.addItems([_ALL_VIDEOS, _OPEN_VIDEO])
        self.split = QComboBox()
        self.split.addItems([_TOGETHER, _DIVIDED, *_ONLY_SPLIT])
        self.every = frame_step_box()
        self.proposals = QCheckBox("Also what is only proposed")
        self.images = QCheckBox("With the pictures")
        self.blur = QCheckBox("Blur faces")
        self._caveat = label(style="warning", wrap=True)
        self._caveat.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.setLayout(column(self._build_form(), self._caveat, ok_or_cancel(self, "Export…"), margin=14))

        self.format.currentIndexChanged.connect(self._apply_format_defaults)
        self.images.toggled.connect(self._update_blurring)
        self.blur.toggled.connect(self._update_blurring)
        self._apply_format_defaults()

    def accept(self) -> None:
        """Ask where to write. The dialog stays open if that is cancelled."""
        if out := self._ask_for_output():
            super().accept()
            self._on_done(self._build_request(out))

    @property
    def _chosen(self) -> tuple[FormatSpec, ExportSpec]:
        return self._formats[self.format.currentIndex()]

    def _build_form(self) -> QFormLayout:
        form = QFormLayout()
        fields = {
            "Format": self.format,
            "": self._about,
            "Videos": self.videos,
            "Splits": self.split,
            "Frames": self.every,
        }
        for name, field in fields.items():
            field.setAccessibleName(name)
            form.addRow(name, field)
        for box in (self.proposals, self.images, self.blur):
            form.addRow("", box)
        return form

    def _apply_format_defaults(self) -> None:
        _, export = self._chosen
        self._about.setText(export.description)
        self.proposals.setChecked(export.proposals_by_default)
        self.images.setChecked(export.images is ImageUse.BY_DEFAULT)
        self.images.setEnabled(export.can_save_images)
        self.split.setCurrentText(_DIVIDED if export.splits_by_default else _TOGETHER)
        self.videos.setCurrentText(_OPEN_VIDEO if export.one_video_per_file else _ALL_VIDEOS)
        self._update_blurring()

    def _update_blurring(self) -> None:
        _, export = self._chosen
        self.blur.setEnabled(self.images.isChecked() or export.images is ImageUse.DRAWN_ON)
        self._caveat.setText(faces.REMINDER if self.blur.isEnabled() and self.blur.isChecked() else "")

    def _ask_for_output(self) -> Path | None:
        spec, export = self._chosen
        one_video = self.videos.currentText() == _OPEN_VIDEO
        stem = Path(self._video).stem if one_video else self._project.name
        by_split = self.split.currentText() == _DIVIDED
        if suffix := export.suggest_suffix(images=self.images.isChecked(), by_split=by_split, one_video=one_video):
            return ask_for_file(self, "Export", str(self._start / f"{stem} labels{suffix}"), {spec.title: suffix})
        name, _ = QFileDialog.getSaveFileName(self, "Name the new folder", str(self._start / f"{stem} {spec.name}"))
        return Path(name) if name else None

    def _build_request(self, out: Path) -> ExportRequest:
        spec, _ = self._chosen
        return ExportRequest(
            self._project,
            out,
            proposals=self.proposals.isChecked(),
            format=spec.name,
            images=self.images.isChecked(),
            by_split=self.split.currentText() == _DIVIDED,
            split=_ONLY_SPLIT.get(self.split.currentText()),
            every=self.every.value(),
            videos=(self._video,) if self.videos.currentText() == _OPEN_VIDEO else (),
            blur_faces=self.blur.isEnabled() and self.blur.isChecked(),
        )
