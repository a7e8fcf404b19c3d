"""The dialog that previews a figure for print, and saves it."""

from collections.abc import Iterable
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QFormLayout,
    QListWidget,
    QListWidgetItem,
    QScrollArea,
    QWidget,
)

from limbwise.analysis.attention.figure_data import FigureSettings
from limbwise.analysis.attention.selection import MEAN, ROLLOUT
from limbwise.app.jobs.attention.requests import FigureFrame, FigureRequest
from limbwise.app.window.features.attention.controller import AttentionController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.latest_request import LatestRequest
from limbwise.app.window.state.worker_client import JobHandle, JobStatus
from limbwise.app.window.widgets.controls import TextField, button, label
from limbwise.app.window.widgets.layout import STRETCH, column, row
from limbwise.app.window.widgets.saving import ask_for_file
from limbwise.core.skeleton import display_name
from limbwise.errors import LimbwiseError
from limbwise.io.exporting import faces

_FIGURES = {
    "Keypoints by layers": "layers",
    "Attention matrices": "matrix",
    "K-RoPE and LHPPE": "krope",
    "Poses": "plate",
    "Poses in 3D": "poses3d",
    "The 3D lifter's attention": "lifter",
}
_WIDTHS = {"Two columns": "two", "One column": "one"}
_SWEEPS = {"A still figure": None, "A film through the layers": "layers", "A film through the range or clip": "frames"}
_STILL_FORMATS = {"PDF": ".pdf", "SVG": ".svg", "PNG": ".png"}
_MAX_FRAMES = 24
_MAX_FRAME_DIGITS = 9
_PREVIEW_DELAY_MS = 250
_PREVIEW_SCALE = 0.5
"""The preview has 200 dots an inch, so half its size is about the size in print."""


class FigureDialog(QDialog):
    """The layer, the head and the models are those chosen in the Attention tab."""

    def __init__(self, app: AppContext, controller: AttentionController) -> None:
        super().__init__(app.window)
        self.setWindowTitle("Export figure")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(1100, 620)
        self._app = app
        self._controller = controller
        self._latest_preview = LatestRequest(app.workers.models, self._make_preview_job)

        self.figure = self._make_combo_box("Figure", _FIGURES)
        self.columns = self._make_combo_box("Width", _WIDTHS)
        self.sweep = self._make_combo_box("Save", _SWEEPS)
        self.frames = TextField("Frames")
        self.frames.setText(str(app.player.frame))
        self.frames.setToolTip("Frame numbers, with commas between them")
        self.keypoints = self._make_keypoint_list()
        self.blur = QCheckBox("Blur faces")
        self.arrays = QCheckBox("With the numbers, as .npz")
        self.note = label(style="warning", wrap=True)
        self.save = button("Save…", self._ask_to_save)
        self.preview = label()
        self.preview.setAccessibleName("Preview")
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._lay_out()

        for signal in (self.frames.textChanged, self.keypoints.itemChanged, self.blur.toggled):
            signal.connect(lambda _: self._redraw_preview())
        self.finished.connect(lambda _: self._latest_preview.cancel())
        self._latest_preview.request()

    def _make_combo_box(self, title: str, texts: Iterable[str]) -> QComboBox:
        box = QComboBox()
        box.addItems(list(texts))
        box.setAccessibleName(title)
        box.currentIndexChanged.connect(lambda _: self._redraw_preview())
        return box

    def _make_keypoint_list(self) -> QListWidget:
        widget = QListWidget()
        widget.setAccessibleName("Keypoints")
        for name in self._controller.keypoints:
            is_chosen = name == self._controller.keypoint
            item = QListWidgetItem(display_name(name), widget)
            item.setData(Qt.ItemDataRole.UserRole, name)
            item.setCheckState(Qt.CheckState.Checked if is_chosen else Qt.CheckState.Unchecked)
            if is_chosen:
                widget.setCurrentItem(item)
        return widget

    def _lay_out(self) -> None:
        form = QFormLayout()
        for field in (self.figure, self.columns, self.sweep, self.frames):
            form.addRow(field.accessibleName(), field)
        buttons = row(STRETCH, button("Close", self.close), self.save)
        settings = QWidget()
        settings.setLayout(column(form, self.keypoints, self.blur, self.arrays, self.note, buttons))
        settings.setFixedWidth(320)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(self.preview)
        self.setLayout(row(settings, scroller, margin=14, gap=14))

    def _read_frames(self) -> list[int]:
        count = self._app.player.count
        words = self.frames.text().replace(",", " ").split()
        are_numbers = all(word.isdecimal() and len(word) <= _MAX_FRAME_DIGITS for word in words)
        if not (are_numbers and 0 < len(words) <= _MAX_FRAMES and max(map(int, words)) < count):
            raise LimbwiseError(f"Give up to {_MAX_FRAMES} frames from 0 to {count - 1}, with commas between them.")
        return [int(word) for word in words]

    def _read_settings(self) -> FigureSettings:
        figure = _FIGURES[self.figure.currentText()]
        items = [self.keypoints.item(index) for index in range(self.keypoints.count())]
        ticked = [item.data(Qt.ItemDataRole.UserRole) for item in items if item.checkState() == Qt.CheckState.Checked]
        if figure == "layers" and not ticked:
            raise LimbwiseError("Tick at least one keypoint.")
        layer = self._controller.layer or None
        head = self._controller.head
        return FigureSettings(
            figure,
            keypoints=tuple(ticked),
            layer=None if figure == "layers" else layer,
            head=None if figure == "krope" and head in (MEAN, ROLLOUT) else head,
            width=_WIDTHS[self.columns.currentText()],
        )

    def _build_request(self, frames: Iterable[int]) -> FigureRequest:
        app = self._app
        project = app.state.project
        source = app.player.source
        assert project, "The dialog opens only on a pose."
        assert source
        return FigureRequest(
            tuple(FigureFrame(source, frame, track=app.selection.track_id) for frame in frames),
            models=tuple(dict.fromkeys(self._controller.models)) or (app.inference.settings.keypoints,),
            settings=self._read_settings(),
            blur_faces=self.blur.isChecked(),
            project=project.folder,
            device=app.inference.settings.device,
        )

    def _redraw_preview(self) -> None:
        self._latest_preview.cancel()
        self._latest_preview.request_later(_PREVIEW_DELAY_MS)

    def _make_preview_job(self) -> JobHandle[bytes] | None:
        self.save.setEnabled(False)
        self.keypoints.setEnabled(_FIGURES[self.figure.currentText()] == "layers")
        self.arrays.setEnabled(_SWEEPS[self.sweep.currentText()] != "frames")
        self.note.setText(faces.REMINDER if self.blur.isChecked() else "")
        try:
            request = self._build_request(self._read_frames())
        except LimbwiseError as error:
            self.preview.setText(str(error))
            return None
        return JobHandle(
            "Drawing the preview", request, urgent=True, on_done=self._show_preview, on_end=self._note_failure
        )

    def _show_preview(self, png: bytes) -> None:
        ratio = self.devicePixelRatio()
        pixmap = QPixmap()
        pixmap.loadFromData(png)
        width = round(pixmap.width() * _PREVIEW_SCALE * ratio)
        pixmap = pixmap.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        pixmap.setDevicePixelRatio(ratio)
        self.preview.setPixmap(pixmap)
        self.save.setEnabled(True)

    def _note_failure(self, status: JobStatus) -> None:
        if status is JobStatus.FAILED:
            self.preview.setText("This figure cannot be drawn. The window says why.")

    def _ask_to_save(self) -> None:
        app = self._app
        sweep = _SWEEPS[self.sweep.currentText()]
        with app.messages.reporting_errors():
            if sweep == "frames":
                request = self._build_request(app.selection.span or range(app.player.count))
            else:
                request = self._build_request(self._read_frames())
            formats = {"MP4": ".mp4"} if sweep else _STILL_FORMATS
            out = ask_for_file(self, "Save the figure", request.settings.figure, formats)
            if not out:
                return
            arrays = out.with_suffix(".npz") if self.arrays.isChecked() and sweep != "frames" else None
            request = replace(request, out=out, arrays=arrays, sweep=sweep)
            app.workers.models.submit(
                JobHandle("Saving the figure", request, on_done=lambda _: app.messages.show(f"Saved {out}."))
            )
            self.close()
