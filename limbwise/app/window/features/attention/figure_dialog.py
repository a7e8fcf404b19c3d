"""Choose a figure for print, see it, and save it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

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
from limbwise.core.skeleton import NAMES, display_name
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
_KINDS = {"A still figure": None, "A film through the layers": "layers", "A film through the range or clip": "frames"}
_PREVIEW_DELAY_MS = 250
_SHOWN, _MOST_FRAMES = 0.5, 24
"""The preview has 200 dots an inch, so half its size is about the size in print."""


class FigureDialog(QDialog):
    """The layer, the head and the models are those of the Attention tab."""

    def __init__(self, app: AppContext, looking: AttentionController) -> None:
        super().__init__(app.window)
        self._app, self._looking = app, looking
        self._preview = LatestRequest(app.workers.models, self._make_preview_job)
        self.setWindowTitle("Export figure")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(1100, 620)
        self.figure, self.columns, self.kind, self.frames = QComboBox(), QComboBox(), QComboBox(), TextField("Frames")
        self.keypoints, self.blur, self.arrays = (
            QListWidget(),
            QCheckBox("Blur faces"),
            QCheckBox("With the numbers, as .npz"),
        )
        self.keypoints.setAccessibleName("Keypoints")
        for name in looking.attentions[0].keypoints if looking.attentions else NAMES:
            item = QListWidgetItem(display_name(name), self.keypoints)
            item.setData(Qt.ItemDataRole.UserRole, name)
            item.setCheckState(Qt.CheckState.Checked if name == looking.keypoint else Qt.CheckState.Unchecked)
            if name == looking.keypoint:
                self.keypoints.setCurrentItem(item)
        self.frames.setText(str(app.player.frame))
        self.frames.setToolTip("Frame numbers, with commas between them")
        form = QFormLayout()
        boxes = (
            ("Figure", self.figure, _FIGURES),
            ("Width", self.columns, ["Two columns", "One column"]),
            ("Save", self.kind, _KINDS),
        )
        for title, box, options in boxes:
            box.addItems(list(options))
            box.setAccessibleName(title)
            form.addRow(title, box)
        form.addRow("Frames", self.frames)
        changes = [box.currentIndexChanged for _, box, _ in boxes]
        for signal in (*changes, self.frames.textChanged, self.keypoints.itemChanged, self.blur.toggled):
            signal.connect(lambda *_: self._redraw_preview())
        self.preview, self.note, self.save, side = (
            label(),
            label(style="warning", wrap=True),
            button("Save…", self._save),
            QWidget(),
        )
        self.preview.setAccessibleName("Preview")
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        side.setLayout(
            column(
                form,
                self.keypoints,
                self.blur,
                self.arrays,
                self.note,
                row(STRETCH, button("Close", self.close), self.save),
            )
        )
        side.setFixedWidth(320)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(self.preview)
        self.setLayout(row(side, scroller, margin=14, gap=14))
        self.finished.connect(lambda _: self._preview.cancel())
        self._preview.request()

    def _request(self) -> FigureRequest:
        app, looking, source = self._app, self._looking, self._app.player.source
        assert app.state.project
        assert source
        words, figure = self.frames.text().replace(",", " ").split(), _FIGURES[self.figure.currentText()]
        if not (
            0 < len(words) <= _MOST_FRAMES
            and all(w.isdecimal() and len(w) < 10 and int(w) < len(source.index) for w in words)
        ):
            raise LimbwiseError(
                f"Give up to {_MOST_FRAMES} frames from 0 to {len(source.index) - 1}, with commas between them."
            )
        items = map(self.keypoints.item, range(self.keypoints.count()))
        names = tuple(
            item.data(Qt.ItemDataRole.UserRole) for item in items if item.checkState() == Qt.CheckState.Checked
        )
        if figure == "layers" and not names:
            raise LimbwiseError("Tick at least one keypoint.")
        head = None if figure == "krope" and looking.head in (MEAN, ROLLOUT) else looking.head
        settings = FigureSettings(
            figure,
            names,
            None if figure == "layers" else looking.layer or None,
            head,
            ("two", "one")[self.columns.currentIndex()],
        )
        sittings = tuple(FigureFrame(source, int(word), None, app.selection.track_id) for word in words)
        models, choice = (
            tuple(dict.fromkeys(looking.models)) or (self._app.inference.settings.keypoints,),
            self._app.inference.settings,
        )
        return FigureRequest(
            sittings,
            models,
            settings,
            blur_faces=self.blur.isChecked(),
            project=app.state.project.folder,
            device=choice.device,
        )

    def _redraw_preview(self) -> None:
        self._preview.cancel()
        self._preview.request_later(_PREVIEW_DELAY_MS)

    def _make_preview_job(self) -> JobHandle[Any] | None:
        def show(picture: bytes) -> None:
            (pixmap := QPixmap()).loadFromData(picture)
            ratio = self.devicePixelRatio()
            pixmap = pixmap.scaledToWidth(
                round(pixmap.width() * _SHOWN * ratio), Qt.TransformationMode.SmoothTransformation
            )
            pixmap.setDevicePixelRatio(ratio)
            self.preview.setPixmap(pixmap)
            self.save.setEnabled(True)

        def end(how: JobStatus) -> None:
            if how is JobStatus.FAILED:
                self.preview.setText("This figure cannot be drawn. The window says why.")

        self.save.setEnabled(False)
        self.keypoints.setEnabled(_FIGURES[self.figure.currentText()] == "layers")
        self.arrays.setEnabled(_KINDS[self.kind.currentText()] != "frames")
        self.note.setText(faces.REMINDER * self.blur.isChecked())
        try:
            return JobHandle("Drawing the preview", self._request(), urgent=True, on_done=show, on_end=end)
        except LimbwiseError as error:
            self.preview.setText(str(error))
            return None

    def _save(self) -> None:
        app, sweep = self._app, _KINDS[self.kind.currentText()]
        kinds = {"MP4": ".mp4"} if sweep else {"PDF": ".pdf", "SVG": ".svg", "PNG": ".png"}
        with app.messages.reporting_errors():
            request = self._request()
            if out := ask_for_file(self, "Save the figure", request.settings.figure, kinds):
                if sweep == "frames":
                    frames = app.selection.span or range(app.player.count)
                    request = replace(
                        request, frames=tuple(replace(request.frames[0], frame=frame) for frame in frames)
                    )
                arrays = Path(out).with_suffix(".npz") if self.arrays.isChecked() and sweep != "frames" else None
                request = replace(request, out=out, arrays=arrays, sweep=sweep)
                self._app.workers.models.submit(
                    JobHandle("Saving the figure", request, on_done=lambda _: app.messages.show(f"Saved {out}."))
                )
                self.close()
