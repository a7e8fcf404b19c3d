"""Set the selected person's limbs and prostheses: the body diagram, with each limb's controls beside it."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QPushButton, QWidget

from limbwise.annotation.anatomy import Level, level_words, prosthesis_kinds
from limbwise.annotation.pose import Pose
from limbwise.annotation.skeleton import Limb, spoken
from limbwise.app.window.editing import Editing
from limbwise.app.window.panels.body_diagram import BodyDiagram
from limbwise.app.window.session import Session, Tool
from limbwise.app.window.widgets import STRETCH, column, label, row


class _Choice(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling the panel must not change someone's anatomy."""
        event.ignore()


class LimbControls(QWidget):
    def __init__(self, limb: Limb) -> None:
        super().__init__()
        self._limb = limb
        self.level = _Choice(placeholderText="Other")
        self.level.setAccessibleName(f"{spoken(limb)} level")
        for index, level in enumerate(Level):
            name, terms = level_words(limb, level)
            self.level.addItem(name)
            self.level.setItemData(index, terms, Qt.ItemDataRole.ToolTipRole)
        self.worn = QCheckBox("Prosthesis")
        self.worn.setAccessibleName(f"{spoken(limb)} prosthesis")
        self.kind = _Choice()
        self.kind.setAccessibleName(f"{spoken(limb)} prosthesis kind")
        self.kinds = [None, *prosthesis_kinds(limb)]
        self.kind.addItems([(kind or "kind?").capitalize() for kind in self.kinds])
        self.outline = QPushButton("Outline it")
        self.outline.setCheckable(True)
        self.outline.setAccessibleName(f"Outline the {spoken(limb).lower()} prosthesis")
        self.outline.setStyleSheet("padding: 2px")
        self.outline.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setLayout(
            column(label(spoken(limb), "muted"), self.level, self.worn, self.kind, self.outline, STRETCH, gap=3)
        )

    def show_limb(self, pose: Pose, outlining: bool) -> None:
        level, worn = pose.track.anatomy.level(self._limb), bool(pose.worn[self._limb])
        self.level.setCurrentIndex(list(Level).index(level) if level else -1)
        self.worn.setEnabled(worn or level is not Level.INTACT)
        self.worn.setToolTip("" if self.worn.isEnabled() else "Say first where the limb ends")
        self.worn.setChecked(worn)
        kind = pose.kinds.get(self._limb)
        self.kind.setCurrentIndex(self.kinds.index(kind) if kind in self.kinds else -1)
        self.kind.setVisible(worn)
        self.outline.setVisible(worn)
        self.outline.setChecked(outlining)


class Limbs(QWidget):
    def __init__(self, session: Session, editing: Editing) -> None:
        super().__init__()
        self._session, self._editing = session, editing
        self.diagram = BodyDiagram()
        self.diagram.chosen.connect(lambda limb, level: editing.set_level(Limb(limb), Level(level)))
        self.controls = {limb: LimbControls(limb) for limb in Limb}
        for limb, controls in self.controls.items():
            controls.level.activated.connect(lambda index, limb=limb: editing.set_level(limb, list(Level)[index]))
            controls.worn.clicked.connect(partial(self._switch, limb))
            controls.kind.activated.connect(partial(self._set_kind, limb))
            controls.outline.clicked.connect(partial(self._outline, limb))
        self.from_here = QCheckBox("Switch prostheses from this frame on")
        self.from_here.setToolTip(
            "For a prosthesis that is put on or taken off. Otherwise a switch covers the range, or the whole video."
        )
        right = column(self.controls[Limb.RIGHT_ARM], self.controls[Limb.RIGHT_LEG])
        left = column(self.controls[Limb.LEFT_ARM], self.controls[Limb.LEFT_LEG])
        self.setLayout(layout := column(row(right, self.diagram, left, gap=0), self.from_here, gap=2))
        layout.setSizeConstraint(layout.SizeConstraint.SetMinimumSize)
        session.changed.connect(self._show)

    def _show(self) -> None:
        if pose := self._session.pose:
            self.diagram.show_body(pose.track.anatomy, pose.worn)
            for limb, controls in self.controls.items():
                controls.show_limb(pose, self._session.part == limb)
            self.from_here.setVisible(any(controls.worn.isEnabled() for controls in self.controls.values()))

    def _switch(self, limb: Limb, *_: object) -> None:
        self._editing.set_prosthesis(limb, self.controls[limb].worn.isChecked(), self.from_here.isChecked())

    def _set_kind(self, limb: Limb, index: int) -> None:
        self._editing.set_kind(limb, self.controls[limb].kinds[index])

    def _outline(self, limb: Limb, *_: object) -> None:
        if self._session.part == limb:
            self._session.put_down()
        else:
            self._session.use_tool(Tool.MASK, limb)
