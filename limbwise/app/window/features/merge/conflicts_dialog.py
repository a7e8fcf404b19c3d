"""A merge's conflicts, ours beside theirs. Nothing is merged until each has an answer."""

from collections.abc import Callable
from contextlib import closing, suppress

import numpy as np
from PySide6.QtCore import QPointF, QSizeF, Qt
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QDialog, QPushButton, QTreeWidgetItem, QWidget

from limbwise.app.window.canvas import overlay
from limbwise.app.window.canvas.display import draw_picture
from limbwise.app.window.canvas.viewport import Viewport
from limbwise.app.window.widgets import theme
from limbwise.app.window.widgets.controls import label, table
from limbwise.app.window.widgets.layout import STRETCH, column, row
from limbwise.arrays import Box, Image
from limbwise.core.labels import Prompt
from limbwise.core.mask import Mask
from limbwise.errors import LimbwiseError
from limbwise.progress import format_count
from limbwise.store.merge import conflict_text
from limbwise.store.merge.differences import ARRANGEMENT, Difference
from limbwise.store.merge.plan import MergePlan
from limbwise.store.merge.records import Rows, parse_record_key
from limbwise.store.project import Project

_WIDTH, _HEIGHT = 430, 230
_CAPTION_MARGIN = 14


class ConflictsDialog(QDialog):
    def __init__(
        self, parent: QWidget, project: Project, merge: MergePlan, on_done: Callable[[dict[Difference, bool]], object]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Merge {merge.name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._project, self._conflicts, self._answers = project, merge.conflicts, dict[Difference, bool]()
        self.list = table("Conflicts", ["Both projects changed", "Answer"])
        self._items = [
            QTreeWidgetItem(self.list, [conflict_text.describe_subject(one), "To decide"]) for one in merge.conflicts
        ]
        self.list.currentItemChanged.connect(self._show)
        self.texts, self._pictures = [label(wrap=True), label(wrap=True)], [label(), label()]
        self.choose = [QPushButton(text, autoDefault=False) for text in ("Keep ours", "Take theirs")]
        sides = []
        for theirs, title in ((False, "Ours"), (True, f"Theirs, from {merge.name}")):
            rest = QPushButton("The same for all undecided", autoDefault=False)
            rest.setAccessibleName(f"{self.choose[theirs].text()} for all undecided")
            rest.clicked.connect(lambda *_, theirs=theirs: self._answer(theirs, everything=True))
            self.choose[theirs].clicked.connect(lambda *_, theirs=theirs: self._answer(theirs))
            self._pictures[theirs].setFixedSize(_WIDTH, _HEIGHT)
            self.texts[theirs].setFixedWidth(_WIDTH)
            sides.append(
                column(
                    label(title, "heading"),
                    self.texts[theirs],
                    STRETCH,
                    self._pictures[theirs],
                    row(self.choose[theirs], rest),
                )
            )
        self.finish, cancel = QPushButton("Merge"), QPushButton("Cancel", autoDefault=False)
        self.finish.setEnabled(False)
        self.finish.clicked.connect(self.accept)
        self.accepted.connect(lambda: on_done(self._answers))
        cancel.clicked.connect(self.reject)
        intro = label(f"{format_count(len(merge.conflicts), 'conflict')}. Nothing is merged until each has an answer.")
        self.setLayout(column(intro, self.list, row(*sides, gap=16), 6, row(STRETCH, cancel, self.finish), margin=14))
        self.list.setCurrentItem(self._items[0])

    def _answer(self, theirs: bool, everything: bool = False) -> None:
        for index, (conflict, item) in enumerate(zip(self._conflicts, self._items, strict=True)):
            if conflict not in self._answers if everything else index == self.list.currentIndex().row():
                self._answers[conflict] = theirs
                item.setText(1, "✓ Theirs" if theirs else "✓ Ours")
        waiting = [item for one, item in zip(self._conflicts, self._items, strict=True) if one not in self._answers]
        self.finish.setEnabled(not waiting)
        self.list.setCurrentItem(waiting[0]) if waiting else self.finish.setFocus()

    def _show(self) -> None:
        conflict = self._conflicts[self.list.currentIndex().row()]
        picture = self._frame_of(conflict)
        for rows, text, view in zip((conflict.ours, conflict.theirs), self.texts, self._pictures, strict=True):
            text.setText(conflict_text.describe_version(conflict, rows))
            view.setPixmap(QPixmap() if picture is None else _drawn(picture, conflict, rows))

    def _frame_of(self, conflict: Difference) -> Image | None:
        kind, key = parse_record_key(conflict.record)
        if conflict.record == ARRANGEMENT:
            frame = conflict.ours[0][1]
        elif kind in ("point", "mask"):
            frame = key[0]
        else:
            return None
        for video in self._project.videos.all():
            if video.uuid == conflict.owner.video:
                with suppress(LimbwiseError), closing(self._project.videos.source(video.id).open_reader()) as reader:
                    return reader.read(frame)
        return None


def _drawn(picture: Image, conflict: Difference, rows: Rows) -> QPixmap:
    """Show one side's version, on a part of the frame that holds both."""

    def corners(some: Rows) -> list[tuple[float, ...]]:
        if conflict.record == ARRANGEMENT:
            return [box for _, _, people in some for _, box in people]
        if kind == "mask":
            return [mask.box for mask in (Mask.from_bytes(one[2]) for one in some) if mask]
        return [(x - 90, y - 90, x + 90, y + 90) for _, _, _, x, y, *_ in some if x is not None]

    kind, key = parse_record_key(conflict.record)
    viewport, boxes = Viewport(), np.array(corners(conflict.ours + conflict.theirs))
    viewport.widget = QSizeF(_WIDTH, _HEIGHT)
    viewport.frame.setSize(QSizeF(*picture.shape[1::-1]))
    viewport.fit((*boxes[:, :2].min(0), *boxes[:, 2:].max(0)) if len(boxes) else None)
    pixmap = QPixmap(_WIDTH, _HEIGHT)
    pixmap.fill(theme.STAGE)
    with QPainter(pixmap) as painter:
        draw_picture(painter, viewport, picture)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for one in rows:
            if conflict.record == ARRANGEMENT:
                _draw_people(painter, viewport, one[1], one[2])
            elif kind == "mask":
                overlay.draw_area(painter, viewport, Mask.from_bytes(one[2]), theme.DEVICE)
            elif one[3] is not None:
                overlay.draw_highlight(painter, viewport.to_widget(one[3:5]), key[1])
    return pixmap


def _draw_people(painter: QPainter, viewport: Viewport, frame: int, people: list[tuple[str, Box]]) -> None:
    """Box and name each person, and say which frame this is."""
    for name, box in people:
        overlay.draw_prompt(painter, viewport, Prompt(box, ()))
        overlay.draw_tag(painter, viewport.to_widget(((box[0] + box[2]) / 2, box[1])), name, theme.MIDDLE, True)
    overlay.draw_tag(painter, QPointF(0, _HEIGHT - _CAPTION_MARGIN), f"Frame {frame}", theme.MIDDLE, False)
