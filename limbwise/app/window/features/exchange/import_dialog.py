"""The dialog that says what a file of labels holds, and asks how to import it."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QComboBox, QDialog, QFormLayout, QScrollArea, QWidget

from limbwise.app.window.features.exchange.pose_preview import PosePreviewView
from limbwise.app.window.widgets.controls import button, label, ok_or_cancel
from limbwise.app.window.widgets.layout import STRETCH, column, row
from limbwise.core.skeleton import FULL_SKELETON, display_name
from limbwise.errors import LimbwiseError
from limbwise.io.bundle import ImportBundle, PointOrder
from limbwise.io.importing.apply import ImportOptions, resolve_keypoint_names
from limbwise.io.importing.guess_layout import choose_layout
from limbwise.io.keypoint_layouts import find_layout, list_layouts
from limbwise.io.keypoint_names import match_imported_name, suggest_keypoint_name
from limbwise.progress import format_count

_MAX_NOTES = 6
_MIN_QUESTIONS_WIDTH = 420


class ImportDialog(QDialog):
    """Asks which order numbered points are in, and what each unknown name means.

    `remembered_names` holds the answers given for earlier files.
    """

    video_wanted = Signal()
    """The user wants to name the video whose frames the pictures are."""

    def __init__(
        self,
        parent: QWidget,
        bundle: ImportBundle,
        remembered_names: Mapping[str, str | None],
        annotator: str,
        on_done: Callable[[ImportOptions], None],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Import {bundle.path.name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._bundle = bundle
        self._annotator = annotator
        self._on_done = on_done

        self._guess = bundle.point_order

        suggested = {name: suggest_keypoint_name(name) for name in bundle.unknown_names()} | _list_guesses(self._guess)
        self.names = {
            name: _make_keypoint_box(name, remembered_names.get(name, one)) for name, one in suggested.items()
        }
        self.layouts = _make_layout_box(self._guess)
        self.video_button = button("These are frames of a video…", self.video_wanted.emit)
        self.overwrite = QCheckBox("Replace the project's labels where the file differs")
        self.proposals = QCheckBox("Take its labels as proposals")
        self.problem = label(style="warning", wrap=True)
        self.preview = PosePreviewView(bundle.previews) if bundle.previews else None
        self._form = QFormLayout()
        self._name_list = self._build_name_list()

        layout = column(label(_describe(bundle), "heading"))
        layout.addStrut(_MIN_QUESTIONS_WIDTH)
        for note in [*bundle.describe_skipped(), *bundle.notes][:_MAX_NOTES]:
            layout.addWidget(label(note, "warning", wrap=True))
        if self._guess:
            layout.addWidget(label(self._guess.describe(), "" if self._guess.layout else "warning", wrap=True))
            layout.addWidget(self.layouts)
        layout.addWidget(self._name_list, stretch=1)
        layout.addStretch()
        layout.addWidget(self.video_button, alignment=Qt.AlignmentFlag.AlignLeft)
        for widget in (self.overwrite, self.proposals, self.problem, ok_or_cancel(self, "Import")):
            layout.addWidget(widget)
        self.setLayout(row(*self._lay_out_preview(), layout, margin=14, gap=14))
        for box in self.names.values():
            box.currentIndexChanged.connect(self._update_preview)
        self.layouts.currentIndexChanged.connect(self._show_open_names)
        self._show_open_names()

    def accept(self) -> None:
        names = {name: self.names[name].currentData() for name in self._list_open_names()}
        self._settle_layout()
        try:
            resolve_keypoint_names(self._bundle, names)
        except LimbwiseError as error:
            # The message begins with the file's path, and ends with advice for the command line.
            cause, _, _ = str(error).removeprefix(f"{self._bundle.path}: ").partition(" If it")
            self.problem.setText(cause[:1].upper() + cause[1:])
            return
        options = ImportOptions(
            self._annotator, names, overwrite=self.overwrite.isChecked(), as_proposals=self.proposals.isChecked()
        )
        super().accept()
        self._on_done(options)

    def _settle_layout(self) -> None:
        if not self._guess:
            return
        layout = find_layout(self.layouts.currentData() or "")
        self._bundle.point_order = self._guess if layout else replace(self._guess, layout=None)
        if layout and layout != self._guess.layout:
            choose_layout(self._bundle, layout)

    def _list_open_names(self) -> list[str]:
        """Return the names that the chosen layout does not explain."""
        explained = self._guess.numbers if self._guess and self.layouts.currentData() else ()
        return [name for name in self.names if name not in explained]

    def _show_open_names(self) -> None:
        open_names = self._list_open_names()
        for name, box in self.names.items():
            self._form.setRowVisible(box, name in open_names)
        self._name_list.setVisible(bool(open_names))
        self._update_preview()
        self.adjustSize()

    def _update_preview(self) -> None:
        if not self.preview:
            return
        meanings = {name: match_imported_name(name) for preview in self._bundle.previews for name in preview.places}
        if self._guess:
            meanings |= _list_guesses(replace(self._guess, layout=find_layout(self.layouts.currentData() or "")))
        meanings |= {name: self.names[name].currentData() for name in self._list_open_names()}
        self.preview.set_meanings(meanings, tagged=self.names)

    def _lay_out_preview(self) -> list[QBoxLayout]:
        if not self.preview:
            return []
        hint = label("Left is the person's own left, in blue.", "muted")
        another = [button("Show another pose", self.preview.show_next)] if len(self._bundle.previews) > 1 else []
        return [column(self.preview, row(hint, STRETCH, *another), STRETCH)]

    def _build_name_list(self) -> QWidget:
        for name, box in self.names.items():
            self._form.addRow(label(name), box)
        page = QWidget()
        page.setLayout(self._form)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(page)
        section = QWidget()
        section.setLayout(column(label("Say what each of these points is:", wrap=True), scroller, margin=0))
        return section


def _describe(bundle: ImportBundle) -> str:
    poses = format_count(sum(map(len, bundle.parts)), "pose")
    pictures = format_count(len({pose.image for pose in bundle.poses}), "picture")
    return f"{bundle.kind}: {poses} in {pictures}."


def _list_guesses(order: PointOrder | None) -> dict[str, str | None]:
    """Return our keypoint for each numbered point, as far as it has been guessed."""
    if not order:
        return {}
    if not order.layout:
        return dict.fromkeys(order.numbers)
    return dict(zip(order.numbers, map(match_imported_name, order.layout.names), strict=True))


def _make_layout_box(order: PointOrder | None) -> QComboBox:
    box = QComboBox()
    box.setAccessibleName("Order of the points")
    for layout in list_layouts(len(order.numbers)) if order else ():
        box.addItem(f"In the order of {layout.title}", layout.name)
    box.addItem("In another order", None)
    box.setCurrentIndex(box.findData(order.layout.name) if order and order.layout else box.count() - 1)
    return box


def _make_keypoint_box(name: str, suggested: str | None) -> QComboBox:
    box = QComboBox(maxVisibleItems=20)
    box.setAccessibleName(name)
    box.addItem("Leave it out", None)
    for keypoint in FULL_SKELETON:
        box.addItem(display_name(keypoint), keypoint)
    box.setCurrentIndex(max(box.findData(suggested), 0))
    return box
