"""Set the selected person's limbs and prostheses: the body diagram, with each limb's controls beside it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QLayout, QPushButton, QWidget

from limbwise.app.window.features.people.anatomy_controller import AnatomyController
from limbwise.app.window.features.people.body_diagram import BodyDiagram
from limbwise.app.window.state.selection import Selection, Tool
from limbwise.app.window.widgets.controls import label
from limbwise.app.window.widgets.layout import STRETCH, column, row
from limbwise.core.anatomy import Level, describe_level, prosthesis_kinds
from limbwise.core.pose import Pose
from limbwise.core.skeleton import Limb, display_name

_LEVELS = list(Level)
_NO_INDEX = -1


class _ComboBoxWithoutWheel(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling the panel must not change someone's anatomy."""
        event.ignore()


class LimbControls(QWidget):
    """One limb's level, and its prosthesis's switch, kind and Outline button."""

    def __init__(self, limb: Limb) -> None:
        super().__init__()
        self._limb = limb
        title = display_name(limb)

        self.level = _ComboBoxWithoutWheel(placeholderText="Other")
        self.level.setAccessibleName(f"{title} level")
        for index, level in enumerate(_LEVELS):
            name, clinical_terms = describe_level(limb, level)
            self.level.addItem(name)
            self.level.setItemData(index, clinical_terms, Qt.ItemDataRole.ToolTipRole)

        self.worn = QCheckBox("Prosthesis")
        self.worn.setAccessibleName(f"{title} prosthesis")

        self.kinds = [None, *prosthesis_kinds(limb)]
        self.kind = _ComboBoxWithoutWheel()
        self.kind.setAccessibleName(f"{title} prosthesis kind")
        self.kind.addItems([(kind or "kind?").capitalize() for kind in self.kinds])

        self.outline = QPushButton("Outline it")
        self.outline.setCheckable(True)
        self.outline.setAccessibleName(f"Outline the {title.lower()} prosthesis")
        self.outline.setStyleSheet("padding: 2px")
        self.outline.setFocusPolicy(Qt.FocusPolicy.TabFocus)

        self.setLayout(column(label(title, "muted"), self.level, self.worn, self.kind, self.outline, STRETCH, gap=3))

    def show_limb(self, pose: Pose, *, is_outlining: bool) -> None:
        level = pose.track.anatomy.level(self._limb)
        is_worn = bool(pose.worn[self._limb])
        kind = pose.kinds.get(self._limb)
        self.level.setCurrentIndex(_LEVELS.index(level) if level else _NO_INDEX)
        self.worn.setEnabled(is_worn or level is not Level.INTACT)
        self.worn.setToolTip("" if self.worn.isEnabled() else "Say first where the limb ends")
        self.worn.setChecked(is_worn)
        self.kind.setCurrentIndex(self.kinds.index(kind) if kind in self.kinds else _NO_INDEX)
        self.kind.setVisible(is_worn)
        self.outline.setVisible(is_worn)
        self.outline.setChecked(is_outlining)


class AnatomyEditor(QWidget):
    """The diagram and all four limbs' controls. It passes each change to the controller."""

    def __init__(self, selection: Selection, anatomy: AnatomyController) -> None:
        super().__init__()
        self._selection = selection
        self._anatomy = anatomy
        self.diagram = BodyDiagram()
        self.diagram.chosen.connect(lambda limb, level: anatomy.set_level(Limb(limb), Level(level)))
        self.controls = {limb: self._make_controls(limb) for limb in Limb}
        self.from_here = QCheckBox("Switch prostheses from this frame on")
        self.from_here.setToolTip(
            "For a prosthesis that is put on or taken off. Otherwise a switch covers the range, or the whole video."
        )
        # The figure faces the user, so its right side is on the left.
        right = column(self.controls[Limb.RIGHT_ARM], self.controls[Limb.RIGHT_LEG])
        left = column(self.controls[Limb.LEFT_ARM], self.controls[Limb.LEFT_LEG])
        layout = column(row(right, self.diagram, left, gap=0), self.from_here, gap=2)
        self.setLayout(layout)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetMinimumSize)
        selection.changed.connect(self._refresh)

    def _make_controls(self, limb: Limb) -> LimbControls:
        anatomy = self._anatomy
        controls = LimbControls(limb)

        def switch_prosthesis() -> None:
            anatomy.set_prosthesis(limb, worn=controls.worn.isChecked(), from_here=self.from_here.isChecked())

        controls.level.activated.connect(lambda index: anatomy.set_level(limb, _LEVELS[index]))
        controls.worn.clicked.connect(switch_prosthesis)
        controls.kind.activated.connect(lambda index: anatomy.set_prosthesis_kind(limb, controls.kinds[index]))
        controls.outline.clicked.connect(lambda: self._toggle_outlining(limb))
        return controls

    def _refresh(self) -> None:
        if pose := self._selection.pose:
            self.diagram.show_body(pose.track.anatomy, pose.worn)
            for limb, controls in self.controls.items():
                controls.show_limb(pose, is_outlining=self._selection.part == limb)
            self.from_here.setVisible(any(controls.worn.isEnabled() for controls in self.controls.values()))

    def _toggle_outlining(self, limb: Limb) -> None:
        if self._selection.part == limb:
            self._selection.clear()
        else:
            self._selection.use_tool(Tool.MASK, limb)
